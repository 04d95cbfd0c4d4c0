/**
 * One lease's dead letters, as its member uses them: it stores them, and reads those that are to be redriven. With
 * `exactlyOnce` it also keeps a change from being handled both as a letter and from the log.
 */

import type { Failure, ReadContext, SourceChange, SourceItem } from "@kova-feed/delivery";
import type { Lease } from "@kova-feed/lease";
import { ABSENCE_CONFIRMED_AFTER_MS, requireCurrent } from "@kova-feed/log";
import type { Logger } from "@kova-feed/protocol";
import { clock, digestOf, messageOf, sleep } from "@kova-feed/runtime";
import pLimit from "p-limit";
import type { GroupCheckpoint, LetterFields } from "../checkpoint.ts";
import { changeInLetter, letterOf, type RecordText } from "../letter-contents.ts";
import { type Entry, stateOf } from "./catalog.ts";
import { type LetterLog, notShown } from "./letter-log.ts";
import { fitRedrive, type LetterPlace, type OpenLetters } from "./letter-place.ts";
import { isWorthMoving, move } from "./move.ts";
import { type Bounds, planRedrive, ticketAfter } from "./redrive-plan.ts";
import type { StoredDeadLetter } from "./stored.ts";

type Call = Omit<ReadContext, "readSize">;

const READ_AT_ONCE = { letters: 100, bytes: 2 ** 20 };

/** Not by id: through a router, which transactions of one time are delivered together depends on timing. */
const contentOf = ({ id, record, shardKey, extra }: SourceChange<RecordText>) =>
  record ? digestOf(`${shardKey} ${extra.json}`) : id.join();

export class LetterBox {
  readonly #place: LetterPlace;
  readonly #lease: Pick<Lease, "save">;
  readonly #logger: Logger;
  readonly #turns = pLimit(1);
  /** Changes that became letters after the backup from which the target was restored. */
  readonly #ahead = new Set<string>();
  #fields: LetterFields;
  #bounds: ReadonlyMap<number, Bounds> = new Map();
  /** Set while its catalog is known to be current. */
  #log: LetterLog | undefined;
  #nextNumber = 0;

  constructor(place: LetterPlace, saved: LetterFields, lease: Pick<Lease, "save">, logger: Logger) {
    const { redrive, letters, lastLetterAtMs } = saved;
    this.#place = place;
    this.#fields = { redrive, letters, lastLetterAtMs };
    this.#lease = lease;
    this.#logger = logger;
  }

  /** The tickets that are to be redriven. */
  get range(): GroupCheckpoint["redrive"] {
    return this.#fields.redrive;
  }

