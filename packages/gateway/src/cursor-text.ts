import { FeedError } from "@kova-feed/protocol";
import { FeedCursorSchema, type PartitionCursor, parseJson, readStored } from "@kova-feed/protocol/internal";

export function cursorText(partitions: readonly PartitionCursor[]): string {
  return Buffer.from(JSON.stringify({ v: 1, partitions })).toString("base64url");
}

const FIX = "Pass the cursor of an earlier reply from this feed, unchanged.";

export function readCursor(text: string): PartitionCursor[] {
  const parsed = parseJson(Buffer.from(text, "base64url").toString());
  try {
    const { partitions } = readStored(FeedCursorSchema, parsed, "cursor");
    if (partitions.length > 0) return partitions;
  } catch (error) {
    const { reason, fix } = error as FeedError;
    if (/version/.test(reason)) throw new FeedError("BAD_CURSOR", reason, fix);
  }
  throw new FeedError("BAD_CURSOR", "The cursor is not valid.", FIX);
}

/** A partition that the cursor does not know of came later, and is read from its start. */
export function fitTo(cursors: readonly PartitionCursor[], partitions: number): PartitionCursor[] {
  if (cursors.length > partitions)
    throw new FeedError("BAD_CURSOR", "The cursor has more partitions than the topic.", FIX);
  const start = { next: 0, stamp: 0, marks: [] };
  const { notices = start } = cursors[0] ?? {};
  return Array.from({ length: partitions }, (_, partition) => cursors[partition] ?? { records: start, notices });
}
