export type { Message, Outgoing, PollOptions } from "./broker.ts";
export { parseAddress } from "./connect.ts";
export { wireBytes } from "./http-wire.ts";
export { readConfig } from "./read-config.ts";
export { checkGroupName, Store } from "./store.ts";
export type { Log, Topic } from "./topic.ts";
