import { comparePositions, type FeedRecord, type Part, type Position } from "@kova-feed/protocol";
import { MAX_JOINED_BYTES, PartSet } from "@kova-feed/protocol/internal";

const MAX_OPEN_SETS = 64;
const TIMEOUT_MS = 10 * 60_000;

interface OpenSet<Place> {
  parts: PartSet;
  position: Position | undefined;
  record: Pick<FeedRecord, "ns" | "lsn">;
  before: Place;
  heardAtMs: number;
  /** When Iggy took its latest part. */
  stamp: number;
}

export type BrokenSet = Pick<FeedRecord, "ns" | "lsn">;
const NONE: readonly BrokenSet[] = [];

/** Collects the parts of large records, and says which can no longer be completed. */
export class Joiner<Place> {
  readonly #sets = new Map<string, OpenSet<Place>>();

  /** The place before the oldest unfinished set: reading must resume there to see all of it again. */
  get heldAt(): Place | undefined {
    return this.#sets.size === 0 ? undefined : this.#sets.values().next().value?.before;
  }

  /** The whole record once this part completes it. A set whose first part came before the reader's start is ignored. */
  add(
    { ns, lsn }: FeedRecord,
    part: Part,
    position: Position | undefined,
    at: { before: Place; stamp: number },
  ): Buffer | undefined {
    const key = JSON.stringify([
      position?.origin,
      position?.generation,
      position?.major,
      position?.minor,
      part.digest,
      part.of,
    ]);
    const set = this.#sets.get(key) ?? { parts: new PartSet(), position, record: { ns, lsn }, ...at, heardAtMs: 0 };
    if (part.n === 1) this.#sets.set(key, set);
    else if (!this.#sets.has(key)) return undefined;
    set.heardAtMs = performance.now();
    set.stamp = at.stamp;
    const whole = set.parts.add(part);
    if (whole) this.#sets.delete(key);
    return whole;
  }

  /** The record at `position` is whole: other cuts of it are moot, and its publisher's earlier sets are broken. */
  passedBy(position: Position): readonly BrokenSet[] {
    if (this.#sets.size === 0) return NONE;
    const order = (set: OpenSet<Place>) =>
      set.position?.origin === position.origin ? comparePositions(set.position, position) : 1;
    this.#remove((set) => order(set) === 0);
    return this.#remove((set) => order(set) < 0);
  }

  overflowing(): readonly BrokenSet[] {
    let [count, sizeBytes] = [this.#sets.size, 0];
    for (const { parts } of this.#sets.values()) sizeBytes += parts.sizeBytes;
    return this.#remove(({ parts }) => {
      if (count <= MAX_OPEN_SETS && sizeBytes <= MAX_JOINED_BYTES) return false;
      [count, sizeBytes] = [count - 1, sizeBytes - parts.sizeBytes];
      return true;
    });
  }

  /** By the log's own clock, for readers that never live long enough for `timedOut`. */
  abandonedBy(stamp: number): readonly BrokenSet[] {
    return this.#sets.size === 0 ? NONE : this.#remove((set) => stamp - set.stamp > TIMEOUT_MS);
  }

  timedOut(): readonly BrokenSet[] {
    return this.#remove(({ heardAtMs }) => performance.now() - heardAtMs > TIMEOUT_MS);
  }

  /** While Iggy is away a publisher cannot send either, so that time is not held against it. */
  restartClocks(): void {
    for (const set of this.#sets.values()) set.heardAtMs = performance.now();
  }

  clear(): void {
    this.#sets.clear();
  }

  #remove(matches: (set: OpenSet<Place>) => boolean): BrokenSet[] {
    return [...this.#sets]
      .filter(([key, set]) => matches(set) && this.#sets.delete(key))
      .map(([, { record }]) => record);
  }
}
