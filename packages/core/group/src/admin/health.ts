import type { LeaseEntry } from "@kova-feed/lease";
import { conditionsDiffer, GRACE_MS, isRenewed, type Reading } from "@kova-feed/lease";
import { isFeedError, type Problem } from "@kova-feed/protocol";
import { problemOf } from "@kova-feed/runtime";

export interface Health {
  state: "running" | "stuck" | "down" | "paused";
  healthy: boolean;
  problem?: Problem | undefined;
}

/** What needs attention but holds nothing up. */
export function warningsOf({ value }: Reading<LeaseEntry>): Problem[] {
  return value?.report?.warnings ?? [];
}

/** The answer where Iggy no longer serves all of these topics. Undefined if it does. */
export async function damageIn(...topics: { requireReadable(): Promise<unknown> }[]): Promise<Health | undefined> {
  try {
    await Promise.all(topics.map((topic) => topic.requireReadable()));
    return undefined;
  } catch (error) {
    if (!isFeedError(error, "DAMAGED")) throw error;
    return { state: "stuck", healthy: false, problem: problemOf(error) };
  }
}

/** The lease's holder, if it is still renewing. */
export function liveHolder(reading: Reading<LeaseEntry>, nowMs: number): string | undefined {
  return (isRenewed(reading, nowMs) && reading.value?.holder) || undefined;
}

/** Healthy means able to make progress: an idle holder is healthy, and one that reports a problem is not. */
export function healthOf(reading: Reading<LeaseEntry>, nowMs: number, absent: Problem): Health {
  const problem = reading.value?.report?.problem;
  const handingOver =
    reading.value?.holder === null && reading.value.wantedBy && nowMs - (reading.writtenAtMs ?? 0) < GRACE_MS;
  if (!liveHolder(reading, nowMs) && !handingOver) return { state: "down", healthy: false, problem: problem ?? absent };
  const rival = reading.value?.rival;
  const trouble = problem ?? (rival && conditionsDiffer(rival.member));
  if (!trouble) return { state: "running", healthy: true };
  // A copy that is loading is not right yet, but nothing holds it up.
  return { state: trouble.code === "LOADING" ? "running" : "stuck", healthy: false, problem: trouble };
}
