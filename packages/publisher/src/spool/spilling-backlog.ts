import type { Backlog, QueuedMessage } from "@kova-feed/log";
import { Queue } from "@kova-feed/log";
import type { Spool } from "./spool.ts";

/** The oldest items on disk, the newest in memory. */
export class SpillingBacklog implements Backlog {
  readonly memory = new Queue();
  readonly spool: Spool | undefined;
  /** A batch that was peeked from memory and is being sent, and how much of it has gone to disk since. */
  #inFlight: { spilled: number } | undefined;

  constructor(spool: Spool | undefined) {
    this.spool = spool;
  }

  get length(): number {
    return this.memory.length + (this.spool?.length ?? 0);
  }

  push(item: QueuedMessage): void {
    this.memory.push(item);
  }

  peek(): QueuedMessage[] {
    const onDisk = this.spool?.peek() ?? [];
    this.#inFlight = onDisk.length > 0 ? undefined : { spilled: 0 };
    return this.#inFlight ? this.memory.peek() : onDisk;
  }

  remove(count: number): void {
    const fromDisk = this.#inFlight ? Math.min(count, this.#inFlight.spilled) : count;
    this.memory.remove(count - fromDisk);
    this.#inFlight = undefined;
    for (let left = fromDisk; this.spool && left > 0; ) {
      const removed = Math.min(left, this.spool.peek().length) || left;
      this.spool.remove(removed);
      left -= removed;
    }
  }

  /** Moves the oldest items to disk until memory holds at most `keepBytes`, or the spool is full. */
  spill(keepBytes: number): void {
    while (this.spool && this.memory.sizeBytes > keepBytes) {
      const items = this.memory.peek(256 * 1024);
      if (!this.spool.append(items)) return;
      this.memory.remove(items.length);
      if (this.#inFlight) this.#inFlight.spilled += items.length;
    }
  }
}
