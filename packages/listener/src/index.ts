export { readConfig } from "@kova-feed/config";
export type {
  AsJson,
  Change,
  CheckpointWrite,
  Condition,
  Context,
  Listener,
  ListenerStatus,
  StoredCheckpoint,
  Target,
} from "@kova-feed/delivery";
export { UnrecoverableError } from "@kova-feed/delivery";
export type { FeedConfig, Logger, PlacedNotice } from "@kova-feed/protocol";
export { FeedError, isFeedError } from "@kova-feed/protocol";
export { listen } from "./listen.ts";
export type { ListenOptions } from "./options.ts";
