// Asks the relay for the loads that the committed state wants, for as long as it wants them.

import { followLoad, LoadRefusal } from "@kova-feed/group";
import type { Store } from "@kova-feed/log";
import { AbortScope, type OutageTracker, randomText, sleep } from "@kova-feed/runtime";
import type { Order } from "./loads.ts";

export interface LoadFollowerOptions {
  store: Store;
  group: string;
  outages: OutageTracker;
  /** Called each time that the relay refuses a load, which is then asked for again. */
  onRefusal(error: unknown): void;
}

/** `order` is as the state has it now. */
type Following = { order: Order; scope: AbortScope };

const ASK_AGAIN_AFTER_MS = 5_000;
const FIRST_PATIENCE_MS = 60_000;

export class LoadFollower {
  readonly #options: LoadFollowerOptions;
  /** By the load's id. */
  readonly #following = new Map<string, Following>();
  readonly #asking = new Set<Promise<void>>();

  constructor(options: LoadFollowerOptions) {
    this.#options = options;
  }

  /** Settles once no request is being followed or withdrawn. It never rejects. */
  get idle(): Promise<unknown> {
    return Promise.all(this.#asking);
  }

  /** `leaving` is the lease's signal. */
  want(orders: readonly Order[], leaving: AbortSignal | undefined): void {
    for (const [id, { scope }] of this.#following) {
      if (orders.some((order) => order.id === id)) continue;
      scope.abort();
      this.#following.delete(id);
    }
    for (const order of orders) {
      const known = this.#following.get(order.id);
      if (known) known.order = order;
      else this.#follow({ order, scope: new AbortScope() }, leaving);
    }
  }

  #follow(following: Following, leaving: AbortSignal | undefined): void {
    const asking = this.#ask(following, leaving).finally(() => this.#asking.delete(asking));
    this.#following.set(following.order.id, following);
    this.#asking.add(asking);
  }

  async #ask(following: Following, leaving: AbortSignal | undefined): Promise<void> {
    const { store, group, outages, onRefusal } = this.#options;
    const { signal } = following.scope;
    let { id } = following.order;
    if (following.order.pauseMs > 0) await sleep(following.order.pauseMs, signal);
    for (let patienceMs = FIRST_PATIENCE_MS; !signal.aborted; ) {
      try {
        const { patterns, form } = following.order;
        await followLoad(store, { id, group, patterns, form, isListed: true }, { outages, signal, leaving });
        outages.cleared(following);
        await this.#standstill(following, patienceMs);
        // Its notices were passed over. Should they only be late, they still count.
        id = following.order.id + randomText(6);
        patienceMs *= 2;
      } catch (error) {
        if (signal.aborted) break;
        outages.failed(error, following);
        if (error instanceof LoadRefusal) onRefusal(error);
        await sleep(ASK_AGAIN_AFTER_MS, signal);
      }
    }
    outages.forget(following);
  }

  async #standstill(following: Following, ms: number): Promise<void> {
    const { signal } = following.scope;
    let done: number;
    do {
      done = following.order.done;
      await sleep(ms, signal);
    } while (!signal.aborted && done !== following.order.done);
  }
}
