/**
 * Decides what a table is called, and what it lacks in the database or is refused for. No I/O. Nothing is ever dropped,
 * so users' indexes, views and grants stay.
 */

import type { Table, Tables } from "@kova-feed/copy";
import type { ColumnType, FeedError } from "@kova-feed/protocol";
import { splitNamespace } from "@kova-feed/runtime";
import { qualified, quoted } from "../quoting.ts";
import { badTarget, keyPrefixOf, type Relation } from "./catalog.ts";
import { autoColumns, type Column, declaredColumns, type Layout, numericIdColumns, readLayout } from "./layout.ts";
import { cut, freeName, OWN_COLUMNS, OWN_PREFIX, withSuffix } from "./names.ts";
import type { Plan } from "./plan.ts";

const CATALOG_TYPES: Partial<Record<ColumnType, string>> = {
  bigint: "int8",
  integer: "int4",
  "double precision": "float8",
  boolean: "bool",
};

export interface Naming {
  table: Table;
  name: string;
  history: string | undefined;
  /** The table that had this name last: itself, or one that has been retired. */
  former: Table | undefined;
  /** The other collection whose table has the name that the config asks for. */
  rival: string | undefined;
}

/** For each name of a table, a history or a view, the table that has it. */
export function ownersOf(tables: Tables): Map<string, Table> {
  const owners = new Map<string, Table>();
  const all = [...tables.values()];
  const retired = all.filter(({ work }) => work.phase === "retired");
  for (const table of [...retired, ...all.filter(({ work }) => work.phase !== "retired")]) {
    const layout = table.layout as Layout | undefined;
    const names = [table.storedAs, layout?.history, ...(layout?.views ?? []).map(({ name }) => name)];
    for (const name of names) if (name !== undefined) owners.set(name, table);
  }
  return owners;
}

export function namingsOf(plan: Plan, tables: Tables, collections: readonly string[]): Naming[] {
  const owners = ownersOf(tables);
  const asked = new Map([...plan.sections].map(([ns, { name }]) => [name, ns]));
  return collections.map((ns) => {
    const table = tables.get(ns) as Table;
    const { db, coll } = splitNamespace(ns);
    const isTaken = (name: string) =>
      name.startsWith(OWN_PREFIX) || (owners.get(name)?.ns ?? ns) !== ns || (asked.get(name) ?? ns) !== ns;
    const plain = coll.startsWith(OWN_PREFIX) ? [] : [cut(coll)];
    const kept = table.storedAs !== undefined && owners.get(table.storedAs)?.ns === ns ? table.storedAs : undefined;
    const long = `${db}_${coll}`.startsWith(OWN_PREFIX) ? `_${db}_${coll}` : `${db}_${coll}`;
    const name = table.name ?? kept ?? freeName([...plain, cut(long)], ns, isTaken);
    const owner = owners.get(name);
    const isRival = owner && owner.ns !== ns && owner.work.phase !== "retired";
    const former = owner?.storedAs === name && !isRival ? owner : undefined;
    const isHistoryTaken = (each: string) => each === name || (owners.get(each) !== former && isTaken(each));
    const wanted = [table.name ? cut(`${name}_history`) : withSuffix(name, "_history")];
    const known = (former?.layout as Layout | undefined)?.history;
    const history =
      known ?? (table.hasHistory ? freeName(wanted, ns, (each) => isHistoryTaken(each) || asked.has(each)) : undefined);
    if (!isRival) owners.set(name, table);
    if (history !== undefined) owners.set(history, table);
    return { table, name, history, former, rival: isRival ? owner.ns : undefined };
  });
}

export interface Blueprint {
  layout: Layout;
  /** Those that the copy writes and the table lacks. */
  missing: Column[];
  /** The table exists, and this copy has no layout for it. */
  isAdopted: boolean;
}

/** An error says why the table cannot be used. */
export function blueprintOf(
  plan: Plan,
  naming: Naming,
  relations: ReadonlyMap<string, Relation>,
): Blueprint | FeedError {
  const { table, name, history, former, rival } = naming;
  const relation = relations.get(name);
  const subject = qualified(plan.schema, name);
  if (rival)
    return badTarget(
      `Both ${rival} and ${table.ns} would be the table ${subject}.`,
      'Give one of them another name, with table = "…".',
    );
  const foreign = foreignAmong(
    plan,
    relation,
    table.hasHistory && history !== undefined ? relations.get(history) : undefined,
  );
  if (foreign?.primaryKey?.startsWith(OWN_PREFIX)) {
    const reason = `${qualified(plan.schema, foreign.name)} belongs to a copy of another name.`;
    return badTarget(
      reason,
      `Give the copy ${quoted(plan.name)} another schema. Drop that table only if the other copy is gone for good.`,
    );
  }
  if (foreign) {
    const reason = `${qualified(plan.schema, foreign.name)} exists, and the copy ${quoted(plan.name)} did not create it.`;
    return badTarget(reason, `Rename or drop it, or give ${table.ns} another table or the copy another schema.`);
  }
  const known = readLayout(former?.layout);
  const declared = declaredColumns(table);
  const isKnown = (column: string) => OWN_COLUMNS.includes(column) || declared.some((each) => each.name === column);
  if (table.isAuto && !known && !former?.formerColumns && !Object.keys(relation?.columns ?? {}).every(isKnown)) {
    const reason = `${subject} exists, and the copy no longer knows which fields its columns are of.`;
    return badTarget(reason, "Drop that table with CASCADE. The copy then loads it anew.");
  }
  const earlier = known?.columns ?? declaredColumns({ columns: former?.formerColumns ?? [] });
  const isRedeclared = (column: Column) => declared.some((each) => each.name === column.name);
  const draft: Layout = {
    v: 1,
    name,
    history,
    idType: idTypeOf(table, known, relation),
    columns: [...earlier.filter((column) => !isRedeclared(column)), ...declared],
    views: known?.views ?? [],
    witnesses: relation ? (known?.witnesses ?? []) : [],
    historyWitness: known?.historyWitness,
  };
  const written = [...numericIdColumns(draft), ...declared, ...autoColumns({ ...table, layout: draft })];
  const typeOf = ({ name }: Column) =>
    relation && Object.hasOwn(relation.columns, name) ? relation.columns[name] : undefined;
  const misfit = written.find(
    (column) => typeOf(column) && typeOf(column) !== (CATALOG_TYPES[column.type] ?? column.type),
  );
  if (misfit) {
    const reason = `The column ${quoted(misfit.name)} of ${subject} is ${typeOf(misfit)}, not ${misfit.type}.`;
    return badTarget(reason, "Drop that column, or give the new one another name.");
  }
  const columns = draft.columns.filter((column) => typeOf(column) || written.includes(column));
  const missing = written.filter((column) => !typeOf(column));
  return { layout: { ...draft, columns }, missing, isAdopted: relation !== undefined && !known };
}

function foreignAmong(plan: Plan, table: Relation | undefined, history: Relation | undefined): Relation | undefined {
  if (table && !table.primaryKey?.startsWith(keyPrefixOf(plan, "rows"))) return table;
  return history && !history.primaryKey?.startsWith(keyPrefixOf(plan, "history")) ? history : undefined;
}

function idTypeOf({ isAuto }: Table, known: Layout | undefined, relation: Relation | undefined): Layout["idType"] {
  if (relation?.columns.id === "numeric") return "numeric";
  const idType = known?.idType ?? (relation ? "text" : "open");
  return idType === "open" && !isAuto ? "text" : idType;
}
