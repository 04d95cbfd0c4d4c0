/**
 * A relay's checkpoint, and what it becomes when the relay cannot simply go on from it. No I/O. Where its positions cannot
 * go on either, the generation rises, so that readers do not take new records for repeats.
 */

import type { ClusterTime, Hello, ResumePoint } from "@kova-feed/change-stream";
import {
  lsnAt,
  lsnOf,
  ResumePointSchema,
  resumePointWithoutToken,
  Selection,
  secondsOf,
} from "@kova-feed/change-stream";
import {
  type Deployment,
  PublishedEndsSchema,
  RELAY_STATE,
  type RelaySettings,
  RelaySettingsSchema,
  STORED_LOADS,
} from "@kova-feed/log";
import { Count, readStored, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";

/** Documents that were published without an image. Each id is the BSON document `{_id}` in base64. */
const OwedSnapshotsSchema = Type.Object({
  ns: Type.String(),
  /** Absent when they were too many to list: the whole collection is then owed, from after `lastId`. */
  ids: Type.Optional(Type.Array(Type.String())),
  lastId: Type.Optional(Type.String()),
});
export type OwedSnapshots = Static<typeof OwedSnapshotsSchema>;

const COMMON_FIELDS = {
  place: ResumePointSchema,
  generation: Count,
  /** The number of the next snapshot record. */
  snapshots: Count,
  /** A gap that is owed to readers but not yet confirmed by Iggy. */
  owedGap: Type.Optional(Type.Object({ reason: Type.String(), message: Type.String(), fromLsn: Count })),
  ...STORED_LOADS,
  /** How many sessions in a row have begun since one last got anything done. */
  idleSessions: Type.Optional(Count),
  ends: Type.Optional(PublishedEndsSchema),
  owedSnapshots: Type.Optional(Type.Array(OwedSnapshotsSchema)),
};

const FirstVersionSchema = Type.Object({
  v: Version,
  ...COMMON_FIELDS,
  /** A digest of the settings that decide which events the stream holds. */
  filter: Type.String(),
});

const RelayCheckpointSchema = Type.Object({
  v: Type.Literal(2),
  ...COMMON_FIELDS,
  ...RELAY_STATE,
  settings: RelaySettingsSchema,
  /** The highest start number of any relay that has held the lease. The latest settings are that relay's. */
  startNumber: Count,
  /** Settings that held earlier. They tell a collection that had a break from one that is new. */
  former: Type.Optional(Type.Array(RelaySettingsSchema)),
  /** Nothing beyond `place` has been published, and no relay has begun to publish since. */
  stoppedCleanly: Type.Optional(Type.Boolean()),
});
export type RelayCheckpoint = Static<typeof RelayCheckpointSchema>;

const StoredCheckpointSchema = Type.Union([FirstVersionSchema, RelayCheckpointSchema]);
export type StoredCheckpoint = Static<typeof StoredCheckpointSchema>;

export function readStoredCheckpoint(value: unknown): StoredCheckpoint {
  return readStored(StoredCheckpointSchema, value, "relay's checkpoint", 2);
}

/** A checkpoint of version 1 has stored no settings, and takes these. */
export function readRelayCheckpoint(value: unknown, settings: RelaySettings): RelayCheckpoint {
  const stored = readStoredCheckpoint(value);
  if (stored.v === 2) return stored;
  const { filter, ...common } = stored;
  const upgraded = { ...common, v: 2, settings, startNumber: 0 } as const;
  if (filter === new Selection(settings).digest) return upgraded;
  return { ...upgraded, place: resumePointWithoutToken(stored.place), generation: stored.generation + 1 };
}

export function firstCheckpoint(
  place: ResumePoint,
  now: ClusterTime,
  own: { settings: RelaySettings; startNumber: number; deployment: Deployment },
): RelayCheckpoint {
  return {
    v: 2,
    place,
    generation: lsnAt(now),
    ...own,
    stoppedCleanly: true,
    snapshots: 0,
  };
}

export const AFTER_WIPE: Partial<RelayCheckpoint> = {
  owedGap: {
    reason: "wiped",
    message: "Iggy was wiped, with whatever had not been read from it or sent to it.",
    fromLsn: 0,
  },
};

/** Goes on from now, and owes readers a gap for what lies between. */
export function afterLostHistory(
  checkpoint: RelayCheckpoint,
  message: string,
  place: ResumePoint,
  server: Hello,
): Partial<RelayCheckpoint> {
  return {
    place,
    generation: nextGeneration(checkpoint, server),
    owedGap: { reason: "history_lost", message, fromLsn: lsnOf(checkpoint.place) },
  };
}

function nextGeneration({ generation }: RelayCheckpoint, { now }: Hello): number {
  return Math.max(generation + 1, lsnAt(now));
}

/** Whether a shard's relay has published all that is left to it. */
export function isHandedOver(stored: StoredCheckpoint): boolean {
  const end = stored.v === 2 ? stored.handover?.through : undefined;
  return end !== undefined && BigInt(stored.place.through) >= BigInt(end);
}

/** Everything committed before this time is in Iggy. */
export function currentAsOfMsIn({ place }: Pick<RelayCheckpoint, "place">): number {
  return secondsOf(BigInt(place.through)) * 1000;
}
