import { Count, MessageIdSchema, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";

const StoredLogCursorSchema = Type.Object({
  next: Count,
  /** The timestamp of the message at `next - 1`, or 0 when none has been read. */
  stamp: Count,
  /** Where `stamp` is 0: the timestamp of the message at `next`, if there was one. */
  nextStamp: Type.Optional(Count),
  marks: Type.Array(Type.Tuple([Type.String(), Count, Count, Count])),
});
export type StoredLogCursor = Static<typeof StoredLogCursorSchema>;

export const StoredPartitionCursorSchema = Type.Object({
  records: StoredLogCursorSchema,
  notices: StoredLogCursorSchema,
  /** Set while `records` is held back at an unfinished set of parts: the last message dealt with. */
  passed: Type.Optional(MessageIdSchema),
  /** The offset of the last record that had no header. */
  headerlessAt: Type.Optional(Count),
});
export type StoredPartitionCursor = Static<typeof StoredPartitionCursorSchema>;

export const FeedCursorSchema = Type.Object({ v: Version, partitions: Type.Array(StoredPartitionCursorSchema) });
