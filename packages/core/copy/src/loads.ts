// Decides which loads to ask the relay for, how far each has got, and what becomes of a table when its pass ends. No I/O.

import type { CopyNotice, Digest, LoadForm } from "@kova-feed/log";
import type { Notice } from "@kova-feed/protocol";
import type { Draft } from "./draft.ts";
import type { Plan } from "./plan.ts";
import {
  activeTables,
  FOLLOWING,
  isListing,
  type Load,
  loadReading,
  type Phase,
  type State,
  type Table,
} from "./state.ts";
import { beginSearch } from "./tables.ts";

/** Its names are stored with each of its chunks. */
const MOST_TABLES_IN_A_LOAD = 100;
/** So a small table need not wait for a large one, and a thousand drops share a few loads. */
const MOST_LOADS_OF_A_PURPOSE = 3;
const MOST_HISTORIES_AT_ONCE = 20;
const PAUSE_AFTER_FAILURE_MS = 5_000;
/** A collection that keeps changing without images must not keep the relay busy. */
const PAUSE_BEFORE_REPEATED_MEND_MS = 300_000;

const NEEDS_LOAD: readonly Phase[] = ["filling", "refreshing", "mending", "reloading", "checking", "comparing"];

export const needsLoad = ({ work }: Table) => NEEDS_LOAD.includes(work.phase);

/** What to ask the relay for, and how long to wait before that. */
export interface Order {
  id: string;
  patterns: string[];
  form: LoadForm | undefined;
  pauseMs: number;
  /** Rises while the load is being read. */
  done: number;
}

export function orderOf({ tables }: State, { id, purpose, pending, done, failure }: Load, plan: Plan): Order {
  const pauseMs = failure === undefined ? 0 : PAUSE_AFTER_FAILURE_MS;
  const order = { id, patterns: pending.toSorted(), form: undefined, pauseMs, done };
  if (purpose === "listing") return { ...order, patterns: [...plan.sections.keys()], form: { of: "names" } };
  const own = pending.map((ns) => tables.get(ns) as Table);
  const { work } = own[0] as Table;
  if (work.phase === "checking") {
    const omit = own.filter(({ hidden }) => hidden.length > 0).map(({ ns, hidden }) => [ns, hidden]);
    return { ...order, form: { of: "digests", omit: Object.fromEntries(omit) } };
  }
  if (work.phase !== "mending") return order;
  if (work.ids) return { ...order, form: { of: "ids", ids: work.ids.map((text) => JSON.parse(text)) } };
  return work.isRepeated ? { ...order, pauseMs: PAUSE_BEFORE_REPEATED_MEND_MS } : order;
}

export function beginLoads(draft: Draft): void {
  const asked = new Set(draft.state.loads.flatMap(({ pending }) => pending));
  const waiting = activeTables(draft.state).filter(
    (table) => needsLoad(table) && table.isMade && !table.obstacle && !asked.has(table.ns),
  );
  // The relay refuses a whole load for one view among its collections, which only a listing shows.
  const isHeldBack = !draft.state.isListed && isListing(draft.state);
  for (const purpose of isHeldBack ? [] : NEEDS_LOAD) {
    const collections = waiting.filter(({ work }) => work.phase === purpose).map(({ ns }) => ns);
    const size = purpose === "mending" ? 1 : MOST_TABLES_IN_A_LOAD;
    const running = () => draft.state.loads.filter((load) => load.purpose === purpose).length;
    while (collections.length > 0 && running() < MOST_LOADS_OF_A_PURPOSE) {
      const load = { id: draft.context.newId(), purpose, pending: collections.splice(0, size), done: 0, total: 0 };
      draft.setHead({ loads: [...draft.state.loads, load] });
    }
  }
}

export function beginMends(draft: Draft, justMended: ReadonlySet<string>): void {
  for (const { ns, work, stale } of activeTables(draft.state)) {
    if (!stale || !["following", "checking", "comparing"].includes(work.phase)) continue;
    draft.restart(ns, { phase: "mending", ids: stale.ids, isRepeated: justMended.has(ns) });
    draft.setTable(ns, { stale: undefined });
  }
}

export function loadOf({ loads }: State, { load }: Notice | CopyNotice): Load | undefined {
  return load && loads.find(({ id }) => load.id.startsWith(id));
}

export function beginPass(draft: Draft, load: Load, { ns = "", load: told }: Notice | CopyNotice): void {
  if (!told || !load.pending.includes(ns)) return;
  const { work, losses } = draft.table(ns);
  draft.setLoad(load.id, { reading: { id: told.id, ns, count: 0 }, total: told.total ?? 0, failure: undefined });
  // The pass covers every change before it.
  draft.steps.push({ do: "forget", ns });
  if (work.phase === "mending" && work.ids) return;
  beginSearch(draft, ns, work.phase === "checking" ? "rows" : "documents");
  // A row no longer shows which of its characters were replaced.
  draft.setTable(ns, { losses: { misfits: {}, replaced: work.phase === "checking" ? losses.replaced : 0 } });
  if (work.phase !== "filling" && work.phase !== "checking") draft.setTable(ns, { stale: undefined });
}

