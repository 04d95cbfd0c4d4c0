import { readStored } from "@kova-feed/runtime";
import { type LeaseEntry, LeaseEntrySchema } from "./entry.ts";

export interface Reading<Value = unknown> {
  /** Opaque: names this state of the register to `write`. */
  version: string;
  /** Undefined while the register is empty. */
  value: Value | undefined;
  /** When the store took the value, by its own clock. For display: leases never depend on it. */
  writtenAtMs?: number;
}

/** A compare-and-set cell. Every call ends within a bounded time. */
export interface Register {
  /** `amongMany`: its siblings are being read at the same moment, so one request may show that none has changed. */
  read(options?: { amongMany?: boolean }): Promise<Reading>;
  /** Whether it seems to be as last read or written. Siblings that ask at the same moment share one request. */
  seemsUnchanged?(): Promise<boolean>;
  /** Resolves to the new version, or to undefined if `version` is stale. A rejected write may still have landed. */
  write(version: string, value: unknown): Promise<string | undefined>;
}

export async function readLease(register: Register, amongMany = false): Promise<Reading<LeaseEntry>> {
  const { value, ...reading } = await register.read({ amongMany });
  return { ...reading, value: value === undefined ? undefined : readStored(LeaseEntrySchema, value, "lease") };
}

/** Beyond a lease: a handover, and a small difference between the store's clock and ours. */
export const GRACE_MS = 2_000;

/** Whether someone has written it within its lease time. */
export function isRenewed({ value, writtenAtMs = 0 }: Reading<LeaseEntry>, nowMs: number): boolean {
  return value !== undefined && nowMs - writtenAtMs < value.leaseMs + GRACE_MS;
}
