/**
 * Decides whether a server's lsn has gone backwards. No I/O. An `idempotencyKey` is made of the document and the lsn, so a
 * reader that has seen the earlier write may take the later one for a repeat.
 */

import type { Problem } from "@kova-feed/protocol";
import { clock } from "@kova-feed/runtime";

/** After the lsn has caught up again, so that a monitor sees even one such commit. */
const SHOWN_FOR_MS = 600_000;

export const isLsn = (lsn: unknown): lsn is number => Number.isSafeInteger(lsn) && (lsn as number) >= 0;

export class LsnWatch {
  /** Of the latest commit. */
  last: number | undefined;
  /** The highest that any hook has published to this feed, where that is known. */
  published = 0;
  #highest = 0;
  /** After a time as a follower, `last` is rightly below what other primaries have published. */
  #isLastCurrent = false;
  #fall: { from: number; to: number; atMs: number } | undefined;

  committed(lsn: number): void {
    this.last = lsn;
    this.#isLastCurrent = true;
    if (lsn >= this.#highest) this.#highest = lsn;
    else this.#fall = { from: this.#highest, to: lsn, atMs: clock.now() };
  }

  steppedDown(): void {
    this.#isLastCurrent = false;
  }

  get problem(): Problem | undefined {
    const highest = Math.max(this.#highest, this.published);
    if (this.#isLastCurrent && this.last !== undefined && this.last < highest) return wentBack(highest, this.last);
    const fall = this.#fall;
    return fall && clock.now() - fall.atMs < SHOWN_FOR_MS ? wentBack(fall.from, fall.to) : undefined;
  }
}

function wentBack(from: number, to: number): Problem {
  return {
    code: "LSN_BACKWARDS",
    reason: `The server's lsn has gone back from ${from} to ${to}, so different writes may share an idempotencyKey.`,
    fix: `Give commits to the hook in order, with an lsn above ${from} that rises through restarts and failovers. A database that began anew needs a new feed.topic.`,
  };
}
