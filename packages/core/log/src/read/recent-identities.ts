import { type FeedRecord, idempotencyKeyOf } from "@kova-feed/protocol";

/** How far back in a partition a repeat without our header is recognised. */
export const WINDOW_OFFSETS = 10_000;

/** The identities of recent records from publishers that give no position. */
export class RecentIdentities {
  #young = new Map<string, number>();
  #old = new Map<string, number>();

  has(record: FeedRecord): boolean {
    const key = idempotencyKeyOf(record);
    return this.#young.has(key) || this.#old.has(key);
  }

  /** Remembers the record, and says whether it repeats one within the window. */
  repeats(record: FeedRecord, offset: number): boolean {
    const key = idempotencyKeyOf(record);
    const seenAt = this.#young.get(key) ?? this.#old.get(key);
    if (this.#young.size >= WINDOW_OFFSETS) [this.#old, this.#young] = [this.#young, new Map()];
    this.#young.set(key, offset);
    return seenAt !== undefined && offset - seenAt <= WINDOW_OFFSETS;
  }
}
