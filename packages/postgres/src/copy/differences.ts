// What `verify` lists of the rows that differ.

import type { Differences } from "@kova-feed/copy";
import type { Json } from "@kova-feed/protocol";
import { isSubdocument } from "./fields.ts";
import type { Sql } from "./sql.ts";

export const LISTED = 1_000;
const SHOWN_LENGTH = 200;

export type FieldDifference = Omit<Differences["different"]["fields"][number], "id">;

export async function listRows(sql: Sql, id: string, source: string, values: unknown[]): Promise<Differences["extra"]> {
  const text = `select left(${id}, ${LISTED}) as id, count(*) over () from ${source} order by 1 limit ${LISTED}`;
  const { rows } = await sql.query(text, values);
  return { count: Number(rows[0]?.count ?? 0), ids: rows.map(({ id }) => id) };
}

export function shown(json: string | undefined | null): string | undefined {
  if (json === undefined || json === null) return undefined;
  return json.length > SHOWN_LENGTH ? `${json.slice(0, SHOWN_LENGTH)}…` : json;
}

/** Both are as PostgreSQL gives them, so equal subdocuments have their fields in one order. */
export function firstDifference(expected?: Json, found?: Json, path: string[] = []): FieldDifference | undefined {
  const areAlike =
    (isSubdocument(expected) && isSubdocument(found)) || (Array.isArray(expected) && Array.isArray(found));
  if (!areAlike) {
    if (JSON.stringify(expected) === JSON.stringify(found)) return undefined;
    const name = path.join(".").slice(0, SHOWN_LENGTH) || "column doc";
    return { path: name, expected: shown(JSON.stringify(expected)), found: shown(JSON.stringify(found)) };
  }
  const wanted = new Map(Object.entries(expected as object));
  const kept = new Map(Object.entries(found as object));
  for (const name of new Set([...wanted.keys(), ...kept.keys()])) {
    const difference = firstDifference(wanted.get(name), kept.get(name), [...path, name]);
    if (difference) return difference;
  }
  return undefined;
}
