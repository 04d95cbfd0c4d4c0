import { FeedError } from "@kova-feed/protocol";
import {
  type GroupCheckpoint,
  GroupCheckpointSchema,
  type PartitionCursor,
  readStored,
} from "@kova-feed/protocol/internal";
import type { Locate } from "../delivery/progress.ts";

export function checkpointAt(
  cursor: PartitionCursor,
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
