// Decides which tables there are: from the config, the relay's listing, and what the destination has found. No I/O.

import { isThroughRouter, type Listing } from "@kova-feed/log";
import type { JsonObject, Problem } from "@kova-feed/protocol";
import type { Outcome } from "./destination.ts";
import type { Draft } from "./draft.ts";
import { sourceOf, withheldByRelays } from "./facts.ts";
import { type Column, digestOfPlan, isCopied, isWildcard, type Spec, specOf } from "./plan.ts";
import { pathsToFind, slipsInListing, stillUnseen } from "./slips.ts";
import { activeTables, FOLLOWING, NO_LOSSES, type Table, type Work } from "./state.ts";

/** Each takes locks in the destination until the commit. */
export const MOST_NEW_TABLES = 50;

const UNKNOWN: Work = { phase: "reloading", isWithOthers: false };

/** Brings the tables in line with the config and with the facts of the feed. */
export function adopt(draft: Draft): void {
  const { plan, facts } = draft.context;
  const digest = digestOfPlan(plan);
  if (digest !== draft.state.plan) draft.setHead({ isListed: false, slips: [], leftOut: [] });
  if (digest !== draft.state.plan) draft.list();
  draft.setHead({ feed: plan.feed, plan: digest, source: sourceOf(facts, draft.state.source) });
  for (const { ns } of activeTables(draft.state)) if (!isCopied(plan, ns)) retire(draft, ns);
  for (const ns of plan.sections.keys()) if (!isWildcard(ns) && !draft.activeTable(ns)) add(draft, ns, UNKNOWN);
  for (const table of activeTables(draft.state)) {
    respecify(draft, table, specOf(plan, table.ns, facts.redaction, table.inherited));
    setObstacle(draft, table.ns, "relay", withheldByRelays(facts, table.ns));
  }
  if (!draft.state.mayLackTwins || !facts.relays.some(({ deployment }) => isThroughRouter(deployment))) return;
  for (const { ns } of activeTables(draft.state)) draft.refresh(ns);
  draft.setHead({ mayLackTwins: undefined });
}

/** Its layout is kept, in case it comes back. */
function retire(draft: Draft, ns: string): void {
  draft.restart(ns, { phase: "retired" });
  draft.setTable(ns, { obstacle: undefined, stale: undefined, verdict: undefined, interruptions: undefined });
}

function add(draft: Draft, ns: string, work: Work, inherited?: string[]): void {
  const { plan, facts } = draft.context;
  const { layout, formerColumns, storedAs, inherited: earlier = inherited } = draft.state.tables.get(ns) ?? {};
  const spec = specOf(plan, ns, facts.redaction, earlier);
  const kept = { layout, formerColumns, storedAs, inherited: earlier };
  draft.putTable({ ns, ...spec, ...kept, isMade: false, work, losses: NO_LOSSES, hasDocuments: false });
}

function respecify(draft: Draft, table: Table, spec: Spec): void {
  const { ns } = table;
  const hasNewColumn = spec.columns.some((column) => !table.columns.some((known) => isSameColumn(known, column)));
  const isMappedAnew = hasNewColumn || (spec.isAuto && !table.isAuto) || String(spec.hidden) !== String(table.hidden);
  const isRenamed = spec.name !== undefined && spec.name !== (table.storedAs ?? table.name);
  const misfits = Object.entries(table.losses.misfits).filter(
    ([name]) => name === "id" || spec.columns.some((each) => each.name === name),
  );
  draft.setTable(ns, { ...spec, losses: { ...table.losses, misfits: Object.fromEntries(misfits) } });
  if (spec.hasHistory !== table.hasHistory)
    draft.setTable(ns, { owesHistory: spec.hasHistory ? { lsn: 0 } : undefined });
  if (isRenamed && table.isMade) {
    draft.setTable(ns, { isMade: false });
    draft.reload(ns);
  } else if (isMappedAnew) {
    draft.setTable(ns, { slips: undefined });
    draft.refresh(ns);
  }
}

function isSameColumn(one: Column, other: Column): boolean {
  return one.name === other.name && one.path === other.path && one.type === other.type;
}

/** A table that meets an obstacle misses changes, so it waits for a reload. */
function setObstacle(draft: Draft, ns: string, of: NonNullable<Table["obstacle"]>["of"], problem?: Problem): void {
  const { obstacle } = draft.table(ns);
  if (problem && !obstacle) draft.reload(ns);
  if (obstacle ? obstacle.of === of : problem) draft.setTable(ns, { obstacle: problem && { of, problem } });
}

/** Whether a collection that has no table should get one. */
function isWanted({ context, state }: Draft, ns: string): boolean {
  const isKnown = state.tables.has(ns) && state.tables.get(ns)?.work.phase !== "retired";
  return !isKnown && isCopied(context.plan, ns) && !withheldByRelays(context.facts, ns);
}

