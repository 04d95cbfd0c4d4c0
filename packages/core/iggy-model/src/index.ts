export { ClusterModel, NODES } from "./cluster.ts";
export type { MemoryBroker } from "./memory-broker.ts";
export { MEMORY_BYTES, startMemoryBroker } from "./memory-broker.ts";
export type { Streams } from "./model.ts";
export { IggyModel } from "./model.ts";
export { StandIn } from "./stand-in.ts";
export type { Dialect, StoredMessage, StoredTopic } from "./topics.ts";
export { DIALECTS, isRegister, Partition } from "./topics.ts";
