// Reads the real rows that a chunk of digests stands for, and keeps those whose id and document agree with them.

import { contentDigestOf } from "@kova-feed/codec";
import type { Digest } from "@kova-feed/log";
import type { Json, JsonObject } from "@kova-feed/protocol";
import { isObject, parseJson } from "@kova-feed/runtime";
import { idTextOf } from "./column-values.ts";
import type { Sql } from "./sql.ts";
import type { TableWriter } from "./table-writer.ts";

export type CheckedRow = { key: string; document: JsonObject };

/** Undefined if any row is missing or differs. */
export async function rowsAgreeingWith(
  sql: Sql,
  { name, id }: TableWriter,
  digests: readonly Digest[],
): Promise<CheckedRow[] | undefined> {
  const { rows } = await sql.query(
    `select encode(t.id_digest, 'hex') as key, t.id, t.doc::text
     from string_to_table($1, ',') with ordinality k(start, number)
     cross join lateral (select id_digest, ${id} as id, doc from ${name}
       where id_digest >= decode(k.start, 'hex') order by id_digest limit 1) t
     order by k.number`,
    [digests.map(({ key }) => key).join()],
  );
  const checked: CheckedRow[] = [];
  for (const [index, digest] of digests.entries()) {
    const row = rows[index];
    const document = row?.key.startsWith(digest.key) && JSON.parse(row.doc);
    if (!document || !contentDigestOf(document).startsWith(digest.content) || !isIdOf(row.id, document._id))
      return undefined;
    checked.push({ key: row.key, document });
  }
  return checked;
}

/** `jsonb` has lost the order of a compound id's fields. */
function isIdOf(text: string, stored: Json): boolean {
  const id = isObject(stored) && typeof stored.$oid === "string" ? stored.$oid : stored;
  return (
    text === idTextOf(id) ||
    (isObject(id) && contentDigestOf((parseJson(text) ?? null) as Json) === contentDigestOf(id))
  );
}
