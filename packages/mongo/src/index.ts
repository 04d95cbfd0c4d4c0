export { readConfig } from "@kova-feed/config";
export type { Relay, RelayOptions, RelayStatus } from "./relay/relay.ts";
export { startRelay } from "./relay/relay.ts";
