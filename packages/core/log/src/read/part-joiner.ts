import { comparePositions, type Part, type Position } from "@kova-feed/protocol";
import { clock } from "@kova-feed/runtime";
import { MAX_JOINED_BYTES, PartSet } from "../parts.ts";

const MAX_OPEN_SETS = 64;
const TIMEOUT_MS = 10 * 60_000;

interface OpenSet<Subject> {
  parts: PartSet;
  position: Position | undefined;
  subject: Subject;
  heardAtMs: number;
  /** When Iggy took its latest part. */
  stamp: number;
}

const NONE: readonly never[] = [];

/** Joins the parts of large records or dead letters, and says which sets can no longer be completed, by their `Subject`. */
export class PartJoiner<Subject> {
  readonly #sets = new Map<string, OpenSet<Subject>>();

  /** The subject of the oldest unfinished set. */
  get oldest(): Subject | undefined {
    return this.#sets.size === 0 ? undefined : this.#sets.values().next().value?.subject;
  }

  /** The whole once this part completes it. A set whose first part came before the reader's start is ignored. */
  add(part: Part, position: Position | undefined, at: { subject: Subject; stamp: number }): Buffer | undefined {
    const key = JSON.stringify([
      position?.origin,
      position?.generation,
      position?.major,
      position?.minor,
      part.digest,
      part.of,
    ]);
    const set = this.#sets.get(key) ?? { parts: new PartSet(), position, ...at, heardAtMs: 0 };
    if (part.n === 1) this.#sets.set(key, set);
    else if (!this.#sets.has(key)) return undefined;
    set.heardAtMs = clock.now();
    set.stamp = at.stamp;
    const whole = set.parts.add(part);
    if (whole) this.#sets.delete(key);
    return whole;
  }

  /**
   * The record at `position` is whole: other cuts of it are moot, and its publisher's earlier sets are broken.
   * Those of an earlier generation are not: the new one publishes them again, or begins with a gap.
   */
  passedBy(position: Position): readonly Subject[] {
    if (this.#sets.size === 0) return NONE;
    const order = (set: OpenSet<Subject>) =>
      set.position?.origin === position.origin ? comparePositions(set.position, position) : 1;
    this.#remove((set) => order(set) === 0 || (order(set) < 0 && set.position?.generation !== position.generation));
    return this.#remove((set) => order(set) < 0);
  }

  overflowing(): readonly Subject[] {
    let [count, sizeBytes] = [this.#sets.size, 0];
    for (const { parts } of this.#sets.values()) sizeBytes += parts.sizeBytes;
    return this.#remove(({ parts }) => {
      if (count <= MAX_OPEN_SETS && sizeBytes <= MAX_JOINED_BYTES) return false;
      [count, sizeBytes] = [count - 1, sizeBytes - parts.sizeBytes];
      return true;
    });
  }

  /** By the log's own clock, for readers that never live long enough for `timedOut`. */
  abandonedBy(stamp: number): readonly Subject[] {
    return this.#sets.size === 0 ? NONE : this.#remove((set) => stamp - set.stamp > TIMEOUT_MS);
  }

  timedOut(): readonly Subject[] {
    return this.#remove(({ heardAtMs }) => clock.now() - heardAtMs > TIMEOUT_MS);
  }

  /** While Iggy is away a publisher cannot send either, so that time is not held against it. */
  restartClocks(): void {
    for (const set of this.#sets.values()) set.heardAtMs = clock.now();
  }

  clear(): void {
    this.#sets.clear();
  }

  #remove(matches: (set: OpenSet<Subject>) => boolean): Subject[] {
    return [...this.#sets]
      .filter(([key, set]) => matches(set) && this.#sets.delete(key))
      .map(([, { subject }]) => subject);
  }
}
