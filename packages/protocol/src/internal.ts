// For the other Kova Feed packages. Nothing here is promised to stay.
export { isObject, parseJson, refuseUnknownKeys } from "./checks.ts";
export type { Credentials, Settings } from "./config.ts";
export { checkConfig, settingsOf, withEnvironment } from "./config.ts";
export { messageOf } from "./errors.ts";
export type { Finding, Verdict } from "./finding.ts";
export { finding } from "./finding.ts";
export { handleOf } from "./handle.ts";
export { printable, stderrLogger } from "./logger.ts";
export { formatMeta, META_HEADER_KEY, parseMeta } from "./meta.ts";
export { isNamespacePattern, matchesNamespace, splitNamespace } from "./namespace.ts";
export { cutIntoParts, MAX_JOINED_BYTES, PartSet } from "./parts.ts";
export { formatHeader, sourcePrefix } from "./position.ts";
export { digestOf, idempotencyKeyInShard, keyOf } from "./record.ts";
export type {
  BackfillProgress,
  BackfillRequest,
  Crashes,
  GroupCheckpoint,
  LeaseEntry,
  LogPlace,
  MessageId,
  OwedSnapshots,
  PartitionCursor,
  PartitionEnd,
  PublishedEnds,
  RelayCheckpoint,
  Report,
  SavedProgress,
  StoredDeadLetter,
  StreamPlace,
  WatchCheckpoint,
} from "./stored.ts";
export {
  BackfillRequestSchema,
  DeadLetterSchema,
  FeedCursorSchema,
  GroupCheckpointSchema,
  LeaseEntrySchema,
  ProblemSchema,
  PublishedEndsSchema,
  RegisterEntrySchema,
  RelayCheckpointSchema,
  readStored,
  WatchCheckpointSchema,
} from "./stored.ts";
export { Bell, backoffMs, Scope, settlesWithin, sleep, unlessAborted } from "./timing.ts";
export { problemOf, Trouble } from "./trouble.ts";
