/**
 * Decides what a copy writes, loads, stages and compares, from its state and one event. No I/O.
 *
 * A snapshot record is true at its own place in the feed, so a load runs among the live changes. Each table has a phase:
 *
 * - `following`: changes go to the table.
 * - `filling`: they still do, and a new table is loaded directly.
 * - `refreshing`: they still do, and what differs from the load is staged. It is for a new column or a newly hidden field.
 * - `mending`: the same, for the documents whose change lacked its image.
 * - `reloading`: after a gap, a drop or a rename. The table is frozen, and its changes are staged too.
 * - `reloaded`: still frozen, until the tables that froze with it are loaded too.
 * - `merging`: what is staged goes to the table, in as many transactions as the destination needs.
 * - `checking`, `comparing`: as `refreshing`, for `verify`. What differs is counted, and merged only for a repair.
 * - `retired`: the config no longer has it.
 */

import { concerns } from "@kova-feed/condition";
import type { CopyNotice, Digest, Listing } from "@kova-feed/log";
import type { Notice } from "@kova-feed/protocol";
import { decideSlice, prepareFor, type Slice } from "./batch.ts";
import type { Outcome, Step } from "./destination.ts";
import { type Context, Draft } from "./draft.ts";
import {
  beginLoads,
  beginMends,
  beginMerges,
  beginPass,
  endPass,
  failLoad,
  loadOf,
  reconcileHistories,
  takeDigests,
  takeMerged,
} from "./loads.ts";
import { isWildcard } from "./plan.ts";
import type { Arrival } from "./slices.ts";
import { activeTables, isListing, type Losses, loadReading, type Request, type State } from "./state.ts";
import { adopt, MOST_NEW_TABLES, takeDocuments, takeListing, takeMade, takeRename, takeUnmade } from "./tables.ts";
import { beginChecks, takeCount, takeDisagreement, takeRequest } from "./verdicts.ts";

export type Event =
  /** The state has been read. With `hasJumped`, the checkpoint is not where the last commit left it. */
  | { kind: "prepared"; hasJumped: boolean }
  /** Comes for all of a batch, before its first slice. */
  | { kind: "sighted"; arrivals: readonly Arrival[] }
  | ({ kind: "slice" } & Slice)
  /** `asOfMs` is until when the tables that it concerns were right, if that is known. */
  | { kind: "notice"; notice: Notice; asOfMs: number | undefined }
  /** With what was attached, unless Iggy has lost that. */
  | { kind: "copy notice"; notice: CopyNotice; listing?: Listing | undefined; digests?: Digest[] | undefined }
  /** Comes between batches. `request` is the one of `verify` that is open. `retries` has what was refused tried again. */
  | { kind: "pause"; request: Request | undefined; retries?: "tables" | "loads" | undefined }
  | { kind: "outcomes"; outcomes: readonly Outcome[] };

/** The state is the same object if nothing has changed. */
export function decide(state: State, event: Event, context: Context): { state: State; steps: Step[] } {
  const draft = new Draft(state, context);
  take(draft, event);
  const isPause = event.kind === "pause";
  if (isPause || draft.state.tables !== state.tables || draft.state.loads.length !== state.loads.length) {
    const merged = event.kind === "outcomes" ? event.outcomes.filter(({ kind }) => kind === "merged") : [];
    beginMerges(draft);
    // The destination must first say whether the tables are as the state has them.
    if (event.kind !== "prepared") reconcileHistories(draft, isPause);
    beginMends(draft, new Set(merged.map(({ ns }) => ns)));
    beginChecks(draft);
    beginLoads(draft);
  }
  return { state: draft.state, steps: draft.steps };
}

function take(draft: Draft, event: Event): void {
  if (event.kind === "prepared") takeStart(draft, event.hasJumped);
  else if (event.kind === "sighted") prepareFor(draft, event.arrivals);
  else if (event.kind === "slice") decideSlice(draft, event);
  else if (event.kind === "notice") takeNotice(draft, event.notice, event.asOfMs);
  else if (event.kind === "copy notice") takeCopyNotice(draft, event);
  else if (event.kind === "pause") takePause(draft, event);
  else for (const outcome of event.outcomes) takeOutcome(draft, outcome);
}

function takeStart(draft: Draft, hasJumped: boolean): void {
  const { feed } = draft.state;
  if (hasJumped || feed !== draft.context.plan.feed) {
    draft.setHead({ isReplaying: draft.state.tables.size > 0 });
    takeGap(draft, undefined);
  }
  adopt(draft);
  if (!draft.state.isListed && !isListing(draft.state)) draft.list();
  const collections = activeTables(draft.state).map(({ ns }) => ns);
  draft.steps.push({ do: "make", collections, mostNew: MOST_NEW_TABLES });
}

