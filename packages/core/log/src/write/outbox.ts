import { Bell, sleep } from "@kova-feed/protocol/internal";
import type { Item } from "./item.ts";

/** Where unsent items wait. */
export interface Backlog {
  readonly length: number;
  push(item: Item): void;
  /** The next batch. It stays in the backlog until `remove`. */
  peek(): Item[];
  remove(count: number): void;
}

export interface OutboxOptions {
  backlog: Backlog;
  send(items: readonly Item[], signal: AbortSignal): Promise<void>;
  onConfirmed(items: readonly Item[]): void;
  /** A failure that retrying did not cure. Unless this stops the outbox, the batch is tried again after a pause. */
  onError(error: unknown): void;
  signal: AbortSignal;
}

const PAUSE_AFTER_ERROR_MS = 2_000;

/** Sends a backlog in order. Whatever gathers while one batch is in flight makes the next. */
export class Outbox {
  readonly #options: OutboxOptions;
  readonly #progress = new Bell();
  #running = false;

  constructor(options: OutboxOptions) {
    this.#options = options;
  }

  push(item: Item): void {
    this.#options.backlog.push(item);
    this.start();
  }

  start(): void {
    if (this.#running) return;
    this.#running = true;
    // Not in the caller's stack: a commit must not pay for a request, and its other writes can join the batch.
    queueMicrotask(() => this.#run());
  }

  /** Waits until `holds` is true after some confirmation. False if the signal aborted first. */
  until(holds: () => boolean, signal = this.#options.signal): Promise<boolean> {
    return this.#progress.until(holds, signal);
  }

  async #run(): Promise<void> {
    const { backlog, send, onConfirmed, onError, signal } = this.#options;
    while (backlog.length > 0 && !signal.aborted) {
      try {
        const batch = backlog.peek();
        if (batch.length > 0) await send(batch, signal);
        if (signal.aborted) break;
        backlog.remove(batch.length);
        onConfirmed(batch);
        this.#progress.ring();
      } catch (error) {
        if (!signal.aborted) onError(error);
        await sleep(PAUSE_AFTER_ERROR_MS, signal);
      }
    }
    this.#running = false;
  }
}
