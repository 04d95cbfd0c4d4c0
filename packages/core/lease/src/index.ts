export { amendCheckpoint, seedCheckpoint } from "./amend.ts";
export type { LeaseEntry, Report, WorkProgress } from "./entry.ts";
export { LeaseEntrySchema, WorkProgressSchema } from "./entry.ts";
export { filterWarning } from "./filter.ts";
export { Lease } from "./lease.ts";
export type { LeaseManagerOptions } from "./lease-manager.ts";
export { LeaseManager } from "./lease-manager.ts";
export type { Reading, Register } from "./register.ts";
export { GRACE_MS, isRenewed, readLease } from "./register.ts";
