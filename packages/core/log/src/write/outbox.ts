import type { Problem } from "@kova-feed/protocol";
import { clock, retry, WaitList } from "@kova-feed/runtime";
import type { QueuedMessage } from "./queued-message.ts";

/** Where unsent items wait. */
export interface Backlog {
  readonly length: number;
  push(item: QueuedMessage): void;
  /** The next batch. It stays in the backlog until `remove`. */
  peek(): QueuedMessage[];
  remove(count: number): void;
}

export interface OutboxOptions {
  backlog: Backlog;
  /** The start of a batch, if only that is to go now. */
  shorten?(batch: QueuedMessage[]): QueuedMessage[];
  send(items: readonly QueuedMessage[], signal: AbortSignal): Promise<void>;
  onConfirmed(items: readonly QueuedMessage[]): void;
  /** A failure that retrying did not cure. Unless this stops the outbox, the batch is tried again after a pause. */
  onError(error: unknown): void;
  signal: AbortSignal;
}

const PAUSE_AFTER_ERROR_MS = 2_000;
const SLOW_AFTER_MS = 10_000;
const SLOW = {
  code: "UNREACHABLE",
  reason: `Iggy has confirmed nothing for ${SLOW_AFTER_MS / 1000} s, while writes are waiting.`,
  fix: "Check its load, and the network to it.",
};

/** Sends a backlog in order. Whatever gathers while one batch is in flight makes the next. */
export class Outbox {
  readonly #options: OutboxOptions;
  readonly #progress = new WaitList();
  #running = false;
  #batchBegunAtMs = 0;

  constructor(options: OutboxOptions) {
    this.#options = options;
  }

  /** A batch can wait long although no request fails, as for the checks after a crash of Iggy. */
  get problem(): Problem | undefined {
    return this.#running && clock.now() - this.#batchBegunAtMs >= SLOW_AFTER_MS ? SLOW : undefined;
  }

  push(item: QueuedMessage): void {
    this.#options.backlog.push(item);
    this.start();
  }

  start(): void {
    if (this.#running) return;
    this.#running = true;
    this.#batchBegunAtMs = clock.now();
    // Not in the caller's stack: a commit must not pay for a request, and its other writes can join the batch.
    queueMicrotask(() => this.#run());
  }

  /** Waits until `holds` is true after some confirmation. False if the signal aborted first. */
  until(holds: () => boolean, signal = this.#options.signal): Promise<boolean> {
    return this.#progress.until(holds, signal);
  }

  async #run(): Promise<void> {
    const { backlog, onError, signal } = this.#options;
    const pauseMsAfter = (error: unknown) => {
      onError(error);
      return PAUSE_AFTER_ERROR_MS;
    };
    while (backlog.length > 0 && !signal.aborted) {
      // It rejects only once the signal has aborted.
      await retry(() => this.#sendBatch(), pauseMsAfter, signal).catch(() => {});
    }
    this.#running = false;
  }

  async #sendBatch(): Promise<void> {
    const { backlog, shorten, send, onConfirmed, signal } = this.#options;
    const waiting = backlog.peek();
    const batch = shorten?.(waiting) ?? waiting;
    if (batch.length > 0) await send(batch, signal);
    if (signal.aborted) return;
    this.#batchBegunAtMs = clock.now();
    backlog.remove(batch.length);
    onConfirmed(batch);
    this.#progress.wake();
  }
}
