import { random } from "./host.ts";
import { sleep } from "./timing.ts";
/** Doubles from `firstMs` to `maxMs`, less up to half at random so that many clients do not retry in step. */
export function backoffMs(failures: number, firstMs: number, maxMs: number): number {
  return Math.min(maxMs, firstMs * 2 ** (failures - 1)) * (1 - random.fraction() / 2);
}

/**
 * Repeats `attempt` until it succeeds. `pauseMsAfter` hears of each failure, and throws to give up.
 * Rejects with the signal's reason once that aborts.
 */
export async function retry<T>(
  attempt: (failures: number) => Promise<T>,
  pauseMsAfter: (error: unknown, failures: number) => number,
  signal?: AbortSignal,
): Promise<T> {
  for (let failures = 0; ; ) {
    signal?.throwIfAborted();
    try {
      return await attempt(failures);
    } catch (error) {
      signal?.throwIfAborted();
      await sleep(pauseMsAfter(error, ++failures), signal);
    }
  }
}
