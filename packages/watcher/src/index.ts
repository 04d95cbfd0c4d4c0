export type { AsJson, Change, Condition, Context, Target } from "@kova-feed/delivery";
export { bsonDecoder, UnrecoverableError } from "@kova-feed/delivery";
export type { PlacedNotice } from "@kova-feed/protocol";
export { FeedError, isFeedError } from "@kova-feed/protocol";
export type { DeadLetter, RawEvents } from "./events.ts";
export type { RedisClient } from "./redis-connection.ts";
export type { Watcher, WatchOptions } from "./watch.ts";
export { watch } from "./watch.ts";
