/**
 * Decides how a request of `verify` is answered, table by table. No I/O. A table is first checked against digests. Only
 * one that disagrees with them is compared with whole documents, which say what is wrong and can mend it.
 */

import type { Draft } from "./draft.ts";
import type { Plan } from "./plan.ts";
import { imagesOff, slipsIn } from "./problems.ts";
import type { SlipProblem } from "./slips.ts";
import { activeTables, type Differences, FOLLOWING, isListing, type Request, type State, type Table } from "./state.ts";

export type TableVerdict = Differences & {
  ns: string;
  table: string;
  /** Values that are NULL in their column for not fitting: in all, and by column. */
  misfits: number;
  misfitsByColumn: Record<string, number>;
  /** Characters that became U+FFFD. */
  replaced: number;
  /** Why this table could not be compared. Its counts are then 0. */
  unverified?: string | undefined;
};

/** `id` is the request's. */
export type Verdict = { id: string; tables: TableVerdict[]; unmatched: SlipProblem[] };

const MOST_INTERRUPTIONS = 4;
const NONE = { count: 0, ids: [] };
const NOTHING: Differences = { rows: 0, missing: NONE, extra: NONE, different: { ...NONE, fields: [] }, history: NONE };

export function isRight({ missing, extra, different, history }: Differences): boolean {
  return missing.count + extra.count + different.count + history.count === 0;
}

function askedTables(state: State): Table[] {
  const { request } = state;
  return request ? activeTables(state).filter(({ ns }) => request.collections?.includes(ns) ?? true) : [];
}

/** A verdict is kept for as long as its request is open. */
export function takeRequest(draft: Draft, request: Request | undefined): void {
  if (request?.id === draft.state.request?.id) return;
  draft.setHead({ request: undefined });
  for (const { ns, work } of activeTables(draft.state)) {
    if (work.phase === "checking" || work.phase === "comparing") draft.restart(ns, FOLLOWING);
    draft.setTable(ns, { verdict: undefined, interruptions: undefined });
  }
  draft.setHead({ request });
  if (request && !isListing(draft.state)) draft.list();
}

export function beginChecks(draft: Draft): void {
  for (const table of askedTables(draft.state)) {
    const { ns, work, verdict, owesHistory, obstacle, interruptions = 0 } = table;
    // The obstacle may be gone, which the listing and the same pause show.
    if (verdict || (obstacle && isListing(draft.state))) continue;
    if (obstacle) draft.setTable(ns, { verdict: `${obstacle.problem.reason} ${obstacle.problem.fix}` });
    else if (work.phase === "following" && !owesHistory) draft.setTable(ns, { work: { phase: "checking" } });
    else if (interruptions >= MOST_INTERRUPTIONS && work.phase !== "checking" && work.phase !== "comparing")
      draft.setTable(ns, { verdict: whyInterrupted(table) });
  }
}

function whyInterrupted({ ns, work }: Table): string {
  const { reason, fix } = imagesOff([ns]);
  return work.phase === "mending" ? `${reason} ${fix}` : `${ns} is reloaded again and again. See \`kova-feed status\`.`;
}

export function takeDisagreement(draft: Draft, ns: string): void {
  if (draft.table(ns).work.phase !== "checking") return;
  draft.leaveLoad(ns);
  draft.setTable(ns, { work: { phase: "comparing" } });
}

export function takeCount(draft: Draft, ns: string, differences: Differences): void {
  draft.setTable(ns, { verdict: differences });
  if (draft.state.request?.repair && !isRight(differences)) {
    draft.steps.push({ do: "seal", ns }, { do: "merge", collections: [ns] });
    return;
  }
  draft.steps.push({ do: "forget", ns });
  draft.setTable(ns, { work: FOLLOWING });
}

/** Undefined until every table has its own, and any repair is complete. */
export function verdictIn(state: State, plan: Plan): Verdict | undefined {
  const tables = askedTables(state);
  const isBeingRepaired = ({ work, owesHistory }: Table) =>
    work.phase === "merging" || (work.phase === "following" && owesHistory !== undefined);
  if (!state.request || isListing(state) || tables.some((table) => !table.verdict || isBeingRepaired(table)))
    return undefined;
  const asked = state.request.collections;
  const own = asked ? { ...state, slips: state.slips.filter(({ name }) => asked.includes(name)) } : state;
  return { id: state.request.id, tables: tables.map(verdictOn), unmatched: slipsIn(own, plan, tables) };
}

function verdictOn({ ns, storedAs = ns, verdict = NOTHING, losses }: Table): TableVerdict {
  return {
    ns,
    table: storedAs,
    ...(typeof verdict === "string" ? { ...NOTHING, unverified: verdict } : verdict),
    misfits: Object.values(losses.misfits).reduce((sum, count) => sum + count, 0),
    misfitsByColumn: losses.misfits,
    replaced: losses.replaced,
  };
}
