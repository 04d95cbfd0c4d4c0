import type { Log, Message, PartitionInfo, PollOptions, ReadOffset } from "@kova-feed/log";
import { LogWalker, messagesBefore, offsetAfter } from "@kova-feed/log";
import { heldBytesOf, PAGE_BYTES } from "./memory.ts";

const sizeOf = (message: Message) => heldBytesOf(message.payload.length);

export interface Sources {
  /** For following the log. */
  own: Log;
  /** For what clients want of its past. */
  past: Log;
}

type Description = Awaited<ReturnType<Log["describe"]>>;

/** A log as of the last `add`, with its end in memory. Once `stale`, it passes every call on to the log itself. */
export class RecentLog implements Log {
  readonly longPolls = false;
  readonly isShared = true;
  readonly walker: LogWalker;
  readonly #past: Log;
  readonly #messages: Message[] = [];
  /** Of a log that had no message. */
  readonly #empty: Description | undefined;
  sizeBytes = 0;
  /** Whether a notice has been read since the end of the log was last seen. */
  unsettled = true;
  stale = false;

  /** It begins with some of the log's past, since after a restart all clients come back from just before the end. */
  static async open(sources: Sources, most: { messages: number; bytes: number }, signal: AbortSignal) {
    const { own } = sources;
    let last = await own.last({ signal });
    const description = last ? undefined : await own.describe({ signal });
    if (description?.currentOffset) last = await own.last({ signal });
    if (!last) return new RecentLog(sources, [], description && { ...description, messages: 0 });
    const recent = [last];
    let bytes = sizeOf(last);
    const count = Math.min(most.messages, Math.floor(most.bytes / bytes));
    for await (const message of messagesBefore(own, last.offset, count, signal)) {
      bytes += sizeOf(message);
      // A jump in offsets may be a loss, which concerns only the clients that are before it.
      if (bytes > most.bytes || message.offset !== last.offset - recent.length) break;
      recent.push(message);
    }
    return new RecentLog(sources, recent.reverse(), undefined);
  }

  private constructor({ own, past }: Sources, recent: Message[], empty: Description | undefined) {
    this.#past = past;
    this.#empty = empty;
    this.add(recent);
    this.walker = new LogWalker(own, this.end);
  }

  get servesUnflushed(): boolean {
    return this.#past.servesUnflushed;
  }

  get mayLag(): boolean | undefined {
    return this.#past.mayLag;
  }

  get behind(): boolean {
    return this.unsettled && !this.stale;
  }

  /** Oldest first. */
  get messages(): readonly Message[] {
    return this.#messages;
  }

  get isEmpty(): boolean {
    return this.#messages.length === 0;
  }

  get next(): number {
    return this.end.next;
  }

  get end(): ReadOffset {
    const last = this.#messages.at(-1);
    return last || !this.#empty ? offsetAfter(last) : { next: nextOf(this.#empty), stamp: 0 };
  }

  /** Whether Iggy's counts show nothing beyond what is here. */
  agreesWith(counts: PartitionInfo | undefined): boolean {
    return counts !== undefined && nextOf(counts) === this.next;
  }

  has(offset: number, stamp: number): boolean {
    const message = this.#messages[this.#indexFrom(offset)];
    return message?.offset === offset && message.stamp === stamp;
  }

  add(messages: readonly Message[]): void {
    for (const message of messages) {
      this.#messages.push(message);
      this.sizeBytes += sizeOf(message);
    }
  }

  /** The last message always stays. False if there is no other. */
  forgetOldest(): boolean {
    const count = Math.ceil((this.#messages.length - 1) / 4);
    for (const message of this.#messages.splice(0, count)) this.sizeBytes -= sizeOf(message);
    return count > 0;
  }

  async poll(from: Parameters<Log["poll"]>[0], count: number, options?: PollOptions): Promise<Message[]> {
    if (this.stale || !("offset" in from)) return this.#past.poll(from, count, options);
    if (from.offset >= this.next) return [];
    // Nothing past our own end is passed on: the notices that go before it may not have been read yet.
    if (from.offset < (this.#messages[0]?.offset ?? Infinity))
      return (await this.#past.poll(from, count, options)).filter(({ offset }) => offset < this.next);
    const start = this.#indexFrom(from.offset);
    const page: Message[] = [];
    let bytes = 0;
    for (const message of this.#messages.slice(start, start + count)) {
      // The first may be one that the reader knows.
      if (page.length >= 2 && bytes >= PAGE_BYTES) break;
      page.push(message);
      bytes += message.payload.length;
    }
    return page;
  }

  async last(options?: PollOptions): Promise<Message | undefined> {
    return this.stale ? this.#past.last(options) : this.#messages.at(-1);
  }

  async describe(options?: PollOptions): Promise<Description> {
    return this.#empty && this.isEmpty && !this.stale ? this.#empty : this.#past.describe(options);
  }

  #indexFrom(offset: number): number {
    return firstIndex(this.#messages, (message) => message.offset >= offset);
  }
}

/** A log that retention has emptied goes on from where it was. */
function nextOf({ currentOffset, messages }: PartitionInfo): number {
  return messages > 0 || currentOffset > 0 ? currentOffset + 1 : 0;
}

/** By bisection, of a test that holds from some index on. The length if it never does. */
export function firstIndex<Item>(items: readonly Item[], holds: (item: Item) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(items[middle] as Item)) high = middle;
    else low = middle + 1;
  }
  return low;
}
