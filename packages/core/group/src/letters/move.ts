/**
 * Moves the letters that are left to a new topic, so that the old one can be deleted with the bytes of those that are gone.
 * Only the lease's holder does that. Nothing counts until the checkpoint names the new topic, so a crash loses no letter.
 */

import { FeedError } from "@kova-feed/protocol";
import { clock } from "@kova-feed/runtime";
import type { LetterFields } from "../checkpoint.ts";
import { type Entry, isListed, stateOf } from "./catalog.ts";
import { type LetterLog, notShown } from "./letter-log.ts";
import type { LetterPlace, OpenLetters } from "./letter-place.ts";
import { SEND_BYTES, type StoredDeadLetter } from "./stored.ts";

const WORTH_FREEING_BYTES = 256 * 1024;

export interface Moved {
  fields: LetterFields;
  /** For `LetterPlace.sweep`, once `fields` are stored. */
  obsolete: string[];
}

export interface MoveOptions {
  /** Undefined leaves the letter out. */
  rewrite?(letter: StoredDeadLetter): StoredDeadLetter | undefined;
  signal?: AbortSignal;
}

/** A move then copies no more than it frees. */
export function isWorthMoving({ log, standing }: OpenLetters): boolean {
  let balance = 0;
  let goneBytes = 0;
  for (const entry of log.catalog.entries) {
    const isGone = !isListed(entry, standing);
    balance += isGone ? entry.bytes : -entry.bytes;
    if (isGone) goneBytes += entry.bytes;
  }
  return balance >= 0 && goneBytes >= WORTH_FREEING_BYTES;
}

export async function move(
  place: LetterPlace,
  { log: old, standing }: OpenLetters,
  fields: LetterFields,
  { rewrite = (letter) => letter, signal }: MoveOptions = {},
): Promise<Moved> {
  await old.requireWhole();
  const obsolete = await place.generations();
  const { entries, nextTicket } = old.catalog;
  const isRedriven = (entry: Entry) => stateOf(entry, standing) === "redriven";
  // With `exactlyOnce` it still keeps its change from being handled again from the log.
  const isAhead = (entry: Entry) => isRedriven(entry) && entry.number >= (fields.lettersFrom ?? Infinity);
  const kept = entries.filter((entry) => isListed(entry, standing) || isAhead(entry));
  // After a purge of the shared topic its offsets began anew, and a target may still know the earlier ones.
  const shift = standing.until < fields.redrive.until ? fields.redrive.until : 0;

  const generation = place.newGeneration();
  const batches = new Batches(place.logOf(generation), signal);
  for await (const [entry, stored] of old.read(kept)) {
    const letter = rewrite(stored);
    if (letter !== stored && isAhead(entry)) throw inRecovery();
    const ticket = entry.ticket !== undefined && entry.ticket < standing.until ? entry.ticket + shift : undefined;
    if (letter) await batches.add({ ...letter, keptAtMs: undefined, number: entry.number + shift, ticket });
  }
  const until = standing.until + shift;
  const isShared = old.generation === undefined;
  await batches.seal({ nextNumber: old.nextNumber + shift, nextTicket: isShared ? until : nextTicket });

  const dropped = entries.filter((entry) => isRedriven(entry) && !isAhead(entry));
  const ticketsEnd = dropped.reduce((most, { ticket = -1 }) => Math.max(most, ticket + 1), 0);
  const freed = Math.max(fields.letters?.freed ?? 0, Math.min(ticketsEnd, standing.from));
  const below = standing.below + shift;
  const letters = { generation, below, highest: fields.letters?.highest ?? below, freed };
  // The time tells this checkpoint from one that a restore of Iggy brings back.
  const lastLetterAtMs = Math.floor(clock.wallTime());
  return { fields: { ...fields, redrive: { from: standing.from + shift, until }, letters, lastLetterAtMs }, obsolete };
}

class Batches {
  readonly #log: LetterLog;
  readonly #signal: AbortSignal | undefined;
  #payloads: Buffer[] = [];
  #bytes = 0;
  #count = 0;

  constructor(log: LetterLog, signal: AbortSignal | undefined) {
    this.#log = log;
    this.#signal = signal;
  }

  async add(letter: StoredDeadLetter): Promise<void> {
    const payload = Buffer.from(JSON.stringify(letter));
    if (this.#bytes + payload.length > SEND_BYTES) await this.#flush();
    this.#payloads.push(payload);
    this.#bytes += payload.length;
    this.#count++;
  }

  /** Rejects unless Iggy serves every letter. */
  async seal(next: { nextNumber: number; nextTicket: number }): Promise<void> {
    await this.#flush();
    if (this.#log.catalog.entries.length !== this.#count) throw notShown();
    await this.#log.write([{ sealed: { v: 1, ...next } }], this.#signal);
    if (!this.#log.catalog.isSealed) throw notShown();
  }

  async #flush(): Promise<void> {
    if (this.#payloads.length > 0) await this.#log.write(this.#payloads, this.#signal);
    this.#payloads = [];
    this.#bytes = 0;
  }
}

function inRecovery(): FeedError {
  const reason = "A group with exactlyOnce needs one of these letters until it has caught up with the topic.";
  return new FeedError("BUSY", reason, "Let it run until `kova-feed status` shows no lag, and try again.");
}
