/**
 * Moves a relay's checkpoint. The rule: its resume point passes a write only once Iggy has confirmed that write and all
 * before it. A successor therefore repeats some writes, which readers drop, and skips none.
 */

import type { ResumePoint } from "@kova-feed/change-stream";
import type { Lease } from "@kova-feed/lease";
import type { Problem } from "@kova-feed/protocol";
import type { RelayCheckpoint } from "./checkpoint.ts";
import { currentAsOfMsIn } from "./checkpoint.ts";
import type { SendQueue } from "./send-queue.ts";

/** Each holder looks healthy for its first seconds, so only their number shows that none of them gets any further. */
const TOO_MANY_IDLE_SESSIONS = 3;
const FLAPPING: Problem = {
  code: "FLAPPING",
  reason: "The lease keeps passing from one relay to the next, and none of them has published anything.",
  fix: "See the relays' logs for why they stop, and check that the set keeps its primary.",
};

export class Checkpointer {
  /** Everything committed before this time is in Iggy. */
  currentAsOfMs: number;
  readonly #lease: Lease;
  readonly #queue: SendQueue;
  #checkpoint: RelayCheckpoint;

  constructor(checkpoint: RelayCheckpoint, lease: Lease, queue: SendQueue) {
    this.currentAsOfMs = currentAsOfMsIn(checkpoint);
    this.#checkpoint = checkpoint;
    this.#lease = lease;
    this.#queue = queue;
    this.update({ idleSessions: (checkpoint.idleSessions ?? 0) + 1 });
  }

  get problem(): Problem | undefined {
    return (this.#checkpoint.idleSessions ?? 0) >= TOO_MANY_IDLE_SESSIONS ? FLAPPING : undefined;
  }

  /** Iggy has confirmed a message, or the stream has shown that there is nothing to publish. */
  progressed(): void {
    if (this.#checkpoint.idleSessions) this.update({ idleSessions: undefined });
  }

  get checkpoint(): RelayCheckpoint {
    return this.#checkpoint;
  }

  /** The checkpoint moves to `point` once Iggy has everything published so far. */
  advance(point: ResumePoint, asOfMs: number): ResumePoint {
    this.#queue.afterConfirmation(() => {
      this.currentAsOfMs = Math.max(this.currentAsOfMs, asOfMs);
      if (point !== this.#checkpoint.place) this.update({ place: point });
    });
    return point;
  }

  /** It is saved soon. */
  update(change: Partial<RelayCheckpoint>): void {
    this.#checkpoint = { ...this.#checkpoint, ...change };
    this.#lease.touch();
  }

  /** Resolves once it is saved. */
  readonly save = (change: Partial<RelayCheckpoint>): Promise<void> => {
    this.#checkpoint = { ...this.#checkpoint, ...change };
    return this.#lease.save();
  };
}