export function takeListing(draft: Draft, listing: Listing): void {
  const { plan } = draft.context;
  for (const ns of listing.collections) if (isWanted(draft, ns)) add(draft, ns, UNKNOWN);
  for (const { ns } of activeTables(draft.state)) {
    const type = listing.others[ns];
    setObstacle(draft, ns, "collection", type === undefined ? undefined : unwatchable(ns, type));
  }
  for (const ns of listing.mixedIds ?? []) if (draft.activeTable(ns)) draft.setTable(ns, { hasMixedIds: true });
  // A collection that has had documents was dropped, and its name is no slip.
  const slips = slipsInListing(plan, listing).filter(({ name }) => !draft.activeTable(name)?.hasDocuments);
  const leftOut = Object.keys(listing.others).filter((ns) => listing.others[ns] !== "view" && isWanted(draft, ns));
  draft.setHead({ isListed: true, slips, leftOut: leftOut.slice(0, MOST_NEW_TABLES) });
}

export function unwatchable(ns: string, type: string): Problem {
  const reason = `${ns} is a ${type === "timeseries" ? "time series" : type}, whose changes MongoDB does not tell.`;
  return { code: "UNWATCHABLE", reason, fix: "Leave it out of the copy." };
}

/** The collection has been written to. One that the last listing lacked has had no other write, so it needs no load. */
export function takeWriteTo(draft: Draft, ns: string): void {
  takeExistenceOf(draft, ns);
  if (!isWanted(draft, ns)) return;
  const isNew = draft.state.isListed && !draft.state.tables.has(ns);
  add(draft, ns, isNew ? FOLLOWING : UNKNOWN);
  if (!isNew) return;
  beginSearch(draft, ns, "documents");
  draft.steps.push({ do: "make", collections: [ns], mostNew: 1 });
}

/** What a collection omits follows it to a new name. */
export function takeRename(draft: Draft, from: string, to: string): void {
  const omitted = draft.context.plan.sections.get(from)?.omit ?? draft.state.tables.get(from)?.inherited;
  takeExistenceOf(draft, to);
  if (isWanted(draft, to)) add(draft, to, UNKNOWN, omitted);
}

function takeExistenceOf(draft: Draft, ns: string): void {
  const { slips } = draft.state;
  const isMatched = (name: string) => name === ns || (isWildcard(name) && ns.startsWith(name.slice(0, -1)));
  if (slips.length > 0) draft.setHead({ slips: slips.filter(({ name }) => !isMatched(name)) });
  if (draft.activeTable(ns)?.obstacle) setObstacle(draft, ns, "collection");
}

export function takeMade(draft: Draft, { ns, storedAs, layout, lacked, hasRows }: Outcome & { kind: "made" }): void {
  const { isMade, work, hasHistory, hasDocuments } = draft.table(ns);
  const isOfNewCollection = !isMade && work.phase === "following";
  const isBlank = lacked.includes("table") && (!hasHistory || lacked.includes("history"));
  draft.setTable(ns, {
    isMade: true,
    storedAs,
    layout,
    formerColumns: undefined,
    hasDocuments: hasDocuments || hasRows,
  });
  setObstacle(draft, ns, "destination");
  if (isBlank) {
    draft.setTable(ns, { owesHistory: undefined });
    if (!isOfNewCollection) draft.restart(ns, { phase: "filling" });
  } else if (isOfNewCollection || lacked.includes("table")) draft.reload(ns);
  else if (lacked.includes("content")) draft.refresh(ns);
  if (!isBlank && lacked.includes("history")) draft.setTable(ns, { owesHistory: { lsn: 0 } });
}

/** Without a `problem`, the destination has only put it off. */
export function takeUnmade(draft: Draft, ns: string, problem?: Problem): void {
  if (draft.table(ns).isMade || draft.table(ns).work.phase === "following") draft.reload(ns);
  draft.setTable(ns, { isMade: false });
  setObstacle(draft, ns, "destination", problem);
}

/** Begins to look for the config's paths, unless that has been done. A row has none of the hidden fields. */
export function beginSearch(draft: Draft, ns: string, among: "documents" | "rows"): void {
  const { plan, facts } = draft.context;
  const { slips, hidden } = draft.table(ns);
  const unseeable = among === "rows" ? hidden : (facts.redaction.hiddenIn(ns) ?? []);
  const isVisible = (path: string) => !unseeable.some((each) => `${path}.`.startsWith(`${each}.`));
  if (!slips) draft.setTable(ns, { slips: pathsToFind(plan, ns, isVisible) });
}

export function takeDocuments(draft: Draft, ns: string, documents: readonly JsonObject[]): void {
  const { slips } = draft.table(ns);
  if (documents.length > 0) draft.setTable(ns, { hasDocuments: true });
  if (!slips?.length) return;
  const named = pathsToFind(draft.context.plan, ns, () => true);
  draft.setTable(ns, { slips: stillUnseen(slips, documents, named) });
}
