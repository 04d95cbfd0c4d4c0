export { isNotice, isRecord } from "./checks.ts";
export type {
  ColumnType,
  CopyConfig,
  FeedConfig,
  FeedSection,
  RelayConfig,
  WebhookConfig,
  WebhookSection,
} from "./config-schema.ts";
export { FeedConfigSchema, MIN_SIGNING_SECRET_LENGTH } from "./config-schema.ts";
export type { ErrorCode, Problem } from "./errors.ts";
export { FeedError, isFeedError } from "./errors.ts";
export type { Logger } from "./logger.ts";
export { isNamespacePattern } from "./namespace.ts";
export type { Notice, NoticeKind, PlacedNotice } from "./notice.ts";
export { NoticeSchema } from "./notice.ts";
export type { Header, Position } from "./position.ts";
export { comparePositions, HEADER_KEY, parseHeader } from "./position.ts";
export type { FeedRecord, Json, JsonObject, Op, Part, TransactionInfo } from "./record.ts";
export { idempotencyKeyInShard, idempotencyKeyOf, RecordSchema } from "./record.ts";
