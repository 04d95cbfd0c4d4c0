import type { Document } from "mongodb";
import { timestampOf } from "./cluster-time.ts";
import type { ResumePoint } from "./resume-point.ts";

export interface StreamTarget {
  /** Without it, the whole deployment. */
  db?: string | undefined;
  collection?: string | undefined;
  stages: Document[];
  fullDocument?: "whenAvailable" | "updateLookup";
}

/** A router's stream that was opened with `startAfter` fails when a shard is added. */
export type StreamStart = Pick<ResumePoint, "through" | "token"> & { viaRouter?: boolean };

/** The command that opens a change stream. */
export function aggregateFrom(start: StreamStart, target: StreamTarget, batchSize: number, splits = true): Document {
  const { db, collection, stages, fullDocument = "whenAvailable" } = target;
  const $changeStream = {
    ...(db === undefined && { allChangesForCluster: true }),
    ...(start.token
      ? { [start.viaRouter ? "resumeAfter" : "startAfter"]: { _data: start.token } }
      : { startAtOperationTime: timestampOf(BigInt(start.through) + 1n) }),
    fullDocument,
    fullDocumentBeforeChange: "whenAvailable",
    showExpandedEvents: true,
  };
  const pipeline = [{ $changeStream }, ...stages, ...(splits ? [{ $changeStreamSplitLargeEvent: {} }] : [])];
  return { aggregate: collection ?? 1, pipeline, cursor: { batchSize } };
}
