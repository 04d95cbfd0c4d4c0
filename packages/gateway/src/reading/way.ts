import type { RecordKeys } from "@kova-feed/condition";
import { type FeedItem, type PartitionCursor, storedCursor } from "@kova-feed/log";
import { cursorText, type Label } from "./cursor-text.ts";

/** A cursor for each partition. It is never changed. */
export type Place = readonly PartitionCursor[];

export interface Step {
  item: FeedItem;
  partition: number;
  /** The partition's cursor after this step. */
  after: PartitionCursor;
  /** Set on a notice that comes again at once, for another partition. */
  hasLaterCopy?: boolean;
  /** Kept by the first filter that needs them, for the others. */
  keys?: RecordKeys;
}

/** How one client goes through the feed: by a `Walk` of its own, or as a `Follower` of the journal. */
export interface Way {
  /** After the last step that was passed. */
  readonly place: Place;
  /** The same, for the client. */
  readonly cursor: string;
  /** The next step, if it has been read. */
  peek(): Step | undefined;
  pass(): void;
}

export function textOf(place: Place, label: Label): string {
  return cursorText({ partitions: place.map(storedCursor), ...label });
}

/** The offset of the first message that has not been dealt with. */
export function progressOf({ records, passed }: PartitionCursor): number {
  return passed ? passed[0] + 1 : records.next;
}
