import { type Static, type TSchema, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";
import { FeedError } from "./errors.ts";
import { Count } from "./record.ts";

const Version = Type.Literal(1);
const Name = Type.Union([Type.String(), Type.Null()]);
/** A MongoDB cluster time as one decimal number: seconds * 2^32 + increment. */
const ClusterTime = Type.String({ pattern: "^\\d+$" });

export const ProblemSchema = Type.Object({ code: Type.String(), reason: Type.String(), fix: Type.String() });
export type Problem = Static<typeof ProblemSchema>;

/** What a holder says of itself with each renewal, for `status`. */
const ReportSchema = Type.Object({
  problem: Type.Optional(ProblemSchema),
  /** The holder cannot reach what it reads from. Another member, if it can, should ask for the lease. */
  cutOff: Type.Optional(Type.Boolean()),
  /** What needs attention but holds nothing up. */
  warnings: Type.Optional(Type.Array(ProblemSchema)),
  lagSeconds: Type.Optional(Type.Number()),
  queued: Type.Optional(Count),
  oplogLeftSeconds: Type.Optional(Type.Number()),
});
export type Report = Static<typeof ReportSchema>;

export const LeaseEntrySchema = Type.Object({
  v: Version,
  holder: Name,
  /** Set when the register gets its first entry, and kept. Another value means that it was wiped and begun anew. */
  born: Type.Optional(Type.String()),
  /** Rises with each taking of the lease. */
  epoch: Count,
  /** Rises with each write by the holder, and with no one else's. */
  beat: Count,
  leaseMs: Count,
  switchAfterMs: Type.Optional(Count),
  wantedBy: Name,
  /** A digest of what decides which changes the last worker wanted, and when two workers last differed in it. */
  filter: Type.Optional(Type.Object({ digest: Type.String(), changedAtMs: Type.Optional(Count) })),
  checkpoint: Type.Unknown(),
  report: Type.Optional(ReportSchema),
});
export type LeaseEntry = Static<typeof LeaseEntrySchema>;

/** One attempt to write a register in Iggy. It counts if it landed at `at`, after a message stamped `after`. */
export const RegisterEntrySchema = Type.Object({
  v: Version,
  at: Count,
  after: Count,
  nonce: Type.String(),
  value: Type.Unknown(),
});

/** A message's offset and Iggy's timestamp for it, in ms. Offsets alone are given out again after a loss. */
const MessageIdSchema = Type.Tuple([Count, Count]);
export type MessageId = Static<typeof MessageIdSchema>;

const LogPlaceSchema = Type.Object({
  next: Count,
  /** The timestamp of the message at `next - 1`, or 0 when none has been read. */
  stamp: Count,
  /** Where `stamp` is 0: the timestamp of the message at `next`, if there was one. */
  nextStamp: Type.Optional(Count),
  marks: Type.Array(Type.Tuple([Type.String(), Count, Count, Count])),
});
export type LogPlace = Static<typeof LogPlaceSchema>;

const PartitionCursorSchema = Type.Object({
  records: LogPlaceSchema,
  notices: LogPlaceSchema,
  /** Set while `records` is held back at an unfinished set of parts: the last message dealt with. */
  passed: Type.Optional(MessageIdSchema),
  /** The offset of the last record that had no header. */
  headerlessAt: Type.Optional(Count),
});
export type PartitionCursor = Static<typeof PartitionCursorSchema>;

export const FeedCursorSchema = Type.Object({ v: Version, partitions: Type.Array(PartitionCursorSchema) });

const progress = {
  /** Runs of changes finished beyond the checkpoint, each after its first id and through its second. */
  finished: Type.Array(Type.Tuple([MessageIdSchema, MessageIdSchema])),
  /** Failed calls so far, for the changes being retried. */
  failures: Type.Array(Type.Tuple([MessageIdSchema, Count])),
};
export type SavedProgress = { [Key in keyof typeof progress]: Static<(typeof progress)[Key]> };

const CrashesSchema = Type.Object({
  /** Members in a row that died soon after taking the lease. */
  count: Count,
  /** The change whose handler runs at present, with no other beside it. */
  running: Type.Optional(MessageIdSchema),
  /** How many members have died while each of these changes ran alone. */
  deaths: Type.Array(Type.Tuple([MessageIdSchema, Count])),
});
export type Crashes = Static<typeof CrashesSchema>;

/** The store was wiped, and no handler has been told yet. */
const owesGap = Type.Optional(Type.Boolean());

export const GroupCheckpointSchema = Type.Object({
  v: Version,
  cursor: PartitionCursorSchema,
  ...progress,
  owesGap,
  crashes: Type.Optional(CrashesSchema),
  /**
   * Dead letters before `from` have been redriven; those from there up to `until` are to be. `stamp` is the timestamp
   * of the last of them: a later letter is neither, whatever offset a purge has given it.
   */
  redrive: Type.Object({ from: Count, until: Count, stamp: Type.Optional(Count) }),
  /** When the last dead letter was stored, by its member's clock. */
  lastLetterAtMs: Type.Optional(Count),
});
export type GroupCheckpoint = Static<typeof GroupCheckpointSchema>;

const StreamPlaceSchema = Type.Object({
  /** Every event up to and including this time lies before the place. */
  through: ClusterTime,
  token: Type.Optional(Type.String()),
  /** How many events of the time `through` precede the token. */
  seen: Count,
  lsn: Count,
  /** An oplog entry at or before the place. Another history can have an entry of the same time, but not this one. */
  entry: Type.Optional(Type.Object({ time: ClusterTime, wallMs: Count })),
});
export type StreamPlace = Static<typeof StreamPlaceSchema>;

export const BackfillRequestSchema = Type.Object({
  v: Version,
  id: Type.String(),
  ns: Type.String(),
  rate: Type.Optional(Type.Number()),
  /** The fields that whoever asked expects the relay to remove. */
  redact: Type.Optional(Type.Array(Type.String())),
});
export type BackfillRequest = Static<typeof BackfillRequestSchema>;

const BackfillProgressSchema = Type.Object({
  id: Type.String(),
  ns: Type.String(),
  state: Type.Union([Type.Literal("running"), Type.Literal("done"), Type.Literal("failed")]),
  published: Count,
  estimated: Count,
  /** The last `_id` published, as the BSON document `{_id}` in base64. */
  lastId: Type.Optional(Type.String()),
  /** A message that the topic held after the first chunk. */
  witness: Type.Optional(Type.Object({ partition: Count, message: MessageIdSchema })),
  problem: Type.Optional(ProblemSchema),
});
export type BackfillProgress = Static<typeof BackfillProgressSchema>;

/** What a publisher knows a partition to hold: the message `last`, if it has seen one, and `sent` more after it. */
const PartitionEndSchema = Type.Object({ last: Type.Optional(MessageIdSchema), sent: Count });
export type PartitionEnd = Static<typeof PartitionEndSchema>;

export const PublishedEndsSchema = Type.Object({
  v: Version,
  records: Type.Array(PartitionEndSchema),
  notices: Type.Array(PartitionEndSchema),
});
export type PublishedEnds = Static<typeof PublishedEndsSchema>;

/** Documents that were published without an image. Each id is the BSON document `{_id}` in base64. */
const OwedSnapshotsSchema = Type.Object({
  ns: Type.String(),
  /** Absent when they were too many to list: the whole collection is then owed, from after `lastId`. */
  ids: Type.Optional(Type.Array(Type.String())),
  lastId: Type.Optional(Type.String()),
});
export type OwedSnapshots = Static<typeof OwedSnapshotsSchema>;

export const RelayCheckpointSchema = Type.Object({
  v: Version,
  place: StreamPlaceSchema,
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
  ends: Type.Optional(PublishedEndsSchema),
  owedSnapshots: Type.Optional(Type.Array(OwedSnapshotsSchema)),
});
export type RelayCheckpoint = Static<typeof RelayCheckpointSchema>;

export const WatchCheckpointSchema = Type.Object({
  v: Version,
  place: StreamPlaceSchema,
  filter: Type.String(),
  partitions: Count,
  ...progress,
  owesGap,
  crashes: Type.Optional(CrashesSchema),
});
export type WatchCheckpoint = Static<typeof WatchCheckpointSchema>;

export const DeadLetterSchema = Type.Object({
  v: Version,
  /** The message in the topic. Two letters with the same one are the same letter. */
  message: MessageIdSchema,
  reason: Type.String(),
  error: Type.String(),
  attempts: Count,
  failedAtMs: Count,
  committedAtMs: Count,
  /** From the message's second header. */
  shardKey: Type.Optional(Type.String()),
  /** The record's JSON text, exactly; or, for a message that is no record, its bytes in base64. */
  payload: Type.String(),
  encoding: Type.Union([Type.Literal("json"), Type.Literal("base64")]),
});
export type StoredDeadLetter = Static<typeof DeadLetterSchema>;

/** Checks a stored value, so that one from a later version is refused and never misread. */
export function readStored<Schema extends TSchema>(schema: Schema, value: unknown, what: string): Static<Schema> {
  if (Value.Check(schema, value)) return value;
  const version = (value as { v?: unknown } | null | undefined)?.v;
  throw typeof version === "number" && version > 1
    ? new FeedError("UNKNOWN_FORMAT", `The ${what} has format version ${version}.`, "Upgrade kova-feed to read it.")
    : new FeedError("UNKNOWN_FORMAT", `The ${what} is damaged.`, "Check what else writes where it is stored.");
}
