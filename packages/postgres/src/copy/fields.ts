/**
 * Decides which automatic column takes a value. No I/O. The first of its field's columns that it fits takes it, so a
 * column that is added later changes no earlier row.
 */

import type { ColumnType, Json, JsonObject } from "@kova-feed/protocol";
import { isObject } from "@kova-feed/runtime";
import { CONVERSIONS } from "./column-values.ts";
import type { Column } from "./layout.ts";

export type AutoType = "numeric" | "text" | "boolean" | "timestamptz" | "jsonb";

/** The columns of one field, and those of the fields of its subdocument. */
export interface Field {
  columns: Column[];
  inner: Fields;
}
export type Fields = Map<string, Field>;

/** A column that was once declared can have any type. */
const AUTO_TYPE_OF: Record<ColumnType, AutoType> = {
  text: "text",
  uuid: "text",
  numeric: "numeric",
  bigint: "numeric",
  integer: "numeric",
  "double precision": "numeric",
  boolean: "boolean",
  timestamptz: "timestamptz",
  date: "timestamptz",
  jsonb: "jsonb",
};

export function fieldsOf(columns: readonly Column[]): Fields {
  const fields: Fields = new Map();
  for (const column of columns) {
    const [outer = "", inner] = column.path;
    const field = fieldIn(fields, outer);
    (inner === undefined ? field : fieldIn(field.inner, inner)).columns.push(column);
  }
  return fields;
}

function fieldIn(fields: Fields, name: string): Field {
  const field = fields.get(name) ?? { columns: [], inner: new Map() };
  fields.set(name, field);
  return field;
}

/** Not so an object that spells a BSON value. A DBRef is one. */
export function isSubdocument(value: Json | undefined): value is JsonObject {
  if (!isObject(value)) return false;
  for (const name in value) return !name.startsWith("$") || name === "$ref";
  return true;
}

/** An ObjectId and a UUID are text, as in `id`. */
export function autoTypeOf(value: Json): AutoType {
  if (typeof value === "string") return "text";
  if (typeof value === "number") return "numeric";
  if (typeof value === "boolean") return "boolean";
  if (!isObject(value) || isSubdocument(value)) return "jsonb";
  const type = "$date" in value ? "timestamptz" : "$oid" in value || "$binary" in value ? "text" : "numeric";
  return CONVERSIONS[type](value) === undefined ? "jsonb" : type;
}

export function columnFor(value: Json, field: Field | undefined): Column | undefined {
  if (!field) return undefined;
  const type = autoTypeOf(value);
  for (const column of field.columns) {
    if (column.type === type) return column;
    if (AUTO_TYPE_OF[column.type] === type && CONVERSIONS[column.type](value) !== undefined) return column;
  }
  return undefined;
}

/** `inner` is set for a field of the subdocument `outer`. */
type Visit = (value: Json, field: Field | undefined, outer: string, inner?: string) => void;

/** Visits each value that is not null, in the document and in its direct subdocuments. */
export function visitValues(document: JsonObject, fields: Fields, visit: Visit): void {
  for (const outer in document) {
    const value = document[outer] as Json;
    const field = fields.get(outer);
    if (!isSubdocument(value)) {
      if (value !== null) visit(value, field, outer);
      continue;
    }
    for (const inner in value)
      if (value[inner] !== null) visit(value[inner] as Json, field?.inner.get(inner), outer, inner);
  }
}
