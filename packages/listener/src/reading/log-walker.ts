import type { Log, Message, PollOptions } from "@kova-feed/iggy";

const PAGE = 1_000;
/** Fetching a message this large again with every empty poll costs more than a second request. */
const LARGE_BYTES = 16 * 1024;
const VERIFY_EVERY_MS = 2_000;

/** The next offset to read, and the timestamp of the message before it; 0 if that is not known. */
export interface Spot {
  next: number;
  stamp: number;
}

/** The log is no longer what was read. `lost` is absent when nothing can be missing. */
export interface Break {
  spot: Spot;
  lost?: "trimmed" | "wiped" | undefined;
}

export interface Page {
  messages: Message[];
  broke?: Break;
  /** Whether a poll made during this call found the end of the log. */
  atEnd: boolean;
}

export function spotAfter(message: Message | undefined): Spot {
  return message ? { next: message.offset + 1, stamp: message.stamp } : { next: 0, stamp: 0 };
}

/** Pages through a log. Each poll starts one message early, to see that it is still the same message. */
export class LogWalker {
  readonly #log: Log;
  #spot: Spot;
  #prefetched: Promise<Message[]> | undefined;
  #lastBytes = 0;
  #atEndSinceMs: number | undefined;

  constructor(log: Log, spot: Spot) {
    this.#log = log;
    this.#spot = spot;
  }

  async read({ signal, waitMs = 0 }: PollOptions): Promise<Page> {
    const { next, stamp } = this.#spot;
    const fresh = this.#atEndSinceMs !== undefined && performance.now() - this.#atEndSinceMs < VERIFY_EVERY_MS;
    if (fresh && ((waitMs > 0 && this.#log.longPolls) || this.#lastBytes > LARGE_BYTES)) {
      const probed = await this.#log.poll({ offset: next }, 1, { signal, waitMs });
      if (probed.length === 0) return { messages: [], atEnd: true };
    }
    const prefetched = this.#prefetched;
    this.#prefetched = undefined;
    const polled = await (prefetched ?? this.#poll(signal));
    const broke = await (stamp === 0 ? this.#checkUnanchored(polled[0], signal) : this.#check(polled[0], signal));
    if (broke) {
      this.#spot = broke.spot;
      this.#atEndSinceMs = undefined;
      return { messages: [], broke, atEnd: false };
    }
    let messages = stamp === 0 ? polled : polled.slice(1);
    this.#lastBytes = polled.at(-1)?.payload.length ?? 0;
    // A server that limits replies by size may have had room for the known message alone.
    if (messages.length === 0 && this.#lastBytes > LARGE_BYTES)
      messages = await this.#log.poll({ offset: next }, 1, { signal });
    if (messages.length > 0) this.#spot = spotAfter(messages.at(-1));
    const atEnd = messages.length === 0 && !prefetched;
    this.#atEndSinceMs = atEnd ? performance.now() : undefined;
    return { messages, atEnd };
  }

  /** Asks for the next page now, for the next `read`. */
  readAhead(signal: AbortSignal | undefined): void {
    this.#prefetched ??= this.#poll(signal);
    this.#prefetched.catch(() => {});
  }

  #poll(signal: AbortSignal | undefined): Promise<Message[]> {
    const { next, stamp } = this.#spot;
    return this.#log.poll({ offset: stamp === 0 ? next : next - 1 }, PAGE, { signal });
  }

  async #check(anchor: Message | undefined, signal: AbortSignal | undefined): Promise<Break | undefined> {
    const { next, stamp } = this.#spot;
    if (anchor?.offset === next - 1 && anchor.stamp === stamp) return undefined;
    const [oldest] = await this.#log.poll({ offset: 0 }, 1, { signal });
    if (!oldest) return (await this.#checkEmpty(signal)) ?? { spot: { next, stamp: 0 } };
    if (oldest.offset >= next || oldest.stamp > stamp) return this.#goOnFrom(oldest);
    // The log lost its tail. On a durable topic that was never confirmed, and its publisher sends it again.
    const last = await this.#log.last({ signal });
    const [newer] = await this.#log.poll({ stamp: stamp + 1 }, 1, { signal });
    const { durable } = await this.#log.describe({ signal });
    return { spot: newer ? { next: newer.offset, stamp: 0 } : spotAfter(last), lost: durable ? undefined : "wiped" };
  }

  async #checkUnanchored(first: Message | undefined, signal: AbortSignal | undefined): Promise<Break | undefined> {
    const { next } = this.#spot;
    if (first ? first.offset === next : next === 0) return undefined;
    const [oldest] = await this.#log.poll({ offset: 0 }, 1, { signal });
    if (!oldest) return this.#checkEmpty(signal);
    if (oldest.offset > next) return this.#goOnFrom(oldest);
    // With older messages still there, a jump in offsets is only Iggy skipping some after a crash.
    if (first || (await this.#log.describe({ signal })).currentOffset + 1 >= next) return undefined;
    return { spot: { next: oldest.offset, stamp: 0 }, lost: "wiped" };
  }

  #goOnFrom(oldest: Message): Break {
    const { next } = this.#spot;
    const lost = oldest.offset === next ? undefined : oldest.offset > next ? "trimmed" : "wiped";
    return { spot: { next: oldest.offset, stamp: 0 }, lost };
  }

  async #checkEmpty(signal: AbortSignal | undefined): Promise<Break | undefined> {
    const { next } = this.#spot;
    const { currentOffset } = await this.#log.describe({ signal });
    if (currentOffset > 0 && currentOffset + 1 === next) return undefined;
    const [arrived] = await this.#log.poll({ offset: 0 }, 1, { signal });
    if (arrived) return this.#goOnFrom(arrived);
    return currentOffset >= next
      ? { spot: { next: currentOffset + 1, stamp: 0 }, lost: "trimmed" }
      : { spot: { next: 0, stamp: 0 }, lost: "wiped" };
  }
}
