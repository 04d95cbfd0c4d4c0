import type { Problem } from "@kova-feed/protocol";
import type { LeaseEntry } from "./entry.ts";

/** A deliberate change looks like a mismatch, and nothing tells when the last old process is gone. So the warning ages. */
const SHOWN_FOR_MS = 24 * 3_600_000;

/** Holders of one lease share its checkpoint, so each moves it past what only another wanted. */
export function filterWarning(entry: LeaseEntry | undefined, nowMs: number): Problem | undefined {
  const changedAtMs = entry?.filter?.changedAtMs;
  if (changedAtMs === undefined || nowMs - changedAtMs > SHOWN_FOR_MS) return undefined;
  return {
    code: "FILTERS_DIFFER",
    reason: `At ${new Date(changedAtMs).toISOString()} a process took over that wants other changes than the one before it. What only one of them wants is skipped while the other works.`,
    fix: "Give all relays of a name the same include and exclude, and all members of a group the same when, snapshots and pipeline. If the change was meant, do nothing: this warning ends after a day.",
  };
}
