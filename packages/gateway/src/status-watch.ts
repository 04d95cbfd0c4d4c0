import type { FeedStatus } from "@kova-feed/group";
import { AbortScope, settlesWithin, sleep } from "@kova-feed/runtime";

/** Its `refresh` resolves if Iggy answers. */
type Hub = { refresh(signal: AbortSignal): Promise<unknown> };

const KEPT_MS = 1_000;
const READ_EVERY_MS = 10_000;
/** Well within a scrape's usual timeout of 10 s. */
const PATIENCE_MS = 2_000;

/** A status that could not be read has a problem in place of its reports. */
const isUnread = ({ problem, relays, hooks, groups }: FeedStatus) =>
  problem !== undefined && problem.code !== "NO_RELAY" && relays.length + hooks.length + groups.length === 0;

/** Reads the feed's status for all who ask, and remembers its reports through an outage. */
export class StatusWatch {
  readonly #read: () => Promise<FeedStatus>;
  readonly #hub: Hub;
  #kept: Promise<FeedStatus> | undefined;
  #last: { status: FeedStatus; atMs: number } | undefined;
  #failing = false;

  /** `read` never rejects. */
  constructor(read: () => Promise<FeedStatus>, hub: Hub) {
    this.#read = read;
    this.#hub = hub;
  }

  current(): Promise<FeedStatus> {
    this.#kept ??= this.#read().then((status) => {
      this.#failing = isUnread(status);
      if (!this.#failing) this.#last = { status, atMs: performance.now() };
      setTimeout(() => {
        this.#kept = undefined;
      }, KEPT_MS).unref();
      return status;
    });
    return this.#kept;
  }

  /** Resolves after a first try, and goes on until the signal aborts: an outage may come before the first scrape. */
  async start(signal: AbortSignal): Promise<void> {
    await settlesWithin(this.current(), PATIENCE_MS, signal);
    this.#kept = undefined;
    void this.#keepReading(signal);
  }

  /** Prompt whatever Iggy does. While it is away, all that was last known is unhealthy and falls behind. */
  async forMetrics(): Promise<FeedStatus> {
    using scope = new AbortScope();
    let answers = false;
    // Tells a frozen Iggy from a status that is only slow to gather.
    this.#hub.refresh(scope.signal).then(
      () => {
        answers = true;
      },
      () => {},
    );
    const inTime = await settlesWithin(this.current(), PATIENCE_MS);
    if (!this.#last) return { healthy: false, relays: [], hooks: [], groups: [] };
    const { status, atMs } = this.#last;
    if (!this.#failing && (inTime || answers)) return status;
    const blindSeconds = Math.round((performance.now() - atMs) / 1000);
    const stalled = <Report extends { lagSeconds: number }>(report: Report) => ({
      ...report,
      healthy: false,
      lagSeconds: report.lagSeconds + blindSeconds,
    });
    const { relays, hooks, groups } = status;
    return { healthy: false, relays: relays.map(stalled), hooks: hooks.map(stalled), groups: groups.map(stalled) };
  }

  async #keepReading(signal: AbortSignal): Promise<void> {
    for (await sleep(READ_EVERY_MS, signal); !signal.aborted; await sleep(READ_EVERY_MS, signal)) await this.current();
  }
}
