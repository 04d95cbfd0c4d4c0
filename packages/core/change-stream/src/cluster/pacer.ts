/**
 * Keeps a cluster's stream moving. It nudges the idle shards, probes while there are transactions, and looks at the list of
 * shards. Each nudge puts a no-op into every oplog, so it slows down while nothing is written.
 */

import { FeedError, isFeedError } from "@kova-feed/protocol";
import { backoffMs, clock, type OutageTracker, WaitList } from "@kova-feed/runtime";
import { type ClusterTime, secondsOf } from "../cluster-time.ts";
import type { EventBatch } from "../event-batch.ts";
import type { Cluster } from "./cluster.ts";
import type { ShardList } from "./membership.ts";
import type { Probe } from "./probe.ts";

/** A no-op does not end a shard's wait for an event, so that wait must be short. */
const BUSY = { tickMs: 100, waitMs: 25 };
const QUIET = { tickMs: 1_000, waitMs: 250 };
const QUIET_AFTER_MS = 30_000;
const BEHIND_BY_SECONDS = 3;
const LIST_EVERY_MS = 2_000;
const STALLED_AFTER_MS = 6_000;

interface PacerOptions {
  cluster: Cluster;
  outages: OutageTracker;
  onProbe(probe: Probe): void;
  onShards(list: ShardList): void;
}

export class Pacer {
  /** What has ended it for good. */
  failure: unknown;
  readonly #options: PacerOptions;
  readonly #due = new WaitList();
  #busyUntilMs = clock.now() + QUIET_AFTER_MS;
  #probesUntilMs = this.#busyUntilMs;
  /** As of the last nudge. */
  #now: ClusterTime = 0n;
  /** A stream that is reading a backlog waits for no shard. */
  #isBehind = false;
  #listedAtMs = clock.now();
  #position: { token: string | undefined; sinceMs: number; isStalled: boolean } | undefined;

  constructor(options: PacerOptions) {
    this.#options = options;
  }

  /** How long a read of the stream should wait for an event. */
  get waitMs(): number {
    return this.#pace.waitMs;
  }

  get #pace(): typeof BUSY {
    return clock.now() < this.#busyUntilMs && !this.#isBehind ? BUSY : QUIET;
  }

  /** Something waits for the stream to pass a time. */
  hurry(): void {
    const wasQuiet = this.#pace === QUIET;
    this.#busyUntilMs = clock.now() + QUIET_AFTER_MS;
    if (wasQuiet && this.#pace === BUSY) this.#due.wake();
  }

  /** Something waits for a probe. */
  keepProbing(): void {
    this.#probesUntilMs = clock.now() + QUIET_AFTER_MS;
    this.hurry();
  }

  saw({ events, token }: EventBatch): void {
    const wasBehind = this.#isBehind;
    const last = events.at(-1);
    this.#isBehind = last !== undefined && secondsOf(this.#now) - secondsOf(last.time) > BEHIND_BY_SECONDS;
    if (wasBehind && !this.#isBehind) this.#due.wake();
    if (events.some(({ txnNumberAt }) => txnNumberAt)) this.keepProbing();
    else if (events.length > 0) this.hurry();
    const position = this.#position;
    if (position && position.token === token) position.isStalled = clock.now() - position.sinceMs >= STALLED_AFTER_MS;
    else this.#position = { token, sinceMs: clock.now(), isStalled: false };
  }

  /** Never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    const { outages } = this.#options;
    for (let failures = 0; !signal.aborted && !this.failure; ) {
      const beganAtMs = clock.now();
      try {
        await this.#tick();
        failures = 0;
        outages.cleared(this);
      } catch (error) {
        if (signal.aborted) break;
        if (isFeedError(error) && error.retriable) outages.failed(error, this);
        else this.failure = error;
        failures++;
      }
      const restMs = failures > 0 ? backoffMs(failures, 25, 1_000) : beganAtMs + this.#pace.tickMs - clock.now();
      await this.#due.wait(signal, Math.max(BUSY.waitMs, restMs));
    }
    outages.forget(this);
  }

  async #tick(): Promise<void> {
    const { cluster, onProbe, onShards } = this.#options;
    if (clock.now() - this.#listedAtMs >= LIST_EVERY_MS) {
      onShards(await cluster.shards());
      this.#listedAtMs = clock.now();
    }
    let now = await cluster.nudge();
    if (clock.now() < this.#probesUntilMs) {
      const probe = await cluster.probe(now);
      onProbe(probe);
      now = probe.until;
    }
    // Twice, since a server that is exactly at that time writes nothing.
    now = await cluster.nudge(await cluster.nudge(now));
    this.#now = now;
    if (this.#position?.isStalled) throw (await cluster.silentShards(now)) ?? stalled();
  }
}

function stalled(): FeedError {
  const reason = "The cluster's change stream stands still, though every shard answers.";
  return new FeedError("UNREACHABLE", reason, "Check that the config servers have a primary and a majority.");
}
