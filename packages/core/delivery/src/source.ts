import type { Item, OutageTracker } from "@kova-feed/runtime";
import type { Failure, SourceChange } from "./evaluate.ts";
import type { Locate } from "./progress.ts";
import type { SavedState } from "./saved-state.ts";
// What a loop needs of a partition. It knows neither Iggy nor MongoDB: a cursor is the source's own.

export type SourceItem<Cursor, Extra> = Item<Cursor, SourceChange<Extra>>;

export interface ReadContext {
  signal: AbortSignal;
  /** For what goes wrong between this partition and its servers. */
  outages: OutageTracker;
  /** About how many changes to give at once. */
  readSize: number;
}

export interface Reader<Cursor, Extra> {
  start: Cursor;
  locate: Locate;
  /** The next batch is asked for once there is room for it. */
  read(context: ReadContext): AsyncIterable<Iterable<SourceItem<Cursor, Extra>>>;
}

/** One partition, for as long as one member holds its lease. */
export interface Source<Cursor, Extra> extends Reader<Cursor, Extra> {
  /** What the last holder left. */
  saved: SavedState;
  /** Where the checkpoint is kept, such as "Redis". */
  storeName: string;
  /** Whether the checkpoint was lost in a way that the reader would not notice by itself. */
  missedWipe: boolean;
  /** What the group's first load covered, if it began with one. */
  loaded?: readonly string[] | undefined;
  /** Dead letters to deliver again, before anything else. */
  redrive?: Reader<number, Extra> | undefined;
  /** Resolves once the dead letter is safe. */
  deadLetter(
    change: SourceChange<Extra>,
    failure: Failure,
    context: Omit<ReadContext, "readSize">,
  ): Promise<string | undefined>;
  /** What the lease stores. `redriven` is the cursor of `redrive`. */
  checkpoint(cursor: Cursor, state: SavedState, redriven: number | undefined): unknown;
}
