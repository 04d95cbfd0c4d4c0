// What an operator sees of the dead letters under one lease, and does with them.

import { keyOf } from "@kova-feed/delivery";
import type { Store } from "@kova-feed/log";
import type { FeedRecord } from "@kova-feed/protocol";
import { clock, type MessageId } from "@kova-feed/runtime";
import { type GroupCheckpoint, withLetters } from "../checkpoint.ts";
import { changeInLetter, letterWithout } from "../letter-contents.ts";
import { type Entry, isListed, stateOf } from "../letters/catalog.ts";
import { LetterIds } from "../letters/letter-ids.ts";
import { LetterPlace, type OpenLetters } from "../letters/letter-place.ts";
import { isWorthMoving, type MoveOptions, move } from "../letters/move.ts";
import { LETTERS_IN_A_NOTE, type Note, type StoredDeadLetter } from "../letters/stored.ts";

/** What the command and the gateway both show, kept apart from the stored format. */
export interface ListedDeadLetter
  extends Pick<StoredDeadLetter, "reason" | "error" | "stack" | "attempts" | "redrives" | "payload" | "encoding"> {
  /** Such as "0-1234-k3f9". It stays the same if a redrive fails. */
  id: string;
  partition: number;
  offset: number;
  /** Of its first record, and how many it has. Absent for a message that is no record. */
  ns?: string;
  key?: string;
  records?: number;
  failedAt: string;
  /** Whether a redrive has been asked for and not yet done. */
  redriving: boolean;
}

/** A record whose bytes are in the log, whether or not its letter still waits. */
export interface HeldRecord {
  id: string;
  isListed: boolean;
  record: FeedRecord;
}

export class LetterDesk {
  /** To be stored, after a change. */
  checkpoint: GroupCheckpoint;
  readonly #place: LetterPlace;
  readonly #ids: LetterIds;
  readonly #obsolete: string[] = [];
  #open: OpenLetters;
  #hasMoved = false;

  static async open(store: Store, group: string, partition: number, checkpoint: GroupCheckpoint): Promise<LetterDesk> {
    const place = new LetterPlace(store, group, partition);
    return new LetterDesk(place, new LetterIds(partition, checkpoint), checkpoint, await place.open(checkpoint));
  }

  private constructor(place: LetterPlace, ids: LetterIds, checkpoint: GroupCheckpoint, open: OpenLetters) {
    this.#place = place;
    this.#ids = ids;
    this.checkpoint = checkpoint;
    this.#open = open;
  }

  get topic() {
    return this.#open.log.topic;
  }

  /** Whether it holds bytes in the shared topic, which can go only once every lease has left it. */
  get isInSharedTopic(): boolean {
    return this.#open.log.generation === undefined && this.#open.log.nextNumber > 0;
  }

  /** Those that wait or are being redriven, oldest first. With `ids`, only those. */
  listed(ids?: Iterable<string>): readonly Entry[] {
    const { log, standing } = this.#open;
    if (!ids) return log.catalog.listed(standing);
    const entries = [...ids].flatMap((id) => this.#entryOf(id) ?? []);
    return entries.filter((entry) => isListed(entry, standing)).sort((one, other) => one.number - other.number);
  }

  idOf({ message }: Entry): string {
    return this.#ids.placeOf(message).id;
  }

  async *read(entries: readonly Entry[]): AsyncGenerator<ListedDeadLetter> {
    const { log, standing } = this.#open;
    for await (const [entry, letter] of log.read(entries)) {
      const { reason, error, stack, attempts, redrives, failedAtMs, payload, encoding } = letter;
      const { record, members } = changeInLetter(letter);
      yield {
        ...this.#ids.placeOf(entry.message),
        ...(record && { ns: record.ns, key: keyOf(record.id), records: members?.length ?? 1 }),
        reason,
        error,
        stack,
        attempts,
        redrives,
        failedAt: new Date(failedAtMs).toISOString(),
        redriving: stateOf(entry, standing) === "asked",
        payload,
        encoding,
      };
    }
  }

  async *heldRecords(): AsyncGenerator<HeldRecord> {
    const { log, standing } = this.#open;
    for await (const [entry, letter] of log.read(log.catalog.entries)) {
      const change = changeInLetter(letter);
      const facts = { id: this.idOf(entry), isListed: isListed(entry, standing) };
      for (const { record } of change.members ?? [change]) if (record) yield { ...facts, record };
    }
  }

  // The rest is for the lease's holder.

  async redrive(ids: ReadonlySet<string>): Promise<void> {
    if (!this.checkpoint.letters) await this.#move();
    const { log, standing } = this.#open;
    const chosen = this.listed(ids).filter((entry) => stateOf(entry, standing) === "waiting");
    if (chosen.length === 0) return;
    // By the clock, so that they also pass the tickets which a target knows and a restore of Iggy has taken back.
    const start = Math.max(standing.until, log.catalog.nextTicket, Math.floor(clock.wallTime()) * 1_000);
    await this.#note(chosen, (messages, at) => ({
      asked: { v: 1, after: at === 0 ? standing.until : start + at, first: start + at, messages },
    }));
    this.checkpoint = { ...this.checkpoint, redrive: { from: standing.from, until: start + chosen.length } };
  }

  async discard(ids: ReadonlySet<string>): Promise<void> {
    if (!this.checkpoint.letters) await this.#move();
    await this.#note(this.listed(ids), (messages) => ({ discarded: { v: 1, messages } }));
    if (isWorthMoving(this.#open)) await this.#move();
  }

  /** It always moves the others, since a letter that is gone or was cut off may hold these records too. */
  erase(isErased: (record: FeedRecord) => boolean): Promise<void> {
    return this.#move({ rewrite: (letter) => letterWithout(letter, isErased) });
  }

  /** Call once the checkpoint is stored. */
  async sweep(): Promise<void> {
    if (this.#hasMoved) await this.#place.sweep(this.#obsolete);
  }

  async #note(entries: readonly Entry[], noteOf: (messages: MessageId[], at: number) => Note): Promise<void> {
    const { log } = this.#open;
    for (let at = 0; at < entries.length; at += LETTERS_IN_A_NOTE) {
      const messages = entries.slice(at, at + LETTERS_IN_A_NOTE).map(({ message }) => message);
      await log.write([noteOf(messages, at)]);
    }
    await log.topic.requireReadable({}, 0);
  }

  async #move(options?: MoveOptions): Promise<void> {
    const { fields, obsolete } = await move(this.#place, this.#open, this.checkpoint, options);
    this.checkpoint = withLetters(this.checkpoint, fields);
    this.#obsolete.push(...obsolete);
    this.#hasMoved = true;
    this.#open = await this.#place.open(this.checkpoint);
  }

  #entryOf(id: string): Entry | undefined {
    const offset = this.#ids.offsetIn(id);
    return this.#open.log.catalog.latestAt(offset).find((entry) => this.idOf(entry) === id);
  }
}
