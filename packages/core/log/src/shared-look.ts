import { clock, type Timer } from "@kova-feed/runtime";

/** One request that answers everyone who is waiting for it. It never begins before they asked. */
export class SharedLook<T> {
  readonly #look: () => Promise<T>;
  #next: { atMs: number; timer: Timer; waiters: Set<(result: Promise<T>) => void> } | undefined;

  constructor(look: () => Promise<T>) {
    this.#look = look;
  }

  /** Resolves to undefined once the signal aborts. */
  within(ms: number, signal?: AbortSignal): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      if (signal?.aborted) return resolve(undefined);
      const waiters = this.#schedule(ms);
      const leave = () => {
        waiters.delete(hear);
        if (waiters.size === 0 && this.#next?.waiters === waiters) this.#take();
        resolve(undefined);
      };
      const hear = (result: Promise<T>) =>
        void result.then(resolve, reject).finally(() => signal?.removeEventListener("abort", leave));
      waiters.add(hear);
      signal?.addEventListener("abort", leave);
    });
  }

  #schedule(ms: number): Set<(result: Promise<T>) => void> {
    const atMs = clock.now() + ms;
    if (this.#next && this.#next.atMs <= atMs) return this.#next.waiters;
    const waiters = this.#take();
    const timer = clock.after(ms, () => {
      const result = this.#look();
      for (const hear of this.#take()) hear(result);
    });
    this.#next = { atMs, timer, waiters };
    return waiters;
  }

  #take(): Set<(result: Promise<T>) => void> {
    const next = this.#next;
    next?.timer.cancel();
    this.#next = undefined;
    return next?.waiters ?? new Set();
  }
}
