import type { Log, Message, PollOptions } from "@kova-feed/log";
import { LogWalker, offsetAfter } from "@kova-feed/log";

const KEPT_BYTES = 8 * 2 ** 20;
const sizeOf = (message: Message) => message.payload.length + 512;

/** A log as of the last `add`, with its end in memory. Once `stale`, it passes every call on to the log itself. */
export class RecentLog implements Log {
  readonly longPolls = false;
  readonly isShared = true;
  readonly walker: LogWalker;
  readonly #log: Log;
  readonly #messages: Message[] = [];
  #sizeBytes = 0;
  /** Whether a notice has been read since the end of the log was last seen. */
  unsettled = true;
  stale = false;

  constructor(log: Log, last: Message | undefined) {
    this.#log = log;
    this.walker = new LogWalker(log, offsetAfter(last));
    if (last) this.add([last]);
  }

  get servesUnflushed(): boolean {
    return this.#log.servesUnflushed;
  }

  get mayLag(): boolean | undefined {
    return this.#log.mayLag;
  }

  get behind(): boolean {
    return this.unsettled && !this.stale;
  }

  get next(): number {
    return offsetAfter(this.#messages.at(-1)).next;
  }

  add(messages: readonly Message[]): void {
    for (const message of messages) {
      this.#messages.push(message);
      this.#sizeBytes += sizeOf(message);
    }
    let dropped = 0;
    while (this.#sizeBytes > KEPT_BYTES && dropped < this.#messages.length - 1) {
      this.#sizeBytes -= sizeOf(this.#messages[dropped++] as Message);
    }
    this.#messages.splice(0, dropped);
  }

  async poll(from: Parameters<Log["poll"]>[0], count: number, options?: PollOptions): Promise<Message[]> {
    if (this.stale || !("offset" in from)) return this.#log.poll(from, count, options);
    if (from.offset >= this.next) return [];
    const before = this.#messages.findLastIndex(({ offset }) => offset <= from.offset);
    // Nothing past our own end is passed on: the notices that go before it may not have been read yet.
    if (before < 0) return (await this.#log.poll(from, count, options)).filter(({ offset }) => offset < this.next);
    const start = this.#messages[before]?.offset === from.offset ? before : before + 1;
    return this.#messages.slice(start, start + count);
  }

  async last(options?: PollOptions): Promise<Message | undefined> {
    return this.stale ? this.#log.last(options) : this.#messages.at(-1);
  }

  describe(options?: PollOptions): ReturnType<Log["describe"]> {
    return this.#log.describe(options);
  }
}
