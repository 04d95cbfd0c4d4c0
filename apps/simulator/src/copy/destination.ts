// A copy's destination in memory. Each commit in the simulated target holds all of it, as readers then see it.

import { contentDigestOf, SHARED_BY_TWINS } from "@kova-feed/codec";
import type {
  Destination,
  Differences,
  FoundRow,
  Lookup,
  Outcome,
  State,
  Step,
  StoredState,
  Table,
  Tables,
} from "@kova-feed/copy";
import type { JsonObject } from "@kova-feed/protocol";
import type { SimulatedTarget } from "../bank/target.ts";
import type { SimulatedProcess } from "../machine/scheduler.ts";
import type { Stored } from "../servers/oplog.ts";

/** A document as it was published. */
export type Row = JsonObject & Omit<Stored, "_id"> & { _id: string | number };
type Entry = { action: "keep" | "delete" } | { action: "load" | "write"; row: Row };

export interface StoredTable {
  /** These three are by key. */
  rows: Map<string, Row>;
  entries: Map<string, Entry>;
  /** The ids of rows that nothing has made good since. */
  deletedByHand: Map<string, string>;
  /** The fields that have a column. */
  columns: Set<string>;
  /** How often it has been emptied by hand. Its layout is how often the copy knows of. */
  emptyings: number;
  emptiedAtMs?: number;
  /** A merge has begun, and has more to do. */
  isHalfMerged: boolean;
}

export interface Contents {
  kind: "contents";
  tables: Map<string, StoredTable>;
  head?: string;
  /** By collection. */
  states: Map<string, string>;
}

export function contentsOf({ commits }: SimulatedTarget): Contents {
  const last = commits.at(-1)?.[0];
  return last?.kind === "contents" ? last : { kind: "contents", tables: new Map(), states: new Map() };
}

/** Rows are replaced and never changed, so they are shared. */
export function draftOf(contents: Contents): Contents {
  const tables = new Map<string, StoredTable>();
  for (const [ns, table] of contents.tables) {
    const { rows, entries, deletedByHand, columns } = table;
    tables.set(ns, {
      ...table,
      rows: new Map(rows),
      entries: new Map(entries),
      deletedByHand: new Map(deletedByHand),
      columns: new Set(columns),
    });
  }
  return { ...contents, tables, states: new Map(contents.states) };
}

function storedIn({ head, states }: Contents): StoredState {
  return { head: head && JSON.parse(head), tables: [...states.values()].map((text) => JSON.parse(text)) };
}

export function stateIn(contents: Contents): Partial<Omit<State, "tables">> & { tables: Table[] } {
  const { head, tables } = storedIn(contents);
  return { ...(head as object), tables: tables as Table[] };
}

export const textOf = ({ _id, n, balance, ...others }: Row | Stored) =>
  `${_id}#${n}:${balance}${Object.keys(others).filter((name) => name.startsWith("field"))}`;

/** One transaction merges at most `mergeLimit` rows. */
export function destinationIn(target: SimulatedTarget, client: SimulatedProcess, mergeLimit: number): Destination {
  const checkpoints = target.targetFor(client);
  return {
    howToForgetFeed: "nothing",
    read: checkpoints.read,
    readState: async () => storedIn(contentsOf(target)),
    findDamage: async (tables) => tables.flatMap((table) => damageIn(contentsOf(target), table)),
    commit: (write, work) =>
      checkpoints.commit(write, async (tx) => {
        const draft = draftOf(contentsOf(target));
        tx.push(draft);
        await work({
          prepare: async () => storedIn(draft),
          perform: async (step, tables) => perform(draft, step, tables, mergeLimit),
          find: async (lookup) => find(draft.tables.get(lookup.ns) as StoredTable, lookup),
          async save({ head, tables }) {
            if (head) draft.head = JSON.stringify(head);
            for (const table of tables) draft.states.set(table.ns, JSON.stringify(table));
          },
        });
      }),
  };
}

function find({ rows, entries }: StoredTable, { among, keys }: Lookup): FoundRow[] {
  const counted = new Map(among === "entries" ? [] : rows);
  for (const [key, entry] of among === "table" ? [] : entries) {
    const row = "row" in entry ? entry.row : entry.action === "keep" && rows.get(key);
    if (row) counted.set(key, row);
    else counted.delete(key);
  }
  return [...keys].flatMap(([of, wantsOwn]) =>
    [...counted]
      .filter(([key]) => key.startsWith(of.slice(0, SHARED_BY_TWINS)) && (wantsOwn || key !== of))
      .map(([key, document]) => ({ of, key, document })),
  );
}

function damageIn({ tables }: Contents, { ns, layout }: Table): Outcome[] {
  const emptyings = tables.get(ns)?.emptyings ?? layout;
  if (emptyings === layout) return [];
  return [
    { kind: "laid out", ns, layout: emptyings },
    { kind: "emptied", ns, what: "table" },
  ];
}

