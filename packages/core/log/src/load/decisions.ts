/**
 * Decides how loads move: which may read, what a chunk or a notice does to one, and what its readers are told. No I/O.
 *
 * One pass reads a collection at a time, for all the loads that are `reading` it. They therefore have the same `lastId`.
 */

import type { Notice, Problem } from "@kova-feed/protocol";
import { type LoadRequest, loadFailure, WITHDRAWN } from "../load-requests.ts";
import { includes, type Plan, type Publisher } from "./plan.ts";
import type { Chunk } from "./source.ts";
import type { Load } from "./stored.ts";

/** Names the pass that serves it. A load with a form shares none. */
export function passOf({ id, ns, form }: Load): string {
  return form ? `${id}\0${ns}` : ns;
}

export function readersOf(loads: readonly Load[], pass: string): Load[] {
  return loads.filter((load) => load.phase === "reading" && passOf(load) === pass);
}

/** Documents a second. A shared pass is as fast as the fastest of its loads. */
export function rateOf(loads: readonly Load[]): number {
  return Math.max(0, ...loads.map(({ rate = Infinity }) => rate));
}

/** Begins a pass for the loads that wait for a collection. A slower pass gives way: its loads begin anew with them. */
export function withPassesBegun(loads: readonly Load[]): Load[] {
  return loads.map((load) => {
    if (load.phase === "over") return load;
    const pass = passOf(load);
    const waiting = loads.filter((each) => each.phase === "waiting" && passOf(each) === pass);
    const begins = rateOf(waiting) > rateOf(readersOf(loads, pass));
    return begins ? { ...load, phase: "reading", lastId: undefined, published: 0 } : load;
  });
}

export function afterChunk(load: Load, { count, lastId }: Chunk, plan: Plan): Load {
  const further = { ...load, lastId, published: load.published + count, chunks: load.chunks + 1, ended: undefined };
  if (lastId !== undefined) return further;
  const next = plan.after(load.ns);
  if (!next) return { ...further, phase: "over" };
  return { ...further, ...next, phase: "waiting", published: 0, ended: { ns: load.ns, count: further.published } };
}

export function failed(load: Load, problem: Problem | undefined): Load {
  return problem && load.phase !== "over" ? { ...load, phase: "over", problem } : load;
}

/** A request that has been closed fails by itself, and the load goes on for the others. A lost request closes nothing. */
export function afterLookAt(load: Load, queue: readonly LoadRequest[]): Load[] {
  const own = queue.filter(({ id }) => load.requests.some((each) => each.id === id));
  if (load.phase === "over" || own.length === 0) return [load];
  const closed = own.filter(({ done }) => done);
  const leaving = closed.map(({ id, name, problem = WITHDRAWN }) =>
    failed({ ...load, requests: [{ id, name }] }, problem),
  );
  const requests = load.requests.filter(({ id }) => !closed.some((each) => each.id === id));
  return requests.length > 0 ? [{ ...load, requests, rate: own[0]?.rate }, ...leaving] : leaving;
}

/** How much of a collection the load has published. */
export function shareOf(publisher: Publisher, load: Load, ns: string): "all" | "part" | "none" | "not its own" {
  if (!includes(publisher, load.patterns, ns)) return "not its own";
  if (ns === load.ns) return load.phase === "reading" ? "part" : "none";
  return ns < load.ns ? "all" : "none";
}

/** Why the load cannot go on after a gap, a drop or a rename, if it cannot. */
export function failureAt(publisher: Publisher, load: Load, { kind, ns = "", to = "" }: Notice): Problem | undefined {
  const failure = loadFailure(`A ${kind} came during the backfill of ${load.ns}.`);
  // A group hears of the gap itself, and needs the rest of its first load all the more.
  if (kind === "gap") return load.kind === "first" ? undefined : failure;
  if (load.kind === "backfill") return ns === load.ns || to === load.ns ? failure : undefined;
  if (kind !== "rename") return undefined;
  const shares = [shareOf(publisher, load, ns), shareOf(publisher, load, to)];
  // Documents would be left out or published twice.
  const crosses = shares.includes("part") || (shares.includes("all") && shares.includes("none"));
  return crosses ? loadFailure(`${ns} was renamed to ${to} while ${load.ns} was being loaded.`) : undefined;
}

/** What its readers must be told. Without `before`, it is all that they may have missed in a crash. */
export function noticesBetween(before: Load | undefined, load: Load, lsn: number): Notice[] {
  const { phase, ns, ended, lastId, published, problem } = load;
  if (before?.phase === phase && before.ns === ns) return [];
  if (problem) return [{ kind: "backfill_end", ns, lsn, reason: "failed", message: problem.reason }];
  if (phase === "over") return [{ kind: "backfill_end", ns, lsn, count: published }];
  const notices: Notice[] = ended && before?.ns !== ns ? [{ kind: "backfill_end", ...ended, lsn }] : [];
  if (phase === "waiting") return notices;
  if (lastId === undefined) return [...notices, { kind: "backfill_start", ns, lsn }];
  return load.kind === "backfill" ? notices : [...notices, { kind: "backfill_resume", ns, lsn }];
}
