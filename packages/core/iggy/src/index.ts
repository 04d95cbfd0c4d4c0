export type { Message, Outgoing, PartitionInfo, PollOptions, SendOptions } from "./broker.ts";
export { parseAddress } from "./connect.ts";
export { wireBytes } from "./http-wire.ts";
export { ABSENCE_CONFIRMED_AFTER_MS } from "./presence.ts";
export { readConfig } from "./read-config.ts";
export { checkGroupName, Store } from "./store.ts";
export type { Log, Topic } from "./topic.ts";
