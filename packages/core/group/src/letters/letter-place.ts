/**
 * Finds the log that holds a lease's dead letters. Iggy frees bytes only with a whole topic, so each lease has a topic of
 * its own, and moves its letters to a new one from time to time. The checkpoint names the current one.
 *
 * A checkpoint that names none has its letters, if any, in the topic that all of the group's leases shared.
 */

import { readLease } from "@kova-feed/lease";
import { type Log, offsetAfter, type Store } from "@kova-feed/log";
import { clock, randomText } from "@kova-feed/runtime";
import { type GroupCheckpoint, type LetterFields, readCheckpoint } from "../checkpoint.ts";
import type { Standing } from "./catalog.ts";
import { LETTER_TOPIC_PARTITIONS } from "./letter-index.ts";
import { LetterLog } from "./letter-log.ts";

export interface OpenLetters {
  log: LetterLog;
  standing: Standing;
}

/** So that a process reads each letter's place in the catalog once. */
const logsByStore = new WeakMap<Store, Map<string, LetterLog>>();

export class LetterPlace {
  readonly #store: Store;
  readonly #group: string;
  readonly #partition: number;

  constructor(store: Store, group: string, partition: number) {
    this.#store = store;
    this.#group = group;
    this.#partition = partition;
  }

  /** Whether it has no letters, as far as the names of the topics tell. That spares most groups any further request. */
  isBare({ letters }: LetterFields, topics: readonly string[]): boolean {
    return !letters && !topics.includes(this.#sharedTopic().name) && this.generationsIn(topics).length === 0;
  }

  async open(fields: LetterFields): Promise<OpenLetters> {
    const { redrive, letters, lastLetterAtMs } = fields;
    const own = letters ? this.logOf(letters.generation) : await this.#findSealed();
    const log = own ?? this.logOf(undefined);
    // Letters that are taken for gone and then show up would be lost, or redriven a second time.
    if (own || lastLetterAtMs !== undefined || redrive.until > 0) log.topic.expect();
    await log.sync();
    if (own) return { log, standing: { from: redrive.from, until: redrive.until, below: letters?.below ?? 0 } };
    const { from, until } = await fitRedrive(log.log, redrive);
    return { log, standing: { from, until, below: from } };
  }

  /** Later ones sort later. */
  newGeneration(): string {
    return `${Math.floor(clock.wallTime()).toString(36).padStart(9, "0")}${randomText(3)}`;
  }

  generationsIn(topics: readonly string[]): string[] {
    return this.#store
      .letterGenerationsIn(topics, this.#group)
      .flatMap(({ partition, generation }) => (partition === this.#partition ? generation : []));
  }

  async generations(): Promise<string[]> {
    return this.generationsIn(await this.#store.topicNames());
  }

  logOf(generation: string | undefined): LetterLog {
    const logs = logsByStore.get(this.#store) ?? new Map<string, LetterLog>();
    logsByStore.set(this.#store, logs);
    const key = `${this.#partition} ${this.#group}`;
    const known = logs.get(key);
    if (known && known.generation === generation) return known;
    const log =
      generation === undefined
        ? new LetterLog(this.#sharedTopic(), { sharedPartition: this.#partition })
        : new LetterLog(this.#topicOf(generation), { generation });
    logs.set(key, log);
    return log;
  }

  /** Call once a checkpoint that names a later one is stored. The list must be from before that. */
  async sweep(obsolete: readonly string[]): Promise<void> {
    for (const generation of obsolete) await this.#topicOf(generation).delete();
    const shared = this.#sharedTopic();
    const { leases } = this.#store.group(this.#group, 1);
    const partitions = (await shared.info())?.partitions;
    for (const [partition, { messages }] of partitions?.entries() ?? []) {
      const { value } = messages > 0 ? await readLease(this.#store.register(leases, partition)) : {};
      if (messages > 0 && !(value && readCheckpoint(value.checkpoint).letters)) return;
    }
    if (partitions) await shared.delete();
  }

  /** A lease that was wiped no longer names its letters. */
  async #findSealed(): Promise<LetterLog | undefined> {
    for (const generation of (await this.generations()).sort().reverse()) {
      const log = this.logOf(generation);
      await log.sync();
      if (log.catalog.isSealed) return log;
    }
    return undefined;
  }

  #topicOf(generation: string) {
    const name = { group: this.#group, partition: this.#partition, generation };
    return this.#store.letters(name, LETTER_TOPIC_PARTITIONS);
  }

  #sharedTopic() {
    return this.#store.group(this.#group, 1).sharedLetters;
  }
}

type Redrive = GroupCheckpoint["redrive"];

/** In the shared topic: the same offsets, made to fit a log that was purged or restored since. A later letter is no part of them. */
export async function fitRedrive(log: Log, redrive: Redrive): Promise<Redrive> {
  const { from, until, stamp } = redrive;
  if (until === 0) return redrive;
  const { next: end } = offsetAfter(await log.last());
  // A range that was stored without a stamp shows a purge only while the log is shorter than it was.
  const [later] = stamp === undefined ? [] : await log.poll({ stamp: stamp + 1 }, 1);
  const limit = stamp === undefined && end < until ? 0 : Math.min(until, later?.offset ?? end);
  return { from: Math.min(from, limit), until: limit, stamp };
}
