// Finds the rows of given ids, among which a change must be told from its twins.

import { SHARED_BY_TWINS } from "@kova-feed/codec";
import type { FoundRow, Lookup } from "@kova-feed/copy";
import { qualified } from "../quoting.ts";
import type { MadeTable } from "./layout.ts";
import type { Plan } from "./plan.ts";
import { idDigestOf } from "./rows.ts";
import type { Sql } from "./sql.ts";

const SHARED = `substring(k.key for ${SHARED_BY_TWINS / 2})`;

const inFamily = (row: string) =>
  `${row}.id_digest between ${SHARED} and ${SHARED} || '\\x${"f".repeat(64)}'::bytea
   and (k.wants_own or ${row}.id_digest <> k.key)`;

export async function findFamilies(sql: Sql, plan: Plan, table: MadeTable, lookup: Lookup): Promise<FoundRow[]> {
  const { ns, among, keys } = lookup;
  const name = qualified(plan.schema, table.layout.name);
  const staging = qualified(plan.schema, plan.stagingTable);
  const rows = `select t.id_digest, t.doc from ${name} t where ${inFamily("t")}`;
  const entries = `select s.id_digest, coalesce(s.fields -> 'doc', (select doc from ${name} t where t.id_digest = s.id_digest)) as doc
    from ${staging} s where s.ns = $3 and s.action <> 'delete' and ${inFamily("s")}`;
  const hasNoEntry = `not exists (select from ${staging} s where s.ns = $3 and s.id_digest = t.id_digest)`;
  const source = { table: rows, entries, "entries over table": `${entries} union all ${rows} and ${hasNoEntry}` }[
    among
  ];
  // `offset 0` keeps it one look into the index for each id.
  const found = await sql.query(
    `select encode(k.key, 'hex') as of, encode(f.id_digest, 'hex') as key, f.doc::text
     from unnest($1::bytea[], $2::boolean[]) k(key, wants_own) cross join lateral (${source} offset 0) f where f.doc is not null`,
    [[...keys.keys()].map(idDigestOf), [...keys.values()], ...(among === "table" ? [] : [ns])],
  );
  return found.rows.map(({ of, key, doc }) => ({ of, key, document: JSON.parse(doc) }));
}
