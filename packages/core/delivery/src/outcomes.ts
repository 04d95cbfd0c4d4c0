import type { Problem } from "@kova-feed/protocol";
import { messageOf } from "@kova-feed/runtime";

/** Fewer may be a few bad documents. This many with no success between them is a broken handler. */
const TOO_MANY_IN_A_ROW = 5;

/** What has come of one member's calls, over all of its partitions. */
export class Outcomes {
  readonly counts = { handled: 0, retried: 0, deadLettered: 0 };
  #inARow = 0;
  #lastError = "";

  get problem(): Problem | undefined {
    if (this.#inARow < TOO_MANY_IN_A_ROW) return undefined;
    return {
      code: "DEAD_LETTERS",
      reason: `The last ${this.#inARow} changes have all become dead letters: ${this.#lastError}`,
      fix: "Fix what they fail on, then have them handled again, on Iggy with `kova-feed dead-letters redrive`.",
    };
  }

  handled(changes: number): void {
    this.counts.handled += changes;
    this.#inARow = 0;
  }

  deadLettered(error: unknown): void {
    this.counts.deadLettered++;
    this.#inARow++;
    this.#lastError = messageOf(error).slice(0, 300);
  }
}
