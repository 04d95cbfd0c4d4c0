import type { Locate, Mode } from "@kova-feed/delivery";
import { ModeSchema, SavedStateSchema } from "@kova-feed/delivery";
import {
  CutsSchema,
  cursorAt,
  type From,
  logsOf,
  type Store,
  StoredPartitionCursorSchema,
  topicCursorAt,
} from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { Count, readStored, VersionUpTo2 } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";

/** How far a group's first load has been read. It has not begun while there is no `origin`. */
const LoadStateSchema = Type.Object({
  id: Type.String(),
  /** Its name in records' headers, if not `id`. */
  mark: Type.Optional(Type.String()),
  origin: Type.Optional(Type.String()),
  /** What to ask for, if a seek began it. */
  patterns: Type.Optional(Type.Array(Type.String())),
  attempt: Count,
  chunks: Count,
});
export type LoadState = Static<typeof LoadStateSchema>;

const StoredGroupCursorSchema = Type.Object({
  cursor: StoredPartitionCursorSchema,
  /** With `wholeTransactions`: the cursors of the partitions after the first. */
  others: Type.Optional(Type.Array(StoredPartitionCursorSchema)),
  cuts: Type.Optional(CutsSchema),
  /** Absent once the first load is over. */
  load: Type.Optional(LoadStateSchema),
  /** Only in `first`: the group did not begin here, but came from another topic. */
  isMoved: Type.Optional(Type.Boolean()),
  /** Only in `first`, for a group that was to begin before now: tells its rows in a target from an earlier group's. */
  startId: Type.Optional(Type.String()),
});
export type StoredGroupCursor = Static<typeof StoredGroupCursorSchema>;

export const GroupCheckpointSchema = Type.Object({
  /** 3 once it has `letters`, which an earlier program would drop. */
  v: Type.Union([VersionUpTo2, Type.Literal(3)]),
  mode: Type.Optional(ModeSchema),
  ...StoredGroupCursorSchema.properties,
  ...SavedStateSchema.properties,
  /**
   * Dead letters with tickets before `from` have been redriven, and those from there up to `until` are to be. Without
   * `letters` these are offsets in the shared topic, and `stamp` is the timestamp of the last of them.
   */
  redrive: Type.Object({ from: Count, until: Count, stamp: Type.Optional(Count) }),
  letters: Type.Optional(
    Type.Object({
      /** Names the topic that holds them. */
      generation: Type.String(),
      /** Letters with a number below `below` are all gone, and none from `highest` on has been redriven. */
      below: Count,
      highest: Count,
      /** Some letters with a ticket before this were redriven, and are no longer stored. */
      freed: Count,
    }),
  ),
  /** When the last dead letter was stored, by its member's clock. */
  lastLetterAtMs: Type.Optional(Count),
  /** Why nothing is to be delivered. It is empty if a person paused the group. */
  paused: Type.Optional(Type.String()),
  /** Its last member takes no snapshot records but those of a first load, so they are no lag. */
  skipsSnapshots: Type.Optional(Type.Boolean()),
  // The rest is for `exactlyOnce`.
  /** Where the group began, for a target that has no row. */
  first: Type.Optional(StoredGroupCursorSchema),
  /** The number of the last seek. One that is higher in the lease than in the target has yet to be applied. */
  seek: Type.Optional(Type.Object({ number: Count, pending: Type.Boolean() })),
  /** The number from which dead letters may be of changes beyond the cursor. */
  lettersFrom: Type.Optional(Count),
});
export type GroupCheckpoint = Static<typeof GroupCheckpointSchema>;

/** The `mode.owner` of a copy's group. */
export const COPY_OWNER = "kova-feed copy";

export function firstCheckpoint(cursor: StoredGroupCursor, mode: Mode | undefined, startId?: string): GroupCheckpoint {
  const first = mode?.exactlyOnce ? { ...cursor, startId } : undefined;
  return { v: 2, mode, ...cursor, finished: [], failures: [], redrive: { from: 0, until: 0 }, first };
}

export type LetterFields = Pick<GroupCheckpoint, "redrive" | "letters" | "lastLetterAtMs" | "lettersFrom">;

export function withLetters(rest: Omit<GroupCheckpoint, "v" | "redrive">, fields: LetterFields): GroupCheckpoint {
  const { redrive, letters, lastLetterAtMs, lettersFrom } = fields;
  return { ...rest, v: letters ? 3 : 2, redrive, letters, lastLetterAtMs, lettersFrom };
}

/** The fields of a lease that knows of no letter. */
export const NO_LETTERS = { redrive: { from: 0, until: 0 }, letters: undefined, lastLetterAtMs: undefined };

/** It keeps the dead letters, and ends a first load that is under way. */
export function checkpointAfterSeek(known: GroupCheckpoint, cursor: StoredGroupCursor, nowMs: number): GroupCheckpoint {
  const { mode, redrive, letters, lastLetterAtMs, first, paused, skipsSnapshots } = known;
  // By the clock, so that it also passes the seeks of an earlier group of this name.
  const number = Math.max((known.seek?.number ?? 0) + 1, Math.floor(nowMs));
  const seek = first && { number, pending: true };
  const sought = { ...firstCheckpoint(cursor, mode), first, paused, skipsSnapshots, seek };
  return withLetters(sought, { redrive, letters, lastLetterAtMs });
}

/** For another topic. It is a seek, since a topic of the same name in a new Iggy has the same rows in a target. */
export function checkpointAfterMove(known: GroupCheckpoint, cursor: StoredGroupCursor, nowMs: number): GroupCheckpoint {
  const first = known.first && { ...cursor, isMoved: true };
  return checkpointAfterSeek({ ...known, first, ...NO_LETTERS }, cursor, nowMs);
}

interface Start {
  from: From;
  mode: Mode | undefined;
  partition: number;
  partitions: number;
  stopsAtGaps: boolean;
}

export async function groupCursorAt(store: Store, start: Start): Promise<StoredGroupCursor> {
  const { from, mode, partition, stopsAtGaps } = start;
  if (!mode?.wholeTransactions) return { cursor: await cursorAt(logsOf(store, partition), from, start) };
  const logs = Array.from({ length: start.partitions }, (_, each) => logsOf(store, each));
  const { partitions, cuts } = await topicCursorAt(logs, from, stopsAtGaps);
  const [cursor, ...others] = partitions as [StoredGroupCursor["cursor"]];
  return { cursor, others, cuts };
}

export function readCheckpoint(value: unknown): GroupCheckpoint {
  return readStored(GroupCheckpointSchema, value, "group's checkpoint", 3);
}

/** A later timestamp at an old offset is a new message in a log that lost its tail. */
export const locateInLog: Locate = ([offset, stamp], [[afterOffset], [lastOffset, lastStamp]]) =>
  offset > lastOffset || stamp > lastStamp ? "beyond" : offset > afterOffset ? "within" : "before";

/** A group has one lease for each partition that the topic had when it began. */
export function partitionsChanged(group: string): FeedError {
  const reason = `The topic's number of partitions has changed since the group "${group}" began.`;
  return new FeedError("BAD_CONFIG", reason, "Delete the group with `kova-feed groups delete`, and start it anew.");
}

export function pausedError(group: string, why: string): FeedError {
  const fix = `Go on with \`kova-feed groups resume ${JSON.stringify(group)}\`, before retention removes what waits.`;
  return new FeedError("PAUSED", `The group is paused. ${why}`.trim(), fix);
}
