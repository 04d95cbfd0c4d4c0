import { ResumePointSchema } from "@kova-feed/change-stream";
import { SavedStateSchema } from "@kova-feed/delivery";
import { Count, readStored, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";

const WatchCheckpointSchema = Type.Object({
  v: Version,
  place: ResumePointSchema,
  filter: Type.String(),
  partitions: Count,
  ...SavedStateSchema.properties,
});
export type WatchCheckpoint = Static<typeof WatchCheckpointSchema>;

export function readWatchCheckpoint(value: unknown): WatchCheckpoint {
  return readStored(WatchCheckpointSchema, value, "watcher's checkpoint");
}