function perform(contents: Contents, step: Step, states: Tables, mergeLimit: number): Outcome[] {
  if (step.do === "make") return step.collections.map((ns) => make(contents, states.get(ns) as Table));
  if (step.do === "merge") return merge(contents, step.collections, mergeLimit);
  const { ns } = step;
  const table = contents.tables.get(ns) as StoredTable;
  const { rows, entries, columns, deletedByHand } = table;
  if (step.do === "check") return [check(table, step)];
  if (step.do === "count differences") {
    const damage = damageIn(contents, states.get(ns) as Table);
    return damage.length > 0 ? damage : [{ kind: "counted", ns, differences: differencesIn(table) }];
  }
  if (step.do === "forget") entries.clear();
  else if (step.do === "shape") for (const name of step.documents.flatMap(Object.keys)) columns.add(name);
  else if (step.do === "keep") for (const key of step.keys) entries.set(key, { action: "keep" });
  else if ("rows" in step) store(table, step);
  else if (step.do === "seal") {
    for (const key of rows.keys()) if (!entries.has(key)) entries.set(key, { action: "delete" });
    for (const key of deletedByHand.keys()) if (!entries.has(key)) deletedByHand.delete(key);
  }
  return [];
}

function make({ tables }: Contents, { ns, layout = 0 }: Table): Outcome {
  const made = { kind: "made", ns, storedAs: ns, layout, hasRows: Boolean(tables.get(ns)?.rows.size) } as const;
  if (tables.has(ns)) return { ...made, lacked: [] };
  const empty = { rows: new Map(), entries: new Map(), deletedByHand: new Map(), columns: new Set<string>() };
  tables.set(ns, { ...empty, emptyings: 0, isHalfMerged: false });
  return { ...made, lacked: ["table"] };
}

function store({ rows, entries, columns }: StoredTable, step: Extract<Step, { rows: unknown }>): void {
  if (step.do === "write") for (const key of step.deleted) rows.delete(key);
  if (step.do === "stage") for (const key of step.deleted) entries.set(key, { action: "delete" });
  for (const { key, change } of step.rows) {
    // A field without a column is lost, which the rules then find.
    const row = Object.fromEntries(Object.entries(change.after ?? {}).filter(([name]) => columns.has(name))) as Row;
    const kept = rows.get(key);
    if (step.do === "write" || (step.do === "fill" && !kept)) rows.set(key, row);
    if (step.do === "stage") entries.set(key, { action: "write", row });
    if (step.do !== "compare" || "row" in (entries.get(key) ?? {})) continue;
    const isSame = kept && contentDigestOf(kept) === contentDigestOf(row);
    entries.set(key, isSame ? { action: "keep" } : { action: "load", row });
  }
}

function check({ rows, entries }: StoredTable, { ns, digests }: Step & { do: "check" }): Outcome {
  const keys = [...rows.keys()];
  for (const digest of digests) {
    const key = keys.find((each) => each.startsWith(digest.key));
    if (!key || !contentDigestOf(rows.get(key) as Row).startsWith(digest.content)) return { kind: "disagrees", ns };
    if (!entries.has(key)) entries.set(key, { action: "keep" });
  }
  return { kind: "agrees", ns, documents: [] };
}

function merge({ tables }: Contents, collections: readonly string[], mergeLimit: number): Outcome[] {
  const own = collections.map((ns) => tables.get(ns) as StoredTable);
  const open = own.flatMap((table) =>
    [...table.entries].flatMap(([key, entry]) => (entry.action === "keep" ? [] : { table, key, entry })),
  );
  for (const { table, key, entry } of open.slice(0, mergeLimit)) {
    if ("row" in entry) table.rows.set(key, entry.row);
    else table.rows.delete(key);
    table.entries.delete(key);
    table.deletedByHand.delete(key);
  }
  for (const table of own) table.isHalfMerged = open.length > mergeLimit;
  if (open.length > mergeLimit) return [];
  for (const { entries } of own) entries.clear();
  return collections.map((ns) => ({ kind: "merged", ns }));
}

function differencesIn({ rows, entries }: StoredTable): Differences {
  const listOf = (found: Row[]) => ({ count: found.length, ids: found.map(({ _id }) => String(_id)) });
  const loaded = (hasRow: boolean) =>
    [...entries].flatMap(([key, entry]) => (entry.action === "load" && rows.has(key) === hasRow ? [entry.row] : []));
  const extra = [...rows].flatMap(([key, row]) => (entries.has(key) ? [] : [row]));
  return {
    rows: rows.size,
    missing: listOf(loaded(false)),
    extra: listOf(extra),
    different: { ...listOf(loaded(true)), fields: [] },
    history: listOf([]),
  };
}
