export type { Lease, LeaseState } from "./lease.ts";
export type { MemberOptions } from "./member.ts";
export { amendCheckpoint, Member } from "./member.ts";
export type { Reading, Register } from "./register.ts";
export { readLease } from "./register.ts";
