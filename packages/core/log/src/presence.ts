import { isFeedError } from "@kova-feed/protocol";
import { clock, sleep } from "@kova-feed/runtime";

/** An Iggy node that has just restarted can deny, for about a second, a topic that it has. */
export const ABSENCE_CONFIRMED_AFTER_MS = 2_000;
const ASK_EVERY_MS = 200;

/** Decides when to believe Iggy that something is missing: never at the first word, and slowly if it was there before. */
export class Presence {
  readonly #seen = new Set<string>();

  /** Rejects with NOT_FOUND only once that is confirmed. */
  async confirm<T>(name: string, call: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (let deniedAtMs: number | undefined; ; ) {
      try {
        const result = await call();
        this.#seen.add(name);
        return result;
      } catch (error) {
        if (!isFeedError(error, "NOT_FOUND")) throw error;
        const patienceMs = this.#seen.has(name) ? ABSENCE_CONFIRMED_AFTER_MS : 0;
        if (deniedAtMs !== undefined && clock.now() - deniedAtMs >= patienceMs) {
          this.forget(name);
          throw error;
        }
        deniedAtMs ??= clock.now();
        if (patienceMs > 0) await sleep(ASK_EVERY_MS, signal);
      }
    }
  }

  expect(name: string): void {
    this.#seen.add(name);
  }

  forget(name: string): void {
    this.#seen.delete(name);
  }
}
