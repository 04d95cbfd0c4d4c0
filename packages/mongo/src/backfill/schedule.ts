import type { ClusterTime, ResumePoint } from "@kova-feed/change-stream";
import { FeedError, isFeedError } from "@kova-feed/protocol";
import { clock, type OutageTracker } from "@kova-feed/runtime";
import type { SendQueue } from "../relay/send-queue.ts";
/** Work that publishes snapshots, a chunk at a time, between the stream's events. */
export interface SnapshotTask {
  /** Infinity when there is nothing to do. */
  readonly dueInMs: number;
  /** Call when nothing beyond `point` has been published. */
  step(point: ResumePoint): Promise<void>;
}

const CATCH_UP_PAUSE_MS = 50;
const RETRY_AFTER_MS = 1_000;

/** When a snapshot task's next step is due. A step that fails is put off and not retried, so that the stream goes on. */
export class Schedule {
  readonly outages: OutageTracker;
  readonly #queue: SendQueue;
  #dueAtMs = 0;

  constructor(outages: OutageTracker, queue: SendQueue) {
    this.outages = outages;
    this.#queue = queue;
  }

  get dueInMs(): number {
    return this.#dueAtMs - clock.now();
  }

  pause(ms: number): void {
    this.#dueAtMs = clock.now() + ms;
  }

  /** True, with the step put off, until the stream has delivered every event up to `time`. */
  waitsFor(time: ClusterTime, point: ResumePoint): boolean {
    const isBehind = BigInt(point.through) < time;
    if (isBehind) this.pause(CATCH_UP_PAUSE_MS);
    return isBehind;
  }

  /** True, with the step put off, if the error may pass. Throws if the relay's own work has ended. */
  putsOff(error: unknown, heldUp: string): boolean {
    this.#queue.broken.throwIfAborted();
    if (isFeedError(error, "LEASE_LOST")) throw error;
    if (!isFeedError(error) || !error.retriable) return false;
    this.outages.failed(new FeedError(error.code, `${heldUp} ${error.reason}`, error.fix));
    this.pause(RETRY_AFTER_MS);
    return true;
  }
}
