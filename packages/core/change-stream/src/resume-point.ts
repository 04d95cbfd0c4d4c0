import { Count } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";
import { lsnAt } from "./cluster-time.ts";
import type { Hello } from "./server/hello.ts";

/** A MongoDB cluster time as one decimal number: seconds * 2^32 + increment. */
const StoredTime = Type.String({ pattern: "^\\d+$" });

/** Where a change stream goes on. It always lies between two cluster times. */
export const ResumePointSchema = Type.Object({
  /** Every event up to and including this time lies before the point. */
  through: StoredTime,
  token: Type.Optional(Type.String()),
  /** How many events of the time `through` precede the token. */
  seen: Count,
  lsn: Count,
  /** An oplog entry at or before the point. Another history can have an entry of the same time, but not this one. */
  entry: Type.Optional(Type.Object({ time: StoredTime, wallMs: Count })),
  /** In a cluster: the transactions before the point that have parts after it, each with the time of its last. */
  ahead: Type.Optional(Type.Array(Type.Object({ id: Type.String(), last: StoredTime }))),
  /** In a cluster: the shards that may have writes after the point, and when that list last changed. */
  shards: Type.Optional(Type.Object({ names: Type.Array(Type.String()), changedAt: StoredTime })),
  /** In a cluster: up to this time each shard's part of a transaction stays at its own time, where it may have been published. */
  wholeAfter: Type.Optional(StoredTime),
});
export type ResumePoint = Static<typeof ResumePointSchema>;

/** A point after which every write that has yet to be acknowledged lies. */
export function resumePointNow({ committed }: Hello, lastLsn = 0): ResumePoint {
  return { through: String(committed), seen: 0, lsn: lastLsn };
}

/** The same moment, for a stream that the token cannot resume, such as one with other stages. */
export function resumePointWithoutToken({ token: _, ...point }: ResumePoint): ResumePoint {
  return { ...point, seen: 0 };
}

export function lsnOf({ through, lsn }: ResumePoint): number {
  return lsnAt(BigInt(through), lsn);
}
