export { amendCheckpoint } from "./amend.ts";
export { filterWarning } from "./filter.ts";
export type { Lease } from "./lease.ts";
export { Member } from "./member.ts";
export type { Reading, Register } from "./register.ts";
export { readLease } from "./register.ts";
