/**
 * The entries of all loads, in one table. Each has an action:
 *
 * - `keep`: the table is right about it.
 * - `load`: the load has another row for it than the table, or the table has none.
 * - `write` or `delete`: a live change that waits for the end of a reload, or a row whose document is gone.
 */

import type { Differences } from "@kova-feed/copy";
import { literal, qualified } from "../quoting.ts";
import { type FieldDifference, firstDifference, LISTED, listRows, shown } from "./differences.ts";
import type { Plan } from "./plan.ts";
import { SENT_LINES, type Sql, sendRows, sentAs } from "./sql.ts";
import type { TableWriter } from "./table-writer.ts";

const REPLACING = "on conflict (ns, id_digest) do update set action = excluded.action, fields = excluded.fields";

export class Staging {
  readonly #name: string;

  constructor({ schema, stagingTable }: Plan) {
    this.#name = qualified(schema, stagingTable);
  }

  async mark(sql: Sql, ns: string, action: "keep" | "delete", idDigests: readonly string[]): Promise<void> {
    if (idDigests.length === 0) return;
    const text = `insert into ${this.#name} select $1, unnest($3::bytea[]), $2, null ${REPLACING}`;
    await sql.query(text, [ns, action, idDigests]);
  }

  async write(sql: Sql, ns: string, rows: Iterable<string>): Promise<void> {
    const text = `insert into ${this.#name} select $2, (e ->> 'id_digest')::bytea, 'write', e
      from ${SENT_LINES} cross join cast(line as jsonb) e ${REPLACING}`;
    await sendRows(sql, text, rows, ns);
  }

  /** Compares snapshot records with the table's real rows. An entry that has a row already is at least as new. One that has none may be of a twin's delete. */
  async compare(sql: Sql, ns: string, writer: TableWriter, rows: Iterable<string>): Promise<void> {
    const { name, id, asRow, kept } = writer;
    const same = `(${[`t.${id}`, "t.doc", ...kept]}) is not distinct from (${[`x.${id}`, "x.doc", ...writer.expected()]})`;
    const text = `insert into ${this.#name} as s
      select $2, x.id_digest, case when c.same then 'keep' else 'load' end, case when c.same then null else e.fields end
      from ${SENT_LINES} cross join cast(line as jsonb) e(fields) cross join jsonb_to_record(e.fields) ${asRow}
      left join lateral (select ${same} from ${name} t where t.id_digest = x.id_digest limit 1) c(same) on true
      ${REPLACING} where s.action = 'delete' or (s.action = 'keep' and excluded.action = 'load')`;
    await sendRows(sql, text, rows, ns);
  }

  /** For rows whose documents are right: keeps them, and says whether their columns are right too. */
  async keepIfColumnsAgree(sql: Sql, ns: string, writer: TableWriter, rows: Iterable<string>): Promise<boolean> {
    const { name, asRow, kept } = writer;
    const differs = `(${kept}) is distinct from (${writer.expected("t.doc")})`;
    const wrong = kept.length > 0 ? `(select ${differs} from ${name} t where t.id_digest = x.id_digest)` : "false";
    const text = `with x as (select x.* from ${sentAs(asRow)}),
      entries as (insert into ${this.#name} select $2, id_digest, 'keep', null from x on conflict do nothing)
      select from x where ${wrong} limit 1`;
    return (await sendRows(sql, text, rows, ns)).length === 0;
  }

  async forget(sql: Sql, collections: readonly string[]): Promise<void> {
    await sql.query(`delete from ${this.#name} where ns = any($1)`, [collections]);
  }

