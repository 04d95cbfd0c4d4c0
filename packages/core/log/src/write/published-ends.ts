import { Count, MessageIdSchema, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";

/** What a publisher knows a partition to hold: the message `last`, if it has seen one, and `sent` more after it. */
const PartitionEndSchema = Type.Object({ last: Type.Optional(MessageIdSchema), sent: Count });
export type PartitionEnd = Static<typeof PartitionEndSchema>;

export const PublishedEndsSchema = Type.Object({
  v: Version,
  records: Type.Array(PartitionEndSchema),
  notices: Type.Array(PartitionEndSchema),
});
export type PublishedEnds = Static<typeof PublishedEndsSchema>;
