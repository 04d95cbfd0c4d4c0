import type { PublishedEnds, Store } from "@kova-feed/log";
import { Outbox, Queue, type QueuedMessage, Sender, type SenderOptions } from "@kova-feed/log";
import type { Problem } from "@kova-feed/protocol";
import { AbortScope, clock, type OutageTracker } from "@kova-feed/runtime";

/** Reading waits above this: the oplog is the relay's spool. */
const FULL_AT_BYTES = 4 * 2 ** 20;
/**
 * Sockets move only between turns of the event loop, so a longer stretch of encoding leaves MongoDB and Iggy idle. But
 * while less than a batch waits, a turn would only cut it into small requests, each with a write to Iggy's disk.
 */
const TURN_EVERY_BYTES = 256 * 1024;

export interface SendQueueOptions extends SenderOptions {
  store: Store;
  outages: OutageTracker;
  onConfirmed(count: number): void;
  signal: AbortSignal;
}

/** The relay's queue to Iggy, with steps that run once everything before them is confirmed. */
export class SendQueue implements Disposable {
  readonly #queue = new Queue();
  readonly #outbox: Outbox;
  readonly #scope: AbortScope;
  readonly #sender: Sender;
  readonly #steps: { after: number; step: () => void }[] = [];
  #pushed = 0;
  #bytesThisTurn = 0;

  constructor({ store, outages, onConfirmed, signal, ...options }: SendQueueOptions) {
    this.#sender = new Sender(store, outages, options);
    this.#scope = new AbortScope(signal);
    this.#sender.watch(this.#scope.signal);
    this.#outbox = new Outbox({
      backlog: this.#queue,
      signal: this.#scope.signal,
      send: (items, sending) => this.#sender.send(items, sending),
      onError: (error) => this.#scope.abort(error),
      onConfirmed: (items) => {
        onConfirmed(items.length);
        this.#runSteps();
      },
    });
  }

  /** Aborts, with the cause, when nothing more will be sent. */
  get broken(): AbortSignal {
    return this.#scope.signal;
  }

  get ends(): PublishedEnds {
    return this.#sender.ends;
  }

  get problem(): Problem | undefined {
    return this.#outbox.problem;
  }

  get length(): number {
    return this.#queue.length;
  }

  /** Whether to await `room` before pushing more. */
  get wantsPause(): boolean {
    const { sizeBytes, holdsFullBatch } = this.#queue;
    return sizeBytes >= FULL_AT_BYTES || (holdsFullBatch && this.#bytesThisTurn >= TURN_EVERY_BYTES);
  }

  readonly push = (item: QueuedMessage): void => {
    this.#pushed++;
    this.#bytesThisTurn += item.payload.length;
    this.#outbox.push(item);
  };

  /** It replaces a step that waits for the same items. */
  afterConfirmation(step: () => void): void {
    if (this.#steps.at(-1)?.after === this.#pushed) this.#steps.pop();
    this.#steps.push({ after: this.#pushed, step });
    this.#runSteps();
  }

  async room(): Promise<void> {
    await this.#until(() => this.#queue.sizeBytes < FULL_AT_BYTES);
    await clock.nextTurn();
    this.#bytesThisTurn = 0;
  }

  flushed(): Promise<void> {
    return this.#until(() => this.length === 0);
  }

  [Symbol.dispose](): void {
    this.#scope[Symbol.dispose]();
  }

  async #until(holds: () => boolean): Promise<void> {
    await this.#outbox.until(holds);
    this.broken.throwIfAborted();
  }

  #runSteps(): void {
    while (this.#steps[0] && this.#steps[0].after <= this.#pushed - this.length) this.#steps.shift()?.step();
  }
}
