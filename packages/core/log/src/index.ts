export type {
  Broker,
  CallOptions,
  Message,
  NodeInfo,
  Outgoing,
  PartitionInfo,
  PollFrom,
  PollOptions,
  SendOptions,
  ServerInfo,
  TopicInfo,
  TopicSpec,
} from "./broker.ts";
export { DEFAULT_TIMEOUT_MS, maxReplyBytes, requireCurrent, wireBytes } from "./broker.ts";
export type { HookTerm, HookTerms } from "./hook-terms.ts";
export { changeHookTerms, closeWithGap, readHookTerms, TERM_SILENT_AFTER_MS } from "./hook-terms.ts";
export { readAttachment } from "./load/attachments.ts";
export type { CopyNotice, Digest, Listing, LoadForm } from "./load/forms.ts";
export { isCopyNotice, ListingSchema, unpackDigests } from "./load/forms.ts";
export { claimHookLoads, readHookLoads, saveHookLoads } from "./load/hook-loads.ts";
export { Loader } from "./load/loader.ts";
export type { Chunk as LoadChunk, LoadSource, Scan, ScanOptions } from "./load/source.ts";
export type { BackfillProgress, Load } from "./load/stored.ts";
export {
  adoptBackfillRequest,
  BackfillRequestSchema,
  backfillIn,
  loadsIn,
  STORED_LOADS,
  storedLoads,
} from "./load/stored.ts";
export * from "./load-requests.ts";
export type { Log } from "./log.ts";
export type { LoadMark, Meta } from "./meta.ts";
export { formatMeta, META_HEADER_KEY, parseMeta } from "./meta.ts";
export { cutIntoParts, PartSet } from "./parts.ts";
export { ABSENCE_CONFIRMED_AFTER_MS } from "./presence.ts";
export type { From, LogCursor, PartitionCursor, PartitionLogs } from "./read/cursor.ts";
export { cursorAt, liveCursor, logsOf, parseFrom, storedCursor } from "./read/cursor.ts";
export type { FeedItem, LogItem, RecordItem, StrayItem } from "./read/feed-item.ts";
export { isForSnapshots } from "./read/feed-item.ts";
export { HighWaterMarks, isRelay } from "./read/high-water-marks.ts";
export type { Page, ReadOffset } from "./read/log-walker.ts";
export { LogWalker, offsetAfter } from "./read/log-walker.ts";
export { messagesBefore } from "./read/look-back.ts";
export { PartJoiner } from "./read/part-joiner.ts";
export { idlePauseMs, oneLine, PartitionReader } from "./read/reader.ts";
export { WINDOW_OFFSETS } from "./read/recent-identities.ts";
export type { StoredLogCursor, StoredPartitionCursor } from "./read/stored-cursor.ts";
export { FeedCursorSchema, StoredPartitionCursorSchema } from "./read/stored-cursor.ts";
export { RULES_APPLY_WITHIN_MS, RuleKeeper } from "./redaction/rule-keeper.ts";
export { copyStoredRules, readStoredRules, removeStoredRule } from "./redaction/stored-rules.ts";
export { RegisterEntrySchema } from "./register.ts";
export type { Deployment, RelaySettings, RelayState } from "./relay-state.ts";
export {
  DeploymentSchema,
  isThroughRouter,
  latestSettings,
  publishesAny,
  publishSameCollection,
  publishSameWrites,
  RELAY_STATE,
  RelaySettingsSchema,
  readsShard,
  relayCheckpointReader,
  relaySettingsOf,
  relayStateIn,
  stoppedCleanlyIn,
  takeStartNumber,
} from "./relay-state.ts";
export type { OpenStore } from "./store.ts";
export { Store } from "./store.ts";
export { Topic } from "./topic.ts";
export type { TopicCursor } from "./transactions/assembler.ts";
export { LARGE_TRANSACTION } from "./transactions/packed-record.ts";
export { CutsSchema, topicCursorAt } from "./transactions/topic-cursor.ts";
export { liveTopicCursor, storedTopicCursor, TransactionReader } from "./transactions/transaction-reader.ts";
export { updateRegister } from "./update-register.ts";
export {
  EVERY_HOOK,
  FIRST_SNAPSHOT_MINOR,
  formatHeader,
  headerPrefix,
  isOfOrigin,
  newHookOrigin,
  relayOrigin,
} from "./write/header.ts";
export type { Backlog } from "./write/outbox.ts";
export { Outbox } from "./write/outbox.ts";
export type { PublishedEnds } from "./write/published-ends.ts";
export { PublishedEndsSchema } from "./write/published-ends.ts";
export { batchFrom, Queue } from "./write/queue.ts";
export type { QueuedMessage, QueuedRecord } from "./write/queued-message.ts";
export { queuedNotice, standaloneNotice } from "./write/queued-message.ts";
export type { SenderOptions } from "./write/sender.ts";
export { Sender } from "./write/sender.ts";
