export type { AsJson, Change, Condition, Context, PlacedNotice } from "@kova-feed/listener";
export { FeedError, isFeedError, UnrecoverableError } from "@kova-feed/listener";
export type { DeadLetter, RawEvents } from "./events.ts";
export type { RedisClient } from "./redis.ts";
export type { Watcher, WatchOptions } from "./watch.ts";
export { watch } from "./watch.ts";
