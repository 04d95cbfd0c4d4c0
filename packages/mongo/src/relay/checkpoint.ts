/**
 * A relay's checkpoint, and what it becomes when the relay cannot simply go on from it. No I/O. Whenever the same events
 * could be numbered differently, the generation rises, so that readers do not take new records for repeats.
 */

import type { Hello } from "@kova-feed/change-stream";
import {
  lsnAt,
  lsnOf,
  ResumePointSchema,
  resumePointNow,
  resumePointWithoutToken,
  secondsOf,
} from "@kova-feed/change-stream";
import { BackfillProgressSchema, LoadProgressSchema, PublishedEndsSchema } from "@kova-feed/log";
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

const RelayCheckpointSchema = Type.Object({
  v: Version,
  place: ResumePointSchema,
  generation: Count,
  /** A digest of the settings that decide which events the stream holds. */
  filter: Type.String(),
  /** A digest of the last holder's `[feed.redact]`, if it had any. */
  redaction: Type.Optional(Type.String()),
  /** The number of the next snapshot record. */
  snapshots: Count,
  /** A gap that is owed to readers but not yet confirmed by Iggy. */
  owedGap: Type.Optional(Type.Object({ reason: Type.String(), message: Type.String(), fromLsn: Count })),
  backfill: Type.Optional(BackfillProgressSchema),
  load: Type.Optional(LoadProgressSchema),
  /** The lease's epoch when nothing beyond this checkpoint had been published by version 0.1.0, which never sets it. */
  upgradedAtEpoch: Type.Optional(Count),
  /** How many sessions in a row have begun since one last got anything done. */
  idleSessions: Type.Optional(Count),
  ends: Type.Optional(PublishedEndsSchema),
  owedSnapshots: Type.Optional(Type.Array(OwedSnapshotsSchema)),
});
export type RelayCheckpoint = Static<typeof RelayCheckpointSchema>;

export function readRelayCheckpoint(value: unknown): RelayCheckpoint {
  return readStored(RelayCheckpointSchema, value, "relay's checkpoint");
}

export function firstCheckpoint(
  server: Hello,
  digests: Pick<RelayCheckpoint, "filter" | "redaction">,
): RelayCheckpoint {
  return {
    v: 1,
    place: resumePointNow(server),
    generation: lsnAt(server.now),
    ...digests,
    snapshots: 0,
    upgradedAtEpoch: 0,
  };
}

export const AFTER_WIPE: Partial<RelayCheckpoint> = {
  owedGap: {
    reason: "wiped",
    message: "Iggy was wiped, with whatever had not been read from it or sent to it.",
    fromLsn: 0,
  },
};

export function afterNewFilter(checkpoint: RelayCheckpoint, filter: string, server: Hello): Partial<RelayCheckpoint> {
  return { place: resumePointWithoutToken(checkpoint.place), filter, generation: nextGeneration(checkpoint, server) };
}

/** Goes on from now, and owes readers a gap for what lies between. */
export function afterLostHistory(
  checkpoint: RelayCheckpoint,
  message: string,
  server: Hello,
): Partial<RelayCheckpoint> {
  return {
    place: resumePointNow(server, checkpoint.place.lsn),
    generation: nextGeneration(checkpoint, server),
    owedGap: { reason: "history_lost", message, fromLsn: lsnOf(checkpoint.place) },
  };
}

function nextGeneration({ generation }: RelayCheckpoint, { now }: Hello): number {
  return Math.max(generation + 1, lsnAt(now));
}

/** Everything committed before this time is in Iggy. */
export function currentAsOfMsIn({ place }: RelayCheckpoint): number {
  return secondsOf(BigInt(place.through)) * 1000;
}
