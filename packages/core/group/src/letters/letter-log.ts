import { type Log, type Message, offsetAfter, requireCurrent, type Topic } from "@kova-feed/log";
import { FeedError, isFeedError } from "@kova-feed/protocol";
import pLimit from "p-limit";
import { Catalog, type Entry, eventsOf } from "./catalog.ts";
import { LetterIndex, messagesOf, type Reached } from "./letter-index.ts";
import { append, type Note, type StoredDeadLetter, storedIn } from "./stored.ts";

/** Letters that lie this close together are fetched in one request, with what is between them. */
const NEAR_MESSAGES = 4;
const START: Reached = { next: 0, stamp: 0 };

export const notShown = () =>
  new FeedError("BUSY", "Iggy does not show dead letters that it has, or they were just moved.", "Try again.");

/** One lease's log of dead letters, with its catalog. */
export class LetterLog {
  readonly topic: Topic;
  /** Undefined for a partition of the shared topic, which is only read. */
  readonly generation: string | undefined;
  readonly log: Log;
  catalog = new Catalog();
  readonly #partition: number;
  readonly #turns = pLimit(1);
  #index: LetterIndex | undefined;
  /** It never lies among the parts of a letter. */
  #reached = START;
  #readUpTo = 0;

  constructor(topic: Topic, place: { generation: string } | { sharedPartition: number }) {
    this.topic = topic;
    this.generation = "generation" in place ? place.generation : undefined;
    this.#partition = "generation" in place ? 0 : place.sharedPartition;
    this.log = topic.log(this.#partition);
  }

  get nextNumber(): number {
    return this.generation === undefined ? this.#reached.next : this.catalog.nextNumber;
  }

  /** Brings the catalog up to the end of the log. */
  sync(): Promise<void> {
    return this.#turns(async () => {
      if (!this.#index && this.generation !== undefined) await this.#loadIndex();
      if (await this.#readOn()) return;
      this.catalog = new Catalog();
      this.#reached = START;
      this.#index &&= new LetterIndex(this.topic);
      await this.#readOn();
    });
  }

  /** Rejects unless the catalog has all that Iggy holds. Call it before anything is given up for gone. */
  async requireWhole(): Promise<void> {
    requireCurrent(this.log);
    await this.topic.requireReadable({}, this.#partition);
    if (offsetAfter(await this.log.last()).next !== this.#readUpTo) throw notShown();
  }

  /** Only for the lease's holder. The catalog then has them, if Iggy serves them. */
  async write(values: readonly (StoredDeadLetter | Note | Buffer)[], signal?: AbortSignal): Promise<void> {
    const payloads = values.map((value) => (Buffer.isBuffer(value) ? value : Buffer.from(JSON.stringify(value))));
    await append(this.topic, payloads, signal);
    await this.sync();
    await this.#turns(() => this.#index?.saveIfDue(this.#reached)).catch((error) => {
      if (!isFeedError(error)) throw error;
    });
  }

  /** In the order given. */
  async *read(entries: readonly Entry[]): AsyncGenerator<[Entry, StoredDeadLetter]> {
    for (const run of runsOf(entries)) {
      let found = 0;
      const messages = messagesOf(this.log, (run[0] as Entry).start, (run.at(-1) as Entry).end);
      for await (const { letter, last } of storedIn(messages)) {
        const entry = run[found];
        if (!letter || last.offset + 1 !== entry?.end || String(letter.message) !== String(entry.message)) continue;
        found++;
        yield [entry, letter];
      }
      if (found < run.length) throw notShown();
    }
  }

  async #loadIndex(): Promise<void> {
    const index = new LetterIndex(this.topic);
    const { events, reached } = await index.load();
    for (const event of events) this.catalog.apply(event);
    this.#reached = reached;
    this.#index = index;
  }

  /** False if the log no longer has the last message that was read. */
  async #readOn(): Promise<boolean> {
    const { next, stamp } = this.#reached;
    const messages = messagesOf(this.log, Math.max(0, next - 1));
    if (next > 0) {
      const anchor: Message | undefined = (await messages.next()).value;
      if (anchor?.offset !== next - 1 || anchor.stamp !== stamp) return false;
    }
    this.#readUpTo = next;
    for await (const stored of storedIn(this.#counted(messages))) {
      const events = eventsOf(stored);
      for (const event of events) this.catalog.apply(event);
      this.#index?.add(events, stored.bytes);
      this.#reached = { next: stored.last.offset + 1, stamp: stored.last.stamp };
    }
    return true;
  }

  async *#counted(messages: AsyncIterable<Message>): AsyncGenerator<Message> {
    for await (const message of messages) {
      this.#readUpTo = message.offset + 1;
      yield message;
    }
  }
}

function runsOf(entries: readonly Entry[]): Entry[][] {
  const runs: Entry[][] = [];
  for (const entry of entries) {
    const run = runs.at(-1);
    const between = entry.start - (run?.at(-1)?.end ?? Infinity);
    if (run && between >= 0 && between <= NEAR_MESSAGES) run.push(entry);
    else runs.push([entry]);
  }
  return runs;
}
