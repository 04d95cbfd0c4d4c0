// Decides where a batch of whole transactions goes, once it is folded to the last row of each document. No I/O.

import { documentKeyOf, hasUnknownIdType, keyOfIdText, withoutFields } from "@kova-feed/codec";
import type { Change } from "@kova-feed/delivery";
import { idempotencyKeyOf, type Json, type JsonObject } from "@kova-feed/protocol";
import { digestOf, isObject } from "@kova-feed/runtime";
import type { Row } from "./destination.ts";
import type { Draft } from "./draft.ts";
import { countLoaded } from "./loads.ts";
import { loadReading, type Stale, type State, type Table } from "./state.ts";
import { takeDocuments, takeWriteTo } from "./tables.ts";

/** A change, with the text of its record. */
export type Arrival = { change: Change; json: string };

/** A batch, or one slice of a large one. */
export interface Slice {
  arrivals: readonly Arrival[];
  /** Those of `movesOut` that an earlier slice or batch has noted. */
  knownMoves: readonly string[];
  /** The rest of the batch. */
  later(): Iterable<Arrival>;
}

/** Rows are by their key. A live change replaces a loaded row, and is itself at least as new as a later one. */
interface Folded {
  live: Map<string, Row>;
  loaded: Map<string, Row>;
  loadedCount: number;
  changes: Change[];
  staleIds: Json[];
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

export function decideSlice(draft: Draft, { arrivals, knownMoves, later }: Slice): void {
  const moves = new Set(knownMoves);
  for (const [ns, own] of byCollection(arrivals)) {
    const table = draft.activeTable(ns);
    if (!table?.isMade) continue;
    const folded = fold(own, table, takesSnapshots(draft.state, table), moves);
    addSteps(draft, table, folded, () => keysRewrittenIn(later(), ns));
    countLoaded(draft, ns, folded.loadedCount);
    if (folded.staleIds.length > 0) draft.setTable(ns, { stale: withStale(table.stale, folded.staleIds) });
  }
  const noted = [...moves].slice(new Set(knownMoves).size);
  if (noted.length > 0) draft.steps.push({ do: "note moves", moves: noted });
}

/** For each delete that may be the second half of a move between shards, the name of that move. */
export function movesOut(arrivals: readonly Arrival[]): string[] {
  const deletes = arrivals.filter(({ change }) => change.op === "delete" && mayBeMove(change));
  return deletes.map(({ change, json }) => moveOf(change, documentKeyOf(change, json)));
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

function fold(arrivals: readonly Arrival[], { hidden }: Table, isLoading: boolean, moves: Set<string>): Folded {
  const folded: Folded = { live: new Map(), loaded: new Map(), loadedCount: 0, changes: [], staleIds: [] };
  for (const { change, json } of arrivals) {
    const { op, id, snapshot } = change;
    if (snapshot && !isLoading) continue;
    const key = documentKeyOf(change, json);
    const row = hidden.length > 0 ? { key, change: without(change, hidden), json: undefined } : { key, change, json };
    if (snapshot) {
      folded.loadedCount++;
      if (!folded.live.has(key)) folded.loaded.set(key, row);
      continue;
    }
    const move = mayBeMove(change) && moveOf(change, key);
    if (move && op === "delete" && moves.has(move)) continue;
    if (move && op === "insert") moves.add(move);
    folded.changes.push(row.change);
    const lacksImage = op === "delete" ? hasUnknownIdType(change) : !change.after;
    if (lacksImage) folded.staleIds.push(id);
    if (lacksImage && op !== "delete") continue;
    // The id may be an ObjectId or a string. Both rows go, and the load brings back one that should have stayed.
    for (const each of lacksImage ? [key, keyOfIdText(JSON.stringify(id))] : [key]) {
      folded.loaded.delete(each);
      folded.live.set(each, row);
    }
  }
  return folded;
}

function without(change: Change, hidden: readonly string[]): Change {
  return {
    ...change,
    before: withoutFields(change.before, hidden),
    after: withoutFields(change.after, hidden),
  } as Change;
}

function addSteps(draft: Draft, table: Table, { live, loaded, changes }: Folded, later: () => string[]): void {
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
    const isRewritten = change.op === "delete" ? !mayBeMove(change) : change.after !== null;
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

/** A new shard key moves a document by an insert and a delete in one transaction, which can come in that order. */
function mayBeMove(change: Change): boolean {
  return (
    change.transaction !== undefined && change.op !== "update" && change.idempotencyKey !== idempotencyKeyOf(change)
  );
}

function moveOf({ transaction, ns }: Change, key: string): string {
  return digestOf(`${transaction?.id} ${ns} \\x${key}`).slice(0, 16);
}
