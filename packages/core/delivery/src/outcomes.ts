import type { Problem } from "@kova-feed/protocol";
import { messageOf } from "@kova-feed/runtime";

/** Fewer may be a few bad documents. This many with no success between them is a broken handler. */
const TOO_MANY_IN_A_ROW = 5;

/** What has come of one member's calls, over all of its partitions. */
export class Outcomes {
  readonly counts = { handled: 0, retried: 0, deadLettered: 0 };
  /** By partition, the dead letters since the last success. */
  readonly #inARow = new Map<number, number>();
  readonly #held = new Set<number>();
  #lastError = "";

  get problem(): Problem | undefined {
    const inARow = [...this.#held].reduce((sum, partition) => sum + (this.#inARow.get(partition) ?? 0), 0);
    if (inARow < TOO_MANY_IN_A_ROW) return undefined;
    return {
      code: "DEAD_LETTERS",
      reason: `The last ${inARow} changes have all become dead letters${this.#lastError ? `: ${this.#lastError}` : "."}`,
      fix: "Fix what they fail on, then have them handled again, on Iggy with `kova-feed dead-letters redrive GROUP all`.",
    };
  }

  /** An operator who discards letters borrows their lease. So as it comes back, those that no longer wait stop counting. */
  async hold(partition: number, countLetters: () => Promise<number | undefined>): Promise<Disposable> {
    const inARow = this.#inARow.get(partition);
    const waiting = inARow ? await countLetters().catch(() => undefined) : undefined;
    if (inARow && waiting !== undefined) {
      this.#inARow.set(partition, Math.min(inARow, waiting));
      // It may quote a document that has just been erased.
      this.#lastError = "";
    }
    this.#held.add(partition);
    return { [Symbol.dispose]: () => void this.#held.delete(partition) };
  }

  handled(changes: number): void {
    this.counts.handled += changes;
    if (this.#inARow.size > 0) this.#inARow.clear();
  }

  deadLettered(error: unknown, partition: number): void {
    this.counts.deadLettered++;
    this.#inARow.set(partition, (this.#inARow.get(partition) ?? 0) + 1);
    this.#lastError = messageOf(error).slice(0, 300);
  }
}
