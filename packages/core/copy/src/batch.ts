// Decides where a batch of whole transactions goes, once it is folded to the last row of each document. No I/O.

import { documentKeyOf, withoutFields } from "@kova-feed/codec";
import type { Json, JsonObject } from "@kova-feed/protocol";
import { isObject } from "@kova-feed/runtime";
import type { FoundRow } from "./destination.ts";
import type { Draft } from "./draft.ts";
import { Folding } from "./folding.ts";
import { countLoaded } from "./loads.ts";
import type { Arrival } from "./slices.ts";
import { loadReading, type Stale, type State, type Table } from "./state.ts";
import { takeDocuments, takeWriteTo } from "./tables.ts";

/** A batch, or one slice of a large one. */
export interface Slice {
  arrivals: readonly Arrival[];
  /** The answers to `lookupsFor`, by collection. */
  found: ReadonlyMap<string, readonly FoundRow[]>;
  /** The rest of the batch. */
  later(): Iterable<Arrival>;
}

/** They go into a request to the relay, and into its checkpoint. */
const MOST_STALE = { ids: 1_000, length: 32_000 };

/** Has the tables and columns made that these changes need. */
export function prepareFor(draft: Draft, arrivals: readonly Arrival[]): void {
  for (const [ns, own] of byCollection(arrivals)) {
    const live = own.filter(({ change }) => !change.snapshot);
    if (live.length > 0) takeWriteTo(draft, ns);
    const table = draft.activeTable(ns);
    if (!table) continue;
    const taken = takesSnapshots(draft.state, table) ? own : live;
    const documents = taken.flatMap(({ change }) => (change.op !== "delete" && change.after ? [change.after] : []));
    takeDocuments(draft, ns, documents);
    if (!table.isAuto || documents.length === 0) continue;
    const shown = documents.map((document) => withoutFields(document, table.hidden) as JsonObject);
    draft.steps.push({ do: "shape", ns, documents: shown });
  }
}

export function decideSlice(draft: Draft, { arrivals, found, later }: Slice): void {
  for (const [ns, own] of byCollection(arrivals)) {
    const table = draft.activeTable(ns);
    if (!table?.isMade) continue;
    const folded = new Folding(table, draft.context.facts, found.get(ns) ?? []);
    const isLoading = takesSnapshots(draft.state, table);
    for (const arrival of own) if (isLoading || !arrival.change.snapshot) folded.add(arrival);
    if (folded.hasTwins) takeTwins(draft, table);
    addSteps(draft, table, folded, () => keysRewrittenIn(later(), ns));
    countLoaded(draft, ns, folded.loadedCount);
    if (folded.staleIds.length > 0) draft.setTable(ns, { stale: withStale(table.stale, folded.staleIds) });
  }
}

function takeTwins(draft: Draft, { ns, hasHistory, work }: Table): void {
  draft.setTable(ns, { hasHadTwins: true });
  // A loaded row that gets a twin at once is written without its row in the history.
  if (hasHistory && work.phase === "filling") draft.setTable(ns, { owesHistory: { lsn: 0 } });
}

function byCollection(arrivals: readonly Arrival[]): Map<string, Arrival[]> {
  const groups = new Map<string, Arrival[]>();
  for (const arrival of arrivals) {
    const group = groups.get(arrival.change.ns);
    if (group) group.push(arrival);
    else groups.set(arrival.change.ns, [arrival]);
  }
  return groups;
}

function takesSnapshots(state: State, { ns, work }: Table): boolean {
  return work.phase !== "checking" && loadReading(state, ns) !== undefined;
}

function addSteps(draft: Draft, table: Table, { live, loaded, changes }: Folding, later: () => string[]): void {
  const { ns, work, hasHistory } = table;
  const { phase } = work;
  const isReading = loadReading(draft.state, ns) !== undefined;
  const rows = [...live.values()].filter(({ change }) => change.op !== "delete");
  const deleted = [...live].filter(([, { change }]) => change.op === "delete").map(([key]) => key);
  // A reload that has yet to begin will cover these changes.
  if (live.size > 0 && (phase !== "reloading" || isReading)) {
    const isStaged = phase === "reloading" || phase === "reloaded";
    const hasEntries = phase === "merging" || (isReading && phase !== "filling");
    draft.steps.push({ do: isStaged ? "stage" : "write", ns, rows, deleted, later });
    if (hasEntries && !isStaged) draft.steps.push({ do: "keep", ns, keys: [...live.keys()] });
  }
  if (hasHistory && changes.length > 0)
    draft.steps.push({ do: "add to history", ns, changes, skipsKnown: draft.state.isReplaying });
  if (loaded.size > 0)
    draft.steps.push({ do: phase === "filling" ? "fill" : "compare", ns, rows: [...loaded.values()] });
}

function keysRewrittenIn(arrivals: Iterable<Arrival>, ns: string): string[] {
  const keys: string[] = [];
  for (const { change, json } of arrivals) {
    const isRewritten = change.op === "delete" || (change.op === "update" && change.after !== null);
    if (change.ns === ns && !change.snapshot && isRewritten) keys.push(documentKeyOf(change, json));
  }
  return keys;
}

function withStale(known: Stale = { ids: [] }, added: readonly Json[]): Stale {
  if (!known.ids || !added.every(canBeAskedFor)) return {};
  const ids = [...new Set([...known.ids, ...added.map((id) => JSON.stringify(id))])];
  return ids.length <= MOST_STALE.ids && ids.join().length <= MOST_STALE.length ? { ids } : {};
}

/** Whether the relay can tell the stored id from this spelling. Invalid UTF-8 has become U+FFFD. */
function canBeAskedFor(id: Json): boolean {
  if (typeof id === "string") return !id.includes("\ufffd");
  return typeof id === "number" || (isObject(id) && ("$numberLong" in id || "$binary" in id));
}
