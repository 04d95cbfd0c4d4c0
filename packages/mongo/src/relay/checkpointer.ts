/**
 * Moves a relay's checkpoint. The rule: its resume point passes a write only once Iggy has confirmed that write and all
 * before it. A successor therefore repeats some writes, which readers drop, and skips none.
 */

import type { ResumePoint } from "@kova-feed/change-stream";
import type { Lease } from "@kova-feed/lease";
import type { RelayCheckpoint } from "./checkpoint.ts";
import { currentAsOfMsIn } from "./checkpoint.ts";
import type { SendQueue } from "./send-queue.ts";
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
