import {
  type GroupCheckpoint,
  GroupCheckpointSchema,
  type PartitionCursor,
  readStored,
} from "@kova-feed/protocol/internal";
import type { Locate } from "../delivery/progress.ts";

export function checkpointAt(cursor: PartitionCursor, redrive = { from: 0, until: 0 }): GroupCheckpoint {
  return { v: 1, cursor, finished: [], failures: [], redrive };
}

export function readCheckpoint(value: unknown): GroupCheckpoint {
  return readStored(GroupCheckpointSchema, value, "group's checkpoint");
}

/** A later timestamp at an old offset is a new message in a log that lost its tail. */
export const locateInLog: Locate = ([offset, stamp], [[afterOffset], [lastOffset, lastStamp]]) =>
  offset > lastOffset || stamp > lastStamp ? "beyond" : offset > afterOffset ? "within" : "before";
