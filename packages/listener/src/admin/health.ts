import type { Reading } from "@kova-feed/lease";
import type { Problem } from "@kova-feed/protocol";
import type { LeaseEntry } from "@kova-feed/protocol/internal";

export interface Health {
  state: "running" | "stuck" | "down";
  healthy: boolean;
  problem?: Problem | undefined;
}

/** Covers a handover, and a small difference between Iggy's clock and ours. */
const GRACE_MS = 2_000;

/** The lease's holder, if it is still renewing. */
export function liveHolder({ value, writtenAtMs = 0 }: Reading<LeaseEntry>, nowMs: number): string | undefined {
  return value?.holder && nowMs - writtenAtMs < value.leaseMs + GRACE_MS ? value.holder : undefined;
}

/** Healthy means able to make progress: an idle holder is healthy, and one that reports a problem is not. */
export function healthOf(reading: Reading<LeaseEntry>, nowMs: number, absent: Problem): Health {
  const problem = reading.value?.report?.problem;
  const handingOver =
    reading.value?.holder === null && reading.value.wantedBy && nowMs - (reading.writtenAtMs ?? 0) < GRACE_MS;
  if (!liveHolder(reading, nowMs) && !handingOver) return { state: "down", healthy: false, problem: problem ?? absent };
  return problem ? { state: "stuck", healthy: false, problem } : { state: "running", healthy: true };
}