export function countLoaded(draft: Draft, ns: string, count: number): void {
  const load = loadReading(draft.state, ns);
  if (!load?.reading || count === 0) return;
  draft.setLoad(load.id, { reading: { ...load.reading, count: load.reading.count + count }, done: load.done + count });
}

export function takeDigests(draft: Draft, load: Load, { ns = "", load: told }: CopyNotice, digests: Digest[]): void {
  if (load.reading?.ns !== ns || load.reading.id !== told?.id) return;
  countLoaded(draft, ns, digests.length);
  draft.steps.push({ do: "check", ns, digests });
}

export function endPass(draft: Draft, load: Load, notice: Notice | CopyNotice): void {
  const { ns = "", lsn, count = Infinity, reason, message = "Part of it did not arrive.", load: told } = notice;
  const { reading } = load;
  if (reading?.ns === ns && reading.id === told?.id) {
    draft.setLoad(load.id, { reading: undefined });
    // Rows are removed for not being in it, so it must be whole.
    if (reason !== "failed" && reading.count >= count) concludePass(draft, ns, lsn);
  }
  if (told?.last) failLoad(draft, load.id, message);
}

/** It is asked for again, with the tables that it has left. */
export function failLoad(draft: Draft, id: string, failure: string): void {
  const load = draft.state.loads.find((each) => each.id === id);
  if (!load) return;
  draft.setLoad(id, { id: draft.context.newId(), reading: undefined, done: 0, failure: failure.slice(0, 500) });
}

function concludePass(draft: Draft, ns: string, lsn: number): void {
  const { work } = draft.table(ns);
  draft.leaveLoad(ns);
  if (work.phase === "filling") draft.setTable(ns, { work: FOLLOWING });
  else if (work.phase === "checking" || work.phase === "comparing") {
    // Its outcome moves the table on, within this transaction.
    draft.setTable(ns, { work: { phase: "merging", lsn } });
    draft.steps.push({ do: "count differences", ns });
  } else if (work.phase === "reloading") {
    draft.steps.push({ do: "seal", ns });
    draft.setTable(ns, { work: { ...work, phase: "reloaded", lsn } });
  } else {
    const ids = work.phase === "mending" ? work.ids : undefined;
    if (!ids) draft.steps.push({ do: "seal", ns });
    draft.setTable(ns, { work: { phase: "merging", lsn, ids } });
    draft.steps.push({ do: "merge", collections: [ns] });
  }
}

/** Tables that froze together thaw together, so that readers see no transaction in only some of them. */
export function beginMerges(draft: Draft): void {
  const tables = activeTables(draft.state);
  const isAwaited = ({ work, obstacle }: Table) => work.phase === "reloading" && work.isWithOthers && !obstacle;
  const hasOthersToCome = tables.some(isAwaited);
  const collections: string[] = [];
  for (const { ns, work } of tables) {
    if (work.phase !== "reloaded" || (work.isWithOthers && hasOthersToCome)) continue;
    draft.setTable(ns, { work: { phase: "merging", asOfMs: work.asOfMs, lsn: work.lsn } });
    collections.push(ns);
  }
  if (collections.length > 0) draft.steps.push({ do: "merge", collections });
  if (!tables.some(({ work }) => work.phase === "reloading")) draft.setHead({ isReplaying: false });
}

export function takeMerged(draft: Draft, ns: string): void {
  const { work, hasHistory } = draft.table(ns);
  if (work.phase !== "merging") return;
  const { lsn, ids } = work;
  draft.setTable(ns, { work: FOLLOWING });
  if (hasHistory && ids) draft.steps.push({ do: "reconcile history", ns, lsn, ids });
  else if (hasHistory) draft.setTable(ns, { owesHistory: { lsn } });
}

/** Many at once would take too many locks, so those wait for the pauses between batches. */
export function reconcileHistories(draft: Draft, isPause: boolean): void {
  const owing = activeTables(draft.state).filter(
    ({ owesHistory, work, isMade }) => owesHistory && isMade && work.phase === "following",
  );
  if (owing.length > MOST_HISTORIES_AT_ONCE && !isPause) return;
  for (const { ns, owesHistory } of owing.slice(0, MOST_HISTORIES_AT_ONCE)) {
    draft.steps.push({ do: "reconcile history", ns, lsn: owesHistory?.lsn || draft.context.lastLsn() });
    draft.setTable(ns, { owesHistory: undefined });
  }
}
