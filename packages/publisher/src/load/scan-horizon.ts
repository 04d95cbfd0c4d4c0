/**
 * A scan may be ahead of the commits that the hook has been given. Either those are about to come, or the server's lsn also
 * counts what is never published. This waits a moment for them, and notices one that comes after it has given up.
 */

import { clock, sleep } from "@kova-feed/runtime";

const WAIT_MS = 1_000;
const LOOK_EVERY_MS = 5;

export class ScanHorizon {
  readonly #lastLsn: () => number;
  /** No commit up to here is expected any more. */
  #givenUpAt = -1;

  constructor(lastLsn: () => number) {
    this.#lastLsn = lastLsn;
  }

  async reach(lsn: number, signal: AbortSignal): Promise<void> {
    const deadlineMs = clock.now() + WAIT_MS;
    while (lsn > Math.max(this.#lastLsn(), this.#givenUpAt)) {
      signal.throwIfAborted();
      if (clock.now() >= deadlineMs) this.#givenUpAt = lsn;
      else await sleep(LOOK_EVERY_MS, signal);
    }
  }

  /** True once, for a commit that a scan has already included. */
  isPassedBy(lsn: number): boolean {
    if (lsn > this.#givenUpAt) return false;
    this.#givenUpAt = -1;
    return true;
  }
}
