export type { GroupCheckpoint } from "./checkpoint.ts";
export {
  checkpointAfterSeek,
  firstCheckpoint,
  groupCursorAt,
  partitionsChanged,
  readCheckpoint,
} from "./checkpoint.ts";
export type { StoredDeadLetter } from "./dead-letters.ts";
export { countDeadLetters, fitRedrive, readDeadLetters } from "./dead-letters.ts";
export type { RecordText } from "./letter-contents.ts";
export type { LoadStatus } from "./load-status.ts";
export { followLoad, loadStatus, withdrawLoads } from "./load-status.ts";
export { LogSource } from "./log-source.ts";
