import type { FeedRecord, PlacedNotice } from "@kova-feed/protocol";
import type { MessageId } from "@kova-feed/runtime";
import type { PartitionCursor } from "./cursor.ts";
/** What a partition holds, with repeats dropped and parts joined. Reading from `after` gives what follows the item. */
export type FeedItem = { after: PartitionCursor } & (
  | { kind: "record"; id: MessageId; record: FeedRecord; json: string; timeMs: number; shardKey: string | undefined }
  | { kind: "stray"; id: MessageId; payload: Buffer }
  | { kind: "notice"; notice: PlacedNotice }
  /** Offsets may be given out again from here on. */
  | { kind: "rewind" }
);

export function isForSnapshots(item: FeedItem): boolean {
  return item.kind === "record"
    ? item.record.snapshot === true
    : item.kind === "notice" && item.notice.kind.startsWith("backfill_");
}