  /** `redriven` is the cursor of the redrive. */
  fieldsAt(redriven = this.range.from): LetterFields {
    const { redrive, letters } = this.#fields;
    const from = Math.min(Math.max(redriven, redrive.from), redrive.until);
    const bounds = this.#bounds.get(from);
    return { ...this.#fields, redrive: { ...redrive, from }, letters: letters && { ...letters, ...bounds } };
  }

  /** Takes over what the target knows of the letters. False if it and Iggy no longer fit together, so that a gap is owed. */
  async recall(committed: GroupCheckpoint | undefined, lettersFrom: number | undefined): Promise<boolean> {
    const hasHadLetters = Boolean(lettersFrom || committed?.redrive.until);
    const known = { ...this.#fields, lastLetterAtMs: this.#fields.lastLetterAtMs ?? (hasHadLetters ? 0 : undefined) };
    const { log } = await this.#place.open(known);
    // Letters are given up for gone only at the second asking.
    if (log.nextNumber < (lettersFrom ?? 0)) {
      requireCurrent(log.log);
      await sleep(ABSENCE_CONFIRMED_AFTER_MS);
      await log.sync();
    }
    const aheadFrom = Math.min(lettersFrom ?? log.nextNumber, log.nextNumber);
    for await (const [, letter] of log.read(log.catalog.entries.filter(({ number }) => number >= aheadFrom))) {
      const change = changeInLetter(letter);
      for (const member of change.members ?? [change]) this.#ahead.add(contentOf(member));
    }
    const fits =
      log.generation === undefined ? await this.#recallShared(log, committed) : this.#recallOwn(log, committed);
    this.#fields.lettersFrom = aheadFrom;
    this.#nextNumber = log.nextNumber;
    return fits && log.nextNumber >= (lettersFrom ?? 0);
  }

  /** Those of the changes that are not dead letters already. */
  without(changes: SourceChange<RecordText>[]): SourceChange<RecordText>[] {
    return this.#ahead.size === 0 ? changes : changes.filter((change) => !this.#ahead.has(contentOf(change)));
  }

  /** The log has been read to its end, and every change in it is finished. */
  caughtUp(): void {
    if (this.#fields.lettersFrom === undefined) return;
    this.#ahead.clear();
    this.#fields.lettersFrom = this.#nextNumber;
  }

  get hasLettersAhead(): boolean {
    return this.#ahead.size > 0;
  }

  async count(): Promise<number> {
    const { log, standing } = await this.#place.open(this.#fields);
    return log.catalog.listed(standing).length;
  }

  async store(change: SourceChange<RecordText>, failure: Failure, { signal, outages }: Call): Promise<void> {
    const letter = letterOf(change, failure);
    await this.#turns(() => outages.retry(() => this.#store(letter, signal), signal));
    this.#fields.lastLetterAtMs = clock.wallTime();
    if (this.#ahead.size === 0) this.caughtUp();
  }

  async *redrive({ signal, outages }: Call): AsyncGenerator<SourceItem<number, RecordText>[]> {
    const { asked } = await outages.retry(() => this.#planRedrive(signal), signal);
    const { from, until } = this.range;
    yield [{ kind: "checkpoint", after: from }];
    for (const some of batchesOf(asked)) {
      for (const [entry, letter] of await outages.retry(() => this.#readThoseLeft(some), signal)) {
        const change = { ...changeInLetter(letter), failedAtMs: letter.failedAtMs };
        yield [{ kind: "change", change, after: ticketAfter(entry) }, { kind: "barrier" }];
      }
    }
    yield [{ kind: "checkpoint", after: until }];
    if (signal.aborted) return;
    this.#fields = this.fieldsAt(until);
    await this.#freeBytes(signal).catch((error) => {
      if (!signal.aborted) this.#logger.warn({}, `Redriven dead letters stay in Iggy for now. ${messageOf(error)}`);
    });
  }

  async #recallShared({ log }: LetterLog, committed: GroupCheckpoint | undefined): Promise<boolean> {
    // A row that names a topic of letters is ahead of an Iggy that was restored to before they were moved.
    const { letters, redrive = { from: 0, until: 0 } } = committed ?? {};
    const known = letters ? { from: letters.below, until: letters.below } : redrive;
    const { from } = await fitRedrive(log, known);
    if (from < known.from) requireCurrent(log);
    this.#fields.redrive = from > this.range.until ? known : { ...this.range, from };
    return !letters || letters.highest <= letters.below;
  }

  #recallOwn({ catalog, generation = "" }: LetterLog, committed: GroupCheckpoint | undefined): boolean {
    const { freed = 0 } = this.#fields.letters ?? {};
    const { from = freed } = committed?.redrive ?? {};
    const { below, highest } = committed?.letters ?? { below: committed ? from : 0, highest: 0 };
    const hasLostTickets = highest > below && !catalog.knowsTicketsBefore(from);
    const start = Math.max(from, freed);
    this.#fields.redrive = { from: start, until: Math.max(start, this.range.until) };
    this.#fields.letters = { generation, below, highest: hasLostTickets ? below : highest, freed };
    // A target from before a redrive lacks its effects, and letters that were freed cannot be redriven again.
    return from >= freed && !hasLostTickets;
  }

  async #store(letter: StoredDeadLetter, signal: AbortSignal): Promise<void> {
    const log = this.#log ?? (await this.#openOwn(signal)).log;
    this.#log = undefined;
    const earlier = log.catalog.latestOf(letter.message);
    const isStored = () => log.catalog.latestOf(letter.message)?.storedAtMs === letter.failedAtMs;
    if (!isStored()) {
      const { below = 0, highest = 0 } = this.fieldsAt(Infinity).letters ?? {};
      const number = Math.max(log.nextNumber, this.#nextNumber, below, highest);
      const isRedriven = earlier && stateOf(earlier, { ...this.range, below: 0 }) === "asked";
      const redrives = isRedriven ? earlier.redrives + 1 : undefined;
      // Iggy also confirms what it will never serve. Asking first keeps retries from piling up behind the damage.
      await log.topic.requireReadable({ signal }, 0);
      await log.write([{ ...letter, number, redrives }], signal);
    }
    if (!isStored()) throw notShown();
    this.#nextNumber = log.nextNumber;
    this.#log = log;
  }

  /** Only a topic of the lease's own is written to. */
  async #openOwn(signal: AbortSignal): Promise<OpenLetters> {
    const open = await this.#place.open(this.#fields);
    if (this.#fields.letters) return open;
    await this.#move(open, signal);
    return this.#place.open(this.#fields);
  }

  async #planRedrive(signal: AbortSignal) {
    const { log, standing } = await this.#turns(() => this.#openOwn(signal));
    if (log.catalog.nextTicket < standing.until) {
      await sleep(ABSENCE_CONFIRMED_AFTER_MS, signal);
      await log.sync();
      await log.requireWhole();
    }
    // A ticket that Iggy has lost must not count as redriven, should its letter show up again.
    const until = Math.max(standing.from, Math.min(standing.until, log.catalog.nextTicket));
    const plan = planRedrive(log.catalog.entries, { ...standing, until }, this.#fields.letters as Bounds);
    this.#fields.redrive = { from: standing.from, until };
    this.#bounds = plan.bounds;
    return plan;
  }

  /** Without those that a purge has taken since the redrive began. */
  async #readThoseLeft(entries: readonly Entry[]): Promise<[Entry, StoredDeadLetter][]> {
    const { log } = await this.#place.open(this.#fields);
    const left = entries.flatMap(({ message, number }) => {
      const entry = log.catalog.latestOf(message);
      return entry?.number === number ? entry : [];
    });
    if (left.length < entries.length) await log.requireWhole();
    const letters: [Entry, StoredDeadLetter][] = [];
    for await (const letter of log.read(left)) letters.push(letter);
    return letters;
  }

  async #freeBytes(signal: AbortSignal): Promise<void> {
    const open = await this.#place.open(this.#fields);
    if (isWorthMoving(open)) await this.#move(open, signal);
  }

  async #move(open: OpenLetters, signal: AbortSignal): Promise<void> {
    const { fields, obsolete } = await move(this.#place, open, this.#fields, { signal });
    this.#fields = fields;
    this.#log = undefined;
    await this.#lease.save();
    await this.#place.sweep(obsolete);
  }
}

function* batchesOf(entries: readonly Entry[]): Generator<Entry[]> {
  let batch: Entry[] = [];
  let bytes = 0;
  for (const entry of entries) {
    batch.push(entry);
    bytes += entry.bytes;
    if (batch.length < READ_AT_ONCE.letters && bytes < READ_AT_ONCE.bytes) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}
