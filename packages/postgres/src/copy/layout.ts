// What the destination remembers of a table. The engine stores it with each commit.

import type { Table } from "@kova-feed/copy";
import type { ColumnType } from "@kova-feed/protocol";
import { readStored, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";

const Text = Type.String();
const Path = Type.Array(Text);

const ColumnSchema = Type.Object({ name: Text, path: Path, type: Type.Unsafe<ColumnType>(Text) });
export type Column = Static<typeof ColumnSchema>;

/** Of the array at `path`. Its columns' paths begin at an element. */
const ViewSchema = Type.Object({ name: Text, path: Path, columns: Type.Array(ColumnSchema) });
export type View = Static<typeof ViewSchema>;

const LayoutSchema = Type.Object({
  v: Version,
  name: Text,
  /** It stays while the history is off. */
  history: Type.Optional(Text),
  /** `open` is for an automatic table that has had no document yet. With `numeric`, the id's text is in `id__text`. */
  idType: Type.Union([Type.Literal("open"), Type.Literal("text"), Type.Literal("numeric")]),
  /** Every column that the copy has made. Those that the config does not declare are its automatic ones. */
  columns: Type.Array(ColumnSchema),
  views: Type.Array(ViewSchema),
  /** The keys of a few rows, and the `seq` of one in the history. When they are gone, someone has emptied it. */
  witnesses: Type.Array(Text),
  historyWitness: Type.Optional(Text),
});
export type Layout = Static<typeof LayoutSchema>;

/** A table that the destination has made. */
export type MadeTable = Table & { layout: Layout };

export const TEXT_OF_NUMERIC_ID = "id__text";

export function readLayout(stored: unknown): Layout | undefined {
  return stored === undefined ? undefined : readStored(LayoutSchema, stored, "layout of a copied table");
}

export function idColumnOf({ idType }: Layout): string {
  return idType === "numeric" ? TEXT_OF_NUMERIC_ID : "id";
}

export function declaredColumns({ columns }: Pick<Table, "columns">): Column[] {
  return columns.map(({ name, path, type }) => ({ name, path: path.split("."), type }));
}

/** A column that the config no longer declares goes on as an automatic one, if its field can have one. */
export function autoColumns({ isAuto, columns, layout }: MadeTable): Column[] {
  const isDeclared = ({ name }: Column) => columns.some((column) => column.name === name);
  return isAuto ? layout.columns.filter((column) => !isDeclared(column) && column.path.length <= 2) : [];
}

export function numericIdColumns({ idType }: Layout): Column[] {
  return idType === "numeric" ? [{ name: "id", path: ["_id"], type: "numeric" }] : [];
}

/** Keeps what `make` gives for as long as the table's columns stay the same. */
export function cachedByColumns<Value>(make: (table: MadeTable) => Value): (table: MadeTable) => Value {
  const cache = new WeakMap<Column[], Value>();
  return (table) => {
    const value = cache.get(table.layout.columns) ?? make(table);
    cache.set(table.layout.columns, value);
    return value;
  };
}
