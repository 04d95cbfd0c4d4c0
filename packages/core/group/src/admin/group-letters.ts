// A group's dead letters, over all of its leases. Each call costs what it touches.

import { amendCheckpoint, type Register, readLease } from "@kova-feed/lease";
import type { Store } from "@kova-feed/log";
import { FeedError, type FeedRecord, isFeedError } from "@kova-feed/protocol";
import { backoffMs, type OutageTracker, retry } from "@kova-feed/runtime";
import pLimit from "p-limit";
import { type GroupCheckpoint, readCheckpoint } from "../checkpoint.ts";
import { LetterPlace } from "../letters/letter-place.ts";
import { type HeldRecord, LetterDesk, type ListedDeadLetter } from "./letter-desk.ts";

export interface LetterChoice {
  ids?: readonly string[] | undefined;
  skip?: number;
  limit?: number;
}

/** Iggy turns requests away while it makes or deletes many topics. */
const LEASES_AT_ONCE = 4;
const MOST_TRIES = 6;

function withRetries<T>(attempt: () => Promise<T>): Promise<T> {
  return retry(attempt, (error, failures) => {
    if (!isFeedError(error) || !error.retriable || failures >= MOST_TRIES) throw error;
    return backoffMs(failures, 200, 2_000);
  });
}

/** It rejects only once all have ended, so that no lease stays borrowed. */
async function inTurns(calls: readonly (() => Promise<void>)[]): Promise<void> {
  const turns = pLimit(LEASES_AT_ONCE);
  const results = await Promise.allSettled(calls.map((call) => turns(call)));
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

/** Undefined for a lease that has no letters at all. `topics` is the names of the stream's. */
export async function deskOf(
  store: Store,
  { group, partition, register }: { group: string; partition: number; register: Register },
  checkpoint: GroupCheckpoint,
  topics: readonly string[],
): Promise<LetterDesk | undefined> {
  if (new LetterPlace(store, group, partition).isBare(checkpoint, topics)) return undefined;
  const desk = await LetterDesk.open(store, group, partition, checkpoint);
  if (desk.listed().length > 0) return desk;
  // Their topic may have been deleted just now, after a move.
  const later = readCheckpoint((await readLease(register)).value?.checkpoint ?? checkpoint);
  const hasMoved = later.letters?.generation !== checkpoint.letters?.generation;
  return hasMoved ? LetterDesk.open(store, group, partition, later) : desk;
}

export class GroupLetters {
  readonly #store: Store;
  readonly #group: string;
  readonly #registers: readonly Register[];
  readonly #outages: OutageTracker;

  constructor(store: Store, group: string, registers: readonly Register[], outages: OutageTracker) {
    this.#store = store;
    this.#group = group;
    this.#registers = registers;
    this.#outages = outages;
  }

  /** Oldest first within each partition. It rejects at the end if one of `ids` was not among them. */
  async *list({ ids, skip = 0, limit = Infinity }: LetterChoice): AsyncGenerator<ListedDeadLetter> {
    const wanted = ids && new Set(ids);
    const missing = new Set(ids);
    let passed = 0;
    for await (const [, desk] of this.#desks()) {
      const entries = desk.listed(wanted);
      for await (const letter of desk.read(entries.slice(Math.max(0, skip - passed), skip + limit - passed))) {
        missing.delete(letter.id);
        yield letter;
      }
      passed += entries.length;
      if (passed >= skip + limit) return;
    }
    this.#refuseMissing(missing);
  }

  async ids(most: number): Promise<string[]> {
    const ids: string[] = [];
    for await (const [, desk] of this.#desks())
      for (const entry of desk.listed().slice(0, most - ids.length)) ids.push(desk.idOf(entry));
    return ids;
  }

  async *heldRecords(): AsyncGenerator<HeldRecord> {
    for await (const [, desk] of this.#desks()) yield* desk.heldRecords();
  }

  /** Without `ids`, those that wait now. They are chosen before the wait for the leases, in which more can arise. */
  async change(action: "redrive" | "discard", ids: readonly string[] | undefined, skipMissing: boolean): Promise<void> {
    const wanted = ids && new Set(ids);
    const missing = new Set(skipMissing ? [] : ids);
    const chosen = new Map<number, Set<string>>();
    for await (const [partition, desk] of this.#desks()) {
      const own = desk.listed(wanted).map((entry) => desk.idOf(entry));
      for (const id of own) missing.delete(id);
      if (own.length > 0 || desk.isInSharedTopic) chosen.set(partition, new Set(own));
    }
    // A wrong id must change nothing.
    this.#refuseMissing(missing);
    const callFor =
      ([partition, own]: [number, Set<string>]) =>
      () =>
        this.#withLease(partition, (desk) => desk[action](own));
    await inTurns([...chosen].map(callFor));
  }

  async erase(isErased: (record: FeedRecord) => boolean): Promise<void> {
    const partitions: number[] = [];
    for await (const [partition] of this.#desks()) partitions.push(partition);
    await inTurns(partitions.map((partition) => () => this.#withLease(partition, (desk) => desk.erase(isErased))));
    // Each lease may have looked before the last one had left the shared topic.
    await withRetries(() => new LetterPlace(this.#store, this.#group, 0).sweep([]));
  }

  async deleteAll(): Promise<void> {
    const topics = await this.#store.topicNames();
    for (const name of this.#store.letterGenerationsIn(topics, this.#group))
      await this.#store.letters(name, 1).delete();
    await this.#store.group(this.#group, 1).sharedLetters.delete();
  }

  async *#desks(): AsyncGenerator<[partition: number, LetterDesk]> {
    const topics = await this.#store.topicNames();
    for (const [partition, register] of this.#registers.entries()) {
      const { value } = await readLease(register);
      const lease = { group: this.#group, partition, register };
      const desk = value && (await deskOf(this.#store, lease, readCheckpoint(value.checkpoint), topics));
      if (desk) yield [partition, desk];
    }
  }

  async #withLease(partition: number, change: (desk: LetterDesk) => Promise<void>): Promise<void> {
    let desk: LetterDesk | undefined;
    const amend = async (stored: unknown) => {
      desk = await LetterDesk.open(this.#store, this.#group, partition, readCheckpoint(stored));
      await change(desk);
      return desk.checkpoint;
    };
    await withRetries(() => amendCheckpoint(this.#registers[partition] as Register, this.#outages, amend));
    await withRetries(async () => desk?.sweep());
  }

  #refuseMissing([id]: ReadonlySet<string>): void {
    if (id === undefined) return;
    const reason = `The group ${JSON.stringify(this.#group)} has no dead letter ${JSON.stringify(id.slice(0, 60))}.`;
    throw new FeedError("NOT_FOUND", reason, "`kova-feed dead-letters` lists their ids.");
  }
}
