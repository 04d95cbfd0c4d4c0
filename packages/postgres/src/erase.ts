// What `kova-feed erase` asks of one collection's tables in a copy's target.

import { isCopied, preview } from "@kova-feed/copy";
import { FeedError, type FeedRecord, type FeedSection, isFeedError } from "@kova-feed/protocol";
import { clock, messageOf, sleep } from "@kova-feed/runtime";
import type { QueryResult } from "pg";
import { Connection } from "./connection.ts";
import { forbidden, readRelations, readServer } from "./copy/catalog.ts";
import { Database } from "./copy/database.ts";
import { destinationIn } from "./copy/destination.ts";
import { idColumnOf, readLayout } from "./copy/layout.ts";
import { type Plan, planOf } from "./copy/plan.ts";
import { qualified } from "./quoting.ts";

export { idTextOf } from "./copy/column-values.ts";

/** Rewriting a large history takes long. */
const STATEMENT_WITHIN_MS = 6 * 3_600_000;
const OLD_SNAPSHOTS_END_WITHIN_MS = 30_000;
const ROWS_IN_A_PAGE = 100;
/** While it waits for a lock, every later reader waits behind it. */
const SETTINGS = "set statement_timeout = 0; set lock_timeout = '30s'; set row_security = off";

const OLDER_SNAPSHOTS = `select pid from pg_stat_activity where pid <> pg_backend_pid()
  and (datname = current_database() or backend_type = 'walsender') and backend_type <> 'autovacuum worker'
  and greatest(age(backend_xmin), age(backend_xid)) >= age($1::xid8::xid) limit 1`;

interface Tables {
  /** Qualified and quoted. Undefined for one that does not exist. */
  rows: string | undefined;
  history: string | undefined;
  idColumn: string;
}

/** Ids are as the column `id` spells them. */
export class CopiedCollection implements AsyncDisposable {
  readonly ns: string;
  readonly #plan: Plan;
  readonly #database: Database;
  #tables: Tables = { rows: undefined, history: undefined, idColumn: "id" };
  #otherOwner: FeedError | undefined;

  constructor(config: FeedSection, name: string, ns: string) {
    this.#plan = planOf(config, name);
    this.ns = ns;
    this.#database = new Database(this.#plan, undefined);
  }

  get name(): string {
    return this.#plan.name;
  }

  /** Whether the config has the copy follow it. A table that it no longer follows is erased from too. */
  get isFollowed(): boolean {
    return isCopied(this.#plan, this.ns);
  }

  get tables(): Readonly<Tables> {
    return this.#tables;
  }

  /** Call before the rest. Gives every collection that the copy has had. */
  async findTables(): Promise<string[]> {
    const { tables } = preview(this.#plan, await destinationIn(this.#database, this.#plan).readState());
    const table = tables.get(this.ns);
    const layout = readLayout(table?.layout);
    if (table?.isMade && !layout)
      throw new FeedError(
        "BUSY",
        `The copy "${this.name}" has not migrated its tables yet.`,
        "Start it, and try again.",
      );
    if (!layout) return [...tables.keys()];
    const relations = await readRelations(this.#database, this.#plan, [layout.name, layout.history ?? []].flat());
    const existing = (name = "") => (relations.has(name) ? qualified(this.#plan.schema, name) : undefined);
    this.#tables = { rows: existing(layout.name), history: existing(layout.history), idColumn: idColumnOf(layout) };
    const foreign = existing([...relations.values()].find(({ mayAlter }) => !mayAlter)?.name);
    if (foreign) {
      const server = await readServer(this.#database, this.#plan);
      this.#otherOwner = forbidden(server, `rewrite ${foreign}`, `ALTER TABLE ${foreign} OWNER TO`);
    }
    return [...tables.keys()];
  }

  /** Those that the table itself still has. */
  async holds(ids: readonly string[]): Promise<string[]> {
    const { rows: table, idColumn } = this.#tables;
    if (!table || ids.length === 0) return [];
    const { rows } = await this.#query(`select distinct ${idColumn} as id from ${table} where ${idColumn} = any($1)`, [
      ids,
    ]);
    return rows.map(({ id }) => id);
  }

  /** Each row of the history, as the record that it came from. */
  async *history(): AsyncGenerator<{ id: string; record: FeedRecord }> {
    const { history } = this.#tables;
    const page = `select seq, id, op, before::json, after::json, context::json from ${history}
      where seq > $1 order by seq limit ${ROWS_IN_A_PAGE}`;
    for (let last = history && "0"; last !== undefined; ) {
      const { rows } = await this.#query(page, [last]);
      for (const { id, op, before, after, context } of rows)
        yield { id, record: { op, ns: this.ns, id, before, after, context: context ?? undefined, lsn: 0 } };
      last = rows.at(-1)?.seq;
    }
  }

  async countHistory(ids: readonly string[]): Promise<number> {
    const { history } = this.#tables;
    if (this.#otherOwner) throw this.#otherOwner;
    if (!history) return 0;
    return (await this.#query(`select count(*)::int from ${history} where id = any($1)`, [ids])).rows[0].count;
  }

  /**
   * A deleted row stays in its file, so both tables are rewritten. They are even if there is no row left to delete, since
   * an earlier run may have ended between the two.
   */
  async erase(ids: readonly string[]): Promise<void> {
    const { rows, history } = this.#tables;
    if (!rows && !history) return;
    if (history) await this.#query(`delete from ${history} where id = any($1)`, [ids]);
    await this.#awaitOlderSnapshots();
    for (const table of [history ?? [], rows ?? []].flat()) await this.#query(`vacuum (full, analyze) ${table}`);
    // The statistics that were replaced just now hold samples of the rows. A role that does not own the database gets a warning.
    await this.#awaitOlderSnapshots();
    await this.#query("vacuum full pg_catalog.pg_statistic");
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#database[Symbol.asyncDispose]();
  }

  /** A rewrite keeps each row that an open transaction could still see. */
  async #awaitOlderSnapshots(): Promise<void> {
    const [{ now }] = (await this.#query("select pg_current_xact_id()::text as now")).rows;
    for (const deadlineMs = clock.now() + OLD_SNAPSHOTS_END_WITHIN_MS; ; await sleep(200)) {
      const [older] = (await this.#query(OLDER_SNAPSHOTS, [now])).rows;
      if (!older) return;
      if (clock.now() < deadlineMs) continue;
      const reason = `The PostgreSQL process ${older.pid} has an old transaction open, for which the deleted rows stay in their files.`;
      throw new FeedError("BUSY", reason, "Let it end, and run the same command again.");
    }
  }

  async #query(text: string, values: unknown[] = []): Promise<QueryResult> {
    try {
      using connection = await Connection.open(this.#database.pool);
      await connection.query(SETTINGS);
      return await connection.query(text, values, STATEMENT_WITHIN_MS);
    } catch (error) {
      if (isFeedError(error)) throw error;
      const reason = `The target of the copy "${this.name}" failed a statement (${messageOf(error).slice(0, 300)}).`;
      throw new FeedError("UNREACHABLE", reason, "Remove that cause, and run the same command again.");
    }
  }
}