  async differences(sql: Sql, ns: string, writer: TableWriter): Promise<Omit<Differences, "history">> {
    const { name, id } = writer;
    const loaded = `${this.#name} s where s.ns = $1 and s.action = 'load'`;
    const hasRow = `exists (select from ${name} t where t.id_digest = s.id_digest)`;
    const loadedId = `s.fields ->> '${id}'`;
    await this.#analyze(sql);
    const { rows: different } = await sql.query(
      `select left(${loadedId}, ${LISTED}) as id, s.id_digest::text as key, count(*) over ()
       from ${loaded} and ${hasRow} order by 1 limit ${LISTED}`,
      [ns],
    );
    const fields: Differences["different"]["fields"] = [];
    for (const row of different) fields.push({ id: row.id, ...(await this.#differenceIn(sql, ns, writer, row.key)) });
    return {
      rows: Number((await sql.query(`select count(*) from ${name}`)).rows[0].count),
      missing: await listRows(sql, loadedId, `${loaded} and not ${hasRow}`, [ns]),
      extra: await listRows(sql, `t.${id}`, `${name} t where ${this.#isGone}`, [ns]),
      different: { count: Number(different[0]?.count ?? 0), ids: different.map(({ id }) => id), fields },
    };
  }

  /** In the document, or else in a column. */
  async #differenceIn(sql: Sql, ns: string, writer: TableWriter, idDigest: string): Promise<FieldDifference> {
    const { name, id, asRow, columns, kept } = writer;
    const pairs = writer.expected().map((value, index) => [columns[index]?.name ?? "", value, kept[index]]);
    const all = [[id, `x.${id}`, `t.${id}`], ...pairs];
    const values = all.map(
      ([column = "", expected, found]) => `(${literal(column)}, to_jsonb(${expected}), to_jsonb(${found}))`,
    );
    const { rows } = await sql.query(
      `select x.doc::text as "expectedDoc", t.doc::text as "foundDoc", c.name, c.expected::text, c.found::text
       from ${this.#name} s cross join jsonb_to_record(s.fields) ${asRow} join ${name} t on t.id_digest = s.id_digest
       left join lateral (select * from (values ${values}) v(name, expected, found) where expected is distinct from found limit 1) c on true
       where s.ns = $1 and s.id_digest = $2::bytea`,
      [ns, idDigest],
    );
    const [{ expectedDoc, foundDoc, name: column, expected, found }] = rows;
    const inColumn = { path: `column ${column ?? "doc"}`, expected: shown(expected), found: shown(found) };
    return firstDifference(JSON.parse(expectedDoc), JSON.parse(foundDoc)) ?? inColumn;
  }

  async seal(sql: Sql, ns: string, { name }: TableWriter): Promise<void> {
    await this.#analyze(sql);
    await sql.query(
      `insert into ${this.#name} select $1, t.id_digest, 'delete', null from ${name} t where ${this.#isGone}`,
      [ns],
    );
  }

  /** Those of them whose tables a merge would change. */
  async withChanges(sql: Sql, collections: readonly string[]): Promise<string[]> {
    const text = `select c.ns from unnest($1::text[]) c(ns)
      where exists (select from ${this.#name} s where s.ns = c.ns and s.action <> 'keep')`;
    return (await sql.query(text, [collections])).rows.map(({ ns }) => ns);
  }

  async merge(sql: Sql, ns: string, writer: TableWriter): Promise<void> {
    const { name, asRow } = writer;
    const staged = (actions: string) => `s.ns = $1 and s.action in (${actions})`;
    const rows = `${this.#name} s cross join jsonb_to_record(s.fields) ${asRow}`;
    const among = (actions: string) => `id_digest in (select id_digest from ${this.#name} s where ${staged(actions)})`;
    await sql.query(`delete from ${name} where ${among("'delete'")}`, [ns]);
    const upsert = async () => {
      await sql.query(writer.upsertFrom(`${rows} where ${staged("'load'")}`, true), [ns]);
      await sql.query(writer.upsertFrom(`${rows} where ${staged("'write'")}`), [ns]);
    };
    await writer.despiteCollisions(sql, upsert, among("'load', 'write'"), () => [ns]);
  }

  /** The plans of the statements that follow depend on how much is staged. */
  async #analyze(sql: Sql): Promise<void> {
    await sql.query(`analyze (skip_locked) ${this.#name} (ns, action)`);
  }

  get #isGone(): string {
    return `not exists (select from ${this.#name} s where s.ns = $1 and s.id_digest = t.id_digest)`;
  }
}
