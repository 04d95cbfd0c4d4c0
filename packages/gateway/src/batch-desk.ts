/**
 * Hands one group's batches to the workers that pull, and turns their answers into the outcome of the handler's call. It
 * does no I/O. Order, retries and dead letters are the delivery loop's.
 */

import { setMaxListeners } from "node:events";
import type { Context, Demand, HostedContext } from "@kova-feed/delivery";
import { clock, randomText, type Timer } from "@kova-feed/runtime";

export interface Contents {
  /** Each as JSON. */
  items: string[];
  keys: string[];
  attempt: number;
  redriven: boolean;
  isNotice: boolean;
}

export interface Ask {
  limit: number;
  waitMs: number;
  ackWithinMs: number;
  /** Aborts when the worker has gone. */
  signal: AbortSignal;
}

export interface Batch extends Contents {
  id: string;
  /** Ends the handler's call, with a failure if one is given. */
  settle(failure?: { error: unknown }): void;
}

interface Open extends Batch {
  expiry?: Timer;
}

interface Pull extends Ask {
  answer(batch: Batch | undefined): void;
}

export class BatchDesk implements Demand {
  readonly listeners = new Set<() => void>();
  readonly #pulls = new Set<Pull>();
  /** Notices, and batches that are tried again, come whether or not a worker is waiting. */
  readonly #offered = new Set<Open>();
  readonly #handedOut = new Map<string, Open>();
  readonly #onIdle: () => void;

  constructor(onIdle: () => void) {
    this.#onIdle = onIdle;
  }

  get size(): number {
    return this.#pulls.values().next().value?.limit ?? 0;
  }

  /** Whether no worker is waiting or at work. */
  get isIdle(): boolean {
    return this.#pulls.size + this.#handedOut.size === 0;
  }

  /** Undefined if there is nothing within the wait. */
  pull(ask: Ask): Promise<Batch | undefined> {
    return new Promise((resolve) => {
      if (ask.signal.aborted) return resolve(undefined);
      const giveUp = () => pull.answer(undefined);
      const timer = clock.after(ask.waitMs, giveUp);
      const pull: Pull = {
        ...ask,
        answer: (batch) => {
          timer.cancel();
          ask.signal.removeEventListener("abort", giveUp);
          this.#pulls.delete(pull);
          resolve(batch);
          if (this.isIdle) this.#onIdle();
        },
      };
      ask.signal.addEventListener("abort", giveUp);
      this.#pulls.add(pull);
      this.#match();
      // A partition that has been asked goes to the back, so that a busy one cannot starve the others.
      for (const listener of [...this.listeners]) {
        if (this.#pulls.size === 0) break;
        this.listeners.delete(listener);
        this.listeners.add(listener);
        listener();
      }
    });
  }

  /** The handler: it resolves at the ack. */
  offer(contents: Contents, { signal, stopping }: Context & HostedContext): Promise<void> {
    setMaxListeners(0, signal, stopping);
    return new Promise((resolve, reject) => {
      const cutOff = () => batch.settle({ error: stopping.reason });
      const withdraw = () => this.#offered.has(batch) && cutOff();
      const batch: Open = {
        ...contents,
        id: randomText(16),
        settle: (failure) => {
          signal.removeEventListener("abort", cutOff);
          stopping.removeEventListener("abort", withdraw);
          batch.expiry?.cancel();
          this.#offered.delete(batch);
          this.#handedOut.delete(batch.id);
          if (failure) reject(failure.error);
          else resolve();
          if (this.isIdle) this.#onIdle();
        },
      };
      signal.addEventListener("abort", cutOff);
      stopping.addEventListener("abort", withdraw);
      this.#offered.add(batch);
      this.#match();
    });
  }

  /** Undefined unless a worker holds it. */
  held(id: string): Batch | undefined {
    return this.#handedOut.get(id);
  }

  dismissPulls(): void {
    for (const pull of this.#pulls) pull.answer(undefined);
  }

  /** For a stop that can wait no longer. The next member delivers them again. */
  abandon(): void {
    for (const batch of this.#handedOut.values()) batch.settle({ error: new Error("The gateway has stopped.") });
  }

  #match(): void {
    const [[batch], [pull]] = [this.#offered, this.#pulls];
    if (!batch || !pull) return;
    const error = new Error(`No worker acknowledged it within ${pull.ackWithinMs / 1000} s.`);
    batch.expiry = clock.after(pull.ackWithinMs, () => batch.settle({ error: Object.assign(error, { stack: "" }) }));
    this.#offered.delete(batch);
    this.#handedOut.set(batch.id, batch);
    pull.answer(batch);
  }
}