/** Any write may be missing, also the first to a new collection, and so may the notices of any load. */
function takeGap(draft: Draft, asOfMs: number | undefined): void {
  for (const { ns } of activeTables(draft.state)) draft.reload(ns, { asOfMs, isWithOthers: true });
  relistAfterGap(draft);
}

function relistAfterGap(draft: Draft): void {
  if (![...draft.context.plan.sections.keys()].some(isWildcard) && !isListing(draft.state)) return;
  draft.setHead({ isListed: false });
  draft.list();
}

function takeNotice(draft: Draft, notice: Notice, asOfMs: number | undefined): void {
  const { kind, reason, ns = "", to } = notice;
  const concerned = () => activeTables(draft.state).filter((table) => concerns(notice, [table.ns]));
  const load = loadOf(draft.state, notice);
  if (kind === "gap" && reason !== "unpublished") takeGap(draft, asOfMs);
  else if (kind === "gap") {
    for (const table of concerned()) draft.reload(table.ns);
    relistAfterGap(draft);
  } else if (kind === "drop" || kind === "rename") {
    for (const table of concerned()) takeReplacement(draft, table.ns, asOfMs);
    if (to) takeRename(draft, ns, to);
  } else if (load && kind === "backfill_start") beginPass(draft, load, notice);
  else if (load && kind === "backfill_end") endPass(draft, load, notice);
}

/** A pass that has yet to begin will do. Asking anew each time would starve a collection that is rebuilt often. */
function takeReplacement(draft: Draft, ns: string, asOfMs: number | undefined): void {
  const { work, interruptions = 0, verdict } = draft.table(ns);
  const isWaiting = work.phase === "reloading" && !work.isWithOthers && !loadReading(draft.state, ns);
  if (!isWaiting) draft.reload(ns, { asOfMs });
  else if (draft.state.request && !verdict) draft.setTable(ns, { interruptions: interruptions + 1 });
}

function takeCopyNotice(draft: Draft, { notice, listing, digests }: Event & { kind: "copy notice" }): void {
  const load = loadOf(draft.state, notice);
  if (!load) return;
  if (notice.step === "start") beginPass(draft, load, notice);
  else if (notice.step === "end") endPass(draft, load, notice);
  else if (digests) takeDigests(draft, load, notice, digests);
  else if (listing) {
    draft.setHead({ loads: draft.state.loads.filter((each) => each !== load) });
    takeListing(draft, listing);
  } else failLoad(draft, load.id, "Iggy no longer has part of it.");
}

function takePause(draft: Draft, { request, retries }: Event & { kind: "pause" }): void {
  const isNewRequest = request !== undefined && request.id !== draft.state.request?.id;
  adopt(draft);
  takeRequest(draft, request);
  if (retries === "loads" && !isListing(draft.state)) draft.list();
  const tables = activeTables(draft.state);
  const mayRetry = retries === "tables" || isNewRequest;
  const unmade = tables.filter(
    ({ isMade, obstacle }) => !isMade && (!obstacle || (mayRetry && obstacle.of === "destination")),
  );
  const collections = unmade.slice(0, MOST_NEW_TABLES).map(({ ns }) => ns);
  if (collections.length > 0) draft.steps.push({ do: "make", collections, mostNew: MOST_NEW_TABLES });
  const merging = tables.filter(({ work }) => work.phase === "merging").map(({ ns }) => ns);
  if (merging.length > 0) draft.steps.push({ do: "merge", collections: merging });
}

function takeOutcome(draft: Draft, outcome: Outcome): void {
  const { ns } = outcome;
  const { isFull, losses } = draft.table(ns);
  if (outcome.kind === "made") takeMade(draft, outcome);
  else if (outcome.kind === "put off") takeUnmade(draft, ns);
  else if (outcome.kind === "refused") takeUnmade(draft, ns, outcome.problem);
  else if (outcome.kind === "laid out")
    draft.setTable(ns, { layout: outcome.layout, isFull: outcome.isFull || isFull });
  else if (outcome.kind === "mapped") draft.setTable(ns, { losses: sumOf(losses, outcome.losses) });
  else if (outcome.kind === "agrees") takeDocuments(draft, ns, outcome.documents);
  else if (outcome.kind === "disagrees") takeDisagreement(draft, ns);
  else if (outcome.kind === "counted") takeCount(draft, ns, outcome.differences);
  else if (outcome.kind === "merged") takeMerged(draft, ns);
  else if (outcome.what === "table") draft.reload(ns);
  else draft.setTable(ns, { owesHistory: { lsn: 0 } });
}

function sumOf(one: Losses, other: Losses): Losses {
  const misfits = new Map(Object.entries(one.misfits));
  for (const [column, count] of Object.entries(other.misfits)) misfits.set(column, (misfits.get(column) ?? 0) + count);
  return { misfits: Object.fromEntries(misfits), replaced: one.replaced + other.replaced };
}
