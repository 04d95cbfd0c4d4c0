import { setImmediate as nextTurn } from "node:timers/promises";
import { AbortScope, sleep } from "@kova-feed/runtime";

const REST_AFTER_MS = 5;
const LONGEST_WAIT_MS = 5_000;

interface Waiter {
  cost: number;
  begin(): void;
}

/** Lets one client at a time do costly work, so that however many want to, everything else is still served. */
export class Turns {
  readonly #waiting = new Set<Waiter>();
  #running = false;

  /** The cheapest goes first. The turn lasts until the caller next waits for anything. False if none came in time. */
  async take(cost: number, signal: AbortSignal): Promise<boolean> {
    using scope = new AbortScope(signal);
    // Costs of one size go in the order in which they came.
    const waiter = { cost: Math.round(Math.log2(cost)), begin: () => scope.abort("its turn") };
    this.#waiting.add(waiter);
    if (!this.#running) void this.#run();
    await sleep(LONGEST_WAIT_MS, scope.signal);
    return !this.#waiting.delete(waiter);
  }

  async #run(): Promise<void> {
    this.#running = true;
    await nextTurn();
    while (this.#waiting.size > 0) {
      const cheapest = [...this.#waiting].reduce((best, each) => (each.cost < best.cost ? each : best));
      const startMs = performance.now();
      this.#waiting.delete(cheapest);
      cheapest.begin();
      await nextTurn();
      // A request takes many rounds of the event loop, and would otherwise wait for a whole turn in each.
      const tookMs = performance.now() - startMs;
      if (tookMs > REST_AFTER_MS) await sleep(Math.min(tookMs, 250));
    }
    this.#running = false;
  }
}
