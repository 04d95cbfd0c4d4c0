export { readConfig } from "@kova-feed/config";
export { annotate } from "./annotate.ts";
export { inMongo } from "./in-mongo.ts";
export type { Relay, RelayOptions, RelayStatus } from "./relay/relay.ts";
export { startRelay } from "./relay/relay.ts";
