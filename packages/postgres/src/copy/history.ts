/**
 * A table's history. What a load finds is added as the difference between the history and the table, and not between the
 * table and the load. So the history is right also after it was off, or after its table was edited or emptied.
 */

import { withoutFields } from "@kova-feed/codec";
import type { Differences } from "@kova-feed/copy";
import { qualified } from "../quoting.ts";
import { idTextOf } from "./column-values.ts";
import { listRows } from "./differences.ts";
import type { MadeTable } from "./layout.ts";
import { storable } from "./rows.ts";
import { pagesOf, type Sql, sendRows, sentAs } from "./sql.ts";
import type { TableWriter } from "./table-writer.ts";

const TYPES =
  "op text, id text, before jsonb, after jsonb, lsn bigint, changed_at timestamptz, transaction_id text, context jsonb";
const COLUMNS = TYPES.replace(/ \w+(,|$)/g, "$1");
/** A document can have 16 MB. */
const PAGE = 50;

export class History {
  readonly #name: string;
  readonly #hidden: readonly string[];
  readonly #hasHadTwins: boolean;
  readonly #writer: TableWriter;

  constructor(schema: string, { layout, hidden, hasHadTwins = false }: MadeTable, writer: TableWriter) {
    this.#name = qualified(schema, layout.history as string);
    this.#hidden = hidden;
    this.#hasHadTwins = hasHadTwins;
    this.#writer = writer;
  }

  async add(sql: Sql, rows: Iterable<string>, skipsKnown: boolean): Promise<void> {
    const unknown = skipsKnown
      ? `where not exists (select from ${this.#name} h where h.id = x.id and h.lsn >= x.lsn)`
      : "";
    await sendRows(
      sql,
      `insert into ${this.#name} (${COLUMNS}) select x.* from ${sentAs(`x(${TYPES})`)} ${unknown}`,
      rows,
    );
  }

  /** The table's own `fill`, with a row here for each that it adds. */
  get fill(): string {
    const { fill, id } = this.#writer;
    return `with added as (${fill} returning ${id} as id, doc, lsn, changed_at)
      ${this.#insertFound("select 'insert' as op, id, '{}'::jsonb as before, doc as after, lsn, changed_at from added")}`;
  }

  /** `ids` are JSON, as a record spells them. */
  async reconcile(sql: Sql, lsn: number, ids?: readonly string[]): Promise<void> {
    const found = this.#difference(ids !== undefined);
    const values = ids ? [lsn, ids.map((id) => idTextOf(JSON.parse(id)).replaceAll("\0", "\ufffd"))] : [lsn];
    if (this.#hidden.length === 0) return void (await sql.query(this.#insertFound(found), values));
    // What was there before a rule must not be written again.
    const earlier = `select to_jsonb(found)::text as json from (${found}) found where op <> 'insert'`;
    for await (const page of pagesOf(sql, earlier, PAGE, values)) {
      const rows = page.map(({ json }) => JSON.parse(json));
      const shown = rows.map((row) => storable({ ...row, before: withoutFields(row.before, this.#hidden) }));
      await sendRows(sql, this.#insertFound(`select x.* from ${sentAs(`x(${TYPES})`)}`), shown);
    }
    await sql.query(this.#insertFound(`select * from (${found}) found where op = 'insert'`), values);
  }

  differences(sql: Sql): Promise<Differences["history"]> {
    return listRows(sql, "id", `(${this.#difference(false)}) found`, [0]);
  }

  #insertFound(rows: string): string {
    const columns = "op, id, before, after, lsn, changed_at";
    return `insert into ${this.#name} (${columns}, snapshot) select ${columns}, true from (${rows}) found`;
  }

  /** The rows that would bring the history up to the table. `$1` is the lsn for a delete, and `$2` the ids. */
  #difference(isForIds: boolean): string {
    const fromLastRows = this.#differenceFromLastRows(isForIds);
    return this.#hasHadTwins
      ? this.#differenceOfDocuments(`select distinct id from (${fromLastRows}) d`)
      : fromLastRows;
  }

  /** An id's last row tells of only one twin. So this takes a document to exist from an `after` until a `before` that equals it. */
  #differenceOfDocuments(ids: string): string {
    const { name: table, id } = this.#writer;
    return `with ids as (${ids}),
      known as (
        select id, doc, max(lsn) as lsn from ${this.#name} join ids using (id)
        cross join lateral (values (after, true), (before, false)) image(doc, is_after) where doc <> '{}' group by id, doc
        having max(seq) filter (where is_after) >= coalesce(max(seq) filter (where not is_after), 0)),
      kept as (select ${id} as id, doc, lsn, changed_at from ${table} where ${id} in (select id from ids))
      select case when known.id is null then 'insert' else 'delete' end as op, id,
        coalesce(known.doc, '{}') as before, coalesce(kept.doc, '{}') as after,
        coalesce(kept.lsn, greatest($1::bigint, known.lsn)) as lsn, coalesce(kept.changed_at, now()) as changed_at
      from known full join kept using (id, doc) where known.id is null or kept.id is null order by op`;
  }

  /** A string and another type can share an id's text, and a change without its images does not say which it was of. */
  #differenceFromLastRows(isForIds: boolean): string {
    const { name: table, id } = this.#writer;
    const among = (column: string) => (isForIds ? `where ${column} = any($2::text[])` : "");
    return `with last as (
        select id, jsonb_typeof(coalesce(after -> '_id', before -> '_id')) = 'string' as is_string,
          max(seq) as seq, max(seq) filter (where op = 'delete') as deleted
        from ${this.#name} ${among("id")} group by 1, 2),
      known as (
        select l.id, l.is_string, h.after, h.lsn from last l join ${this.#name} h using (seq)
        where l.is_string is not null and h.op <> 'delete'
          and not exists (select from last d where d.id = l.id and d.is_string is null and d.deleted > l.seq)),
      kept as (
        select ${id} as id, coalesce(jsonb_typeof(doc -> '_id') = 'string', false) as is_string, doc, lsn, changed_at
        from ${table} ${among(id)})
      select case when known.id is null then 'insert' when kept.id is null then 'delete' else 'update' end as op, id,
        case when known.id is null then '{}' else known.after end as before, coalesce(kept.doc, '{}') as after,
        coalesce(kept.lsn, greatest($1::bigint, known.lsn)) as lsn, coalesce(kept.changed_at, now()) as changed_at
      from known full join kept using (id, is_string) where known.after is distinct from kept.doc or kept.id is null`;
  }
}
