// For the other Kova Feed packages. Nothing here is promised to stay.
export { lsnAt } from "./cluster-time.ts";
export { listCollections } from "./collections.ts";
export { run } from "./command.ts";
export { exactValue } from "./exact-value.ts";
export { hello } from "./hello.ts";
export { examineMongo } from "./relay/examine.ts";
export { requestBackfill } from "./relay/request-backfill.ts";
export type { ChangeEvent } from "./stream/event.ts";
export { readEvent, shardKeyOf } from "./stream/event.ts";
export { checkHistory, placeForNewFilter, placeNow } from "./stream/history.ts";
export type { StreamTarget } from "./stream/stream.ts";
export { ChangeStream, tryStream } from "./stream/stream.ts";
export type { Unit } from "./stream/transaction.ts";
export { isWrite, noticeOf, RawEncoder } from "./stream/translation.ts";
