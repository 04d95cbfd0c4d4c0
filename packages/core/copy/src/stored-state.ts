// How the state is stored, and how that of the earlier formats opens.

import { Count, isObject, readStored, VersionUpTo2 } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";
import { digestOfPlan } from "./plan.ts";
import {
  ColumnsSchema,
  FOLLOWING,
  type Head,
  HeadSchema,
  STATE_VERSION,
  type State,
  type Table,
  TableSchema,
  type Work,
} from "./state.ts";

/** Without `head` the copy has never run, or has been told to forget its feed. */
export interface StoredState {
  head: unknown;
  tables: unknown[];
}

export interface StateChange {
  head: Head | undefined;
  tables: Table[];
}

const WHAT = "state of the copy";
const { Optional } = Type;
const Text = Type.String();
const Names = Type.Array(Text);

const NEW_HEAD: Head = {
  v: STATE_VERSION,
  feed: "",
  plan: "",
  loads: [],
  isListed: false,
  isReplaying: false,
  slips: [],
  leftOut: [],
};

export function readState({ head, tables }: StoredState): State {
  if (isEarlierFormat(head)) return stateOfEarlier(readStored(EarlierState, head, WHAT, 2));
  const known = head === undefined ? NEW_HEAD : readStored(HeadSchema, head, WHAT, STATE_VERSION);
  const parts = tables.map((table) => readStored(TableSchema, table, WHAT));
  return { ...known, tables: new Map(parts.map((table) => [table.ns, table])) };
}

export function isEarlierFormat(head: unknown): boolean {
  return isObject(head) && typeof head.v === "number" && head.v < STATE_VERSION;
}

/** Without `saved`, all of it. A table is never removed, but retired. */
export function changeBetween(saved: State | undefined, { tables, ...head }: State): StateChange {
  const isSameHead = Object.keys(HeadSchema.properties).every(
    (key) => saved && saved[key as keyof Head] === head[key as keyof Head],
  );
  const candidates = tables === saved?.tables ? [] : [...tables.values()];
  return {
    head: isSameHead ? undefined : head,
    tables: candidates.filter((table) => table !== saved?.tables.get(table.ns)),
  };
}

const EarlierLoad = Type.Object({
  filling: Names,
  compared: Names,
  frozen: Optional(Type.Boolean()),
  verifying: Optional(Type.Boolean()),
});

/** Version 1 has `load`, and version 2 has `work`. Both had one load for all tables. */
const EarlierState = Type.Object({
  v: VersionUpTo2,
  feed: Text,
  tables: Type.Array(Type.Object({ ns: Text, name: Text, history: Optional(Text), columns: ColumnsSchema })),
  stale: Names,
  losses: Type.Record(Text, Type.Object({ misfits: Count, replaced: Count })),
  load: Optional(EarlierLoad),
  work: Optional(Type.Object({ phase: Text, load: Optional(EarlierLoad) })),
});
type Earlier = Static<typeof EarlierState>;

function stateOfEarlier(earlier: Earlier): State {
  const { feed } = earlier;
  const tables = earlier.tables.map(({ ns, name, history, columns }): Table => {
    const hasHistory = history !== undefined;
    return {
      ns,
      name,
      hasHistory,
      columns,
      isAuto: false,
      hidden: [],
      isMade: true,
      storedAs: name,
      formerColumns: columns,
      work: workInEarlier(earlier, ns),
      stale: earlier.stale.includes(ns) ? {} : undefined,
      // It may have been off for a while.
      owesHistory: hasHistory ? { lsn: 0 } : undefined,
      losses: { misfits: {}, replaced: earlier.losses[ns]?.replaced ?? 0 },
      hasDocuments: false,
    };
  });
  const sections = new Map(
    tables.map(({ ns, name, hasHistory, columns }) => [ns, { name, history: hasHistory, columns }]),
  );
  const plan = digestOfPlan({ feed, sections });
  return { ...NEW_HEAD, feed, plan, mayLackTwins: true, tables: new Map(tables.map((table) => [table.ns, table])) };
}

/** A load that was under way begins anew for its tables. */
function workInEarlier({ work, load = work?.load, losses }: Earlier, ns: string): Work {
  const isFrozen = load?.frozen || work?.phase === "reloading" || work?.phase === "merging";
  const isVerifying = load?.verifying || work?.phase === "verifying";
  if (isFrozen) return { phase: "reloading", isWithOthers: true };
  // Columns take more kinds of value than they did, and misfits are now counted for each.
  if (losses[ns]?.misfits || (load?.compared.includes(ns) && !isVerifying)) return { phase: "refreshing" };
  return load?.filling.includes(ns) ? { phase: "filling" } : FOLLOWING;
}
