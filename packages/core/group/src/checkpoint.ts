import type { Locate } from "@kova-feed/delivery";
import { SavedStateSchema } from "@kova-feed/delivery";
import type { StoredPartitionCursor } from "@kova-feed/log";
import { StoredPartitionCursorSchema } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { Count, readStored, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";

export const GroupCheckpointSchema = Type.Object({
  v: Version,
  cursor: StoredPartitionCursorSchema,
  ...SavedStateSchema.properties,
  /**
   * Dead letters before `from` have been redriven; those from there up to `until` are to be. `stamp` is the timestamp
   * of the last of them: a later letter is neither, whatever offset a purge has given it.
   */
  redrive: Type.Object({ from: Count, until: Count, stamp: Type.Optional(Count) }),
  /** When the last dead letter was stored, by its member's clock. */
  lastLetterAtMs: Type.Optional(Count),
});
export type GroupCheckpoint = Static<typeof GroupCheckpointSchema>;

export function checkpointAt(
  cursor: StoredPartitionCursor,
  redrive: GroupCheckpoint["redrive"] = { from: 0, until: 0 },
): GroupCheckpoint {
  return { v: 1, cursor, finished: [], failures: [], redrive };
}

export function readCheckpoint(value: unknown): GroupCheckpoint {
  return readStored(GroupCheckpointSchema, value, "group's checkpoint");
}

/** A later timestamp at an old offset is a new message in a log that lost its tail. */
export const locateInLog: Locate = ([offset, stamp], [[afterOffset], [lastOffset, lastStamp]]) =>
  offset > lastOffset || stamp > lastStamp ? "beyond" : offset > afterOffset ? "within" : "before";

/** A group has one lease for each partition that the topic had when it began. */
export function partitionsChanged(group: string): FeedError {
  const reason = `The topic's number of partitions has changed since the group "${group}" began.`;
  return new FeedError("BAD_CONFIG", reason, "Delete the group with `kova-feed groups delete`, and start it anew.");
}
