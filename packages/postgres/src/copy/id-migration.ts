// Brings the ids of a table that has no layout yet to today's spelling, in place, so that the user's own columns stay.

import { keyOfIdText } from "@kova-feed/codec";
import { parseJson } from "@kova-feed/runtime";
import { idTextOf } from "./column-values.ts";
import { idDigestOf } from "./rows.ts";
import { pagesOf, type Sql, sendRows, sentAs } from "./sql.ts";

const PAGE = 2_000;
/** The ids that were JSON and are now plain text, or whose keys may have changed. */
const IS_AFFECTED = `(starts_with(id, '{"$binary"') or strpos(id, '{"$number') > 0)`;

/** Both names are quoted. True if two rows turned out to be one document, which only a load can set right. */
export async function migrateIds(sql: Sql, table: string, history: string | undefined): Promise<boolean> {
  const sent = sentAs("x(old bytea, key bytea, id text)");
  const affected = `select id_digest::text as old, id from ${table} where ${IS_AFFECTED} and jsonb_typeof(doc -> '_id') = 'object'`;
  const isTaken = `x.key <> x.old and (x.number > 1 or exists (select from ${table} o where o.id_digest = x.key))`;
  const numbered = `(select x.*, row_number() over (partition by key) as number from ${sent}) x`;
  let hadTwins = false;
  for await (const page of pagesOf(sql, affected, PAGE)) {
    const rows = page.map(({ old, id }) => {
      const key = id.includes('{"$number') ? idDigestOf(keyOfIdText(id)) : old;
      return JSON.stringify({ old, key, id: respelt(id) });
    });
    const twins = await sendRows(
      sql,
      `delete from ${table} t using ${numbered} where t.id_digest = x.old and ${isTaken} returning 1`,
      rows,
    );
    hadTwins ||= twins.length > 0;
    await sendRows(
      sql,
      `update ${table} t set id_digest = x.key, id = x.id from ${sent} where t.id_digest = x.old`,
      rows,
    );
  }
  if (history) await migrateHistory(sql, history);
  return hadTwins;
}

async function migrateHistory(sql: Sql, history: string): Promise<void> {
  const isString = "jsonb_typeof(coalesce(after -> '_id', before -> '_id')) = 'string'";
  const affected = `select seq::text, id from ${history} where ${IS_AFFECTED} and (${isString}) is not true`;
  for await (const page of pagesOf(sql, affected, PAGE)) {
    const rows = page.map(({ seq, id }) => JSON.stringify({ seq, id: respelt(id) }));
    await sendRows(
      sql,
      `update ${history} h set id = x.id from ${sentAs("x(seq bigint, id text)")} where h.seq = x.seq`,
      rows,
    );
  }
}

function respelt(json: string): string {
  const id = parseJson(json);
  return id === undefined ? json : idTextOf(id as Parameters<typeof idTextOf>[0]);
}
