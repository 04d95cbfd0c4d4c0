export type { GroupCheckpoint } from "./checkpoint.ts";
export { checkpointAt, partitionsChanged, readCheckpoint } from "./checkpoint.ts";
export type { StoredDeadLetter } from "./dead-letters.ts";
export { countDeadLetters, fitRedrive, readDeadLetters } from "./dead-letters.ts";
export type { RecordText } from "./log-source.ts";
export { LogSource } from "./log-source.ts";
