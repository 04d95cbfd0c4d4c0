import { type QueuedMessage, sizeOf } from "./queued-message.ts";

/** About as much as one request to Iggy takes. */
const BATCH_BYTES = 1_450_000;

/** Records up to a batch's size, or one notice. */
export function batchFrom(items: readonly QueuedMessage[], start: number, maxBytes = BATCH_BYTES): QueuedMessage[] {
  let end = start;
  for (let sizeBytes = 0; end < items.length; end++) {
    const item = items[end] as QueuedMessage;
    sizeBytes += sizeOf(item);
    if (end > start && (sizeBytes > maxBytes || item.kind === "notice" || items[start]?.kind === "notice")) break;
  }
  return items.slice(start, end);
}

/** Items in memory, oldest first. */
export class Queue {
  sizeBytes = 0;
  #items: QueuedMessage[] = [];
  #head = 0;

  get length(): number {
    return this.#items.length - this.#head;
  }

  get holdsFullBatch(): boolean {
    return this.sizeBytes >= BATCH_BYTES;
  }

  push(item: QueuedMessage): void {
    this.#items.push(item);
    this.sizeBytes += sizeOf(item);
  }

  peek(maxBytes?: number): QueuedMessage[] {
    return batchFrom(this.#items, this.#head, maxBytes);
  }

  remove(count: number): void {
    const end = this.#head + count;
    for (; this.#head < end; this.#head++) {
      this.sizeBytes -= sizeOf(this.#items[this.#head] as QueuedMessage);
      this.#items[this.#head] = undefined as never;
    }
    if (this.#head < this.length) return;
    this.#items = this.#items.slice(this.#head);
    this.#head = 0;
  }
}
