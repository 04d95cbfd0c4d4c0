/**
 * Decides how far a group's checkpoint may move. Changes finish out of order, so the checkpoint holds the cursor before the
 * oldest unfinished change, and lists the later changes that are already done, for a restart to skip. Only unfinished
 * changes are kept, so memory does not grow while one of them is stuck.
 */
import type { MessageId } from "@kova-feed/runtime";
import type { SavedProgress } from "./saved-state.ts";

export type Run = SavedProgress["finished"][number];
/** Where an id lies against a run: each source of changes orders its ids in its own way. */
export type Locate = (id: MessageId, run: Run) => "before" | "within" | "beyond";

export interface Pending<Cursor> {
  id: MessageId;
  failures: number;
  before: Cursor;
  previous: MessageId | undefined;
}

/** How far the work has got, where changes finish in order. */
export type Reached<Cursor> = Pick<SavedProgress, "finished"> & { cursor: Cursor };

export class Progress<Cursor> {
  readonly #open = new Set<Pending<Cursor>>();
  readonly #locate: Locate;
  /** What the last holder finished that has not been read again yet. */
  readonly #inherited: Run[];
  readonly #inheritedFailures: Map<string, SavedProgress["failures"][number]>;
  #cursor: Cursor;
  #lastId: MessageId | undefined;

  constructor(cursor: Cursor, saved: SavedProgress, locate: Locate) {
    this.#cursor = cursor;
    this.#locate = locate;
    this.#inherited = [...saved.finished];
    this.#inheritedFailures = new Map(saved.failures.map((entry) => [entry[0].join(), entry]));
  }

  get unfinished(): number {
    return this.#open.size;
  }

  wasFinished(id: MessageId): boolean {
    while (this.#inherited[0] && this.#locate(id, this.#inherited[0]) === "beyond") this.#inherited.shift();
    return this.#inherited[0] !== undefined && this.#locate(id, this.#inherited[0]) === "within";
  }

  /** Moves past something that needs no work. */
  pass(after: Cursor, id = this.#lastId): void {
    this.#cursor = after;
    this.#lastId = id;
  }

  open(id: MessageId, after: Cursor): Pending<Cursor> {
    const pending = { id, failures: 0, before: this.#cursor, previous: this.#lastId };
    if (this.#inheritedFailures.size > 0) {
      pending.failures = this.#inheritedFailures.get(id.join())?.[1] ?? 0;
      this.#inheritedFailures.delete(id.join());
    }
    this.#open.add(pending);
    this.pass(after, id);
    return pending;
  }

  finish(pending: Pending<Cursor>): void {
    this.#open.delete(pending);
  }

  /** Everything that there is has been read, so a count that no change has claimed never will be. */
  caughtUp(): void {
    this.#inheritedFailures.clear();
  }

  /** As it will be once the oldest `count` unfinished changes are finished. */
  reachedAfter(count: number): Reached<Cursor> {
    let passed = 0;
    for (const { before } of this.#open) if (passed++ === count) return { cursor: before, finished: this.#inherited };
    return { cursor: this.#cursor, finished: this.#inherited };
  }

  saved(): SavedProgress & { cursor: Cursor } {
    const open = [...this.#open];
    const finished: Run[] = [];
    for (const [index, { id }] of open.entries()) {
      const through = index + 1 < open.length ? open[index + 1]?.previous : this.#lastId;
      if (through && through !== id) finished.push([id, through]);
    }
    const failures = open
      .filter(({ failures }) => failures > 0)
      .map(({ id, failures }): [MessageId, number] => [id, failures]);
    return {
      cursor: open[0]?.before ?? this.#cursor,
      finished: [...finished, ...this.#inherited.filter(([, through]) => String(through) !== String(this.#lastId))],
      failures: [...failures, ...this.#inheritedFailures.values()],
    };
  }
}
