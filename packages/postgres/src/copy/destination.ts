// PostgreSQL as the engine's destination: its transactions, and where its state is kept.

import type { Destination, StateChange, StoredState, Transaction } from "@kova-feed/copy";
import { isFeedError } from "@kova-feed/protocol";
import { parseJson } from "@kova-feed/runtime";
import type { PoolClient } from "pg";
import { OWN_TYPES } from "../connection.ts";
import { inPostgres } from "../in-postgres.ts";
import { literal, qualified } from "../quoting.ts";
import { readServer, type Server, STATES_TABLE } from "./catalog.ts";
import type { Database } from "./database.ts";
import { about, connectionError, explained } from "./failures.ts";
import { findFamilies } from "./families.ts";
import type { MadeTable } from "./layout.ts";
import { Maker } from "./maker.ts";
import { perform } from "./performer.ts";
import type { Plan } from "./plan.ts";
import { SETTINGS, type Sql, sendRows, sentAs } from "./sql.ts";
import { damageIn, damageQuery } from "./witnesses.ts";

const UNDEFINED_TABLE = "42P01";
const LOCK_NOT_AVAILABLE = "55P03";
const FORBIDDEN = "42501";

export function destinationIn(database: Database, plan: Plan): Destination {
  const checkpoints = inPostgres(database.pool, { schema: plan.schema });
  const states = qualified(plan.schema, STATES_TABLE);
  /** Undefined after a failure, which a schema that was dropped may have caused. */
  let server: Server | undefined;

  /** The head has the copy's name, and each table "NAME/COLLECTION". */
  async function selectState(sql: Sql): Promise<StoredState> {
    const text = `select name, state from ${states} where name = $1 or starts_with(name, $1 || '/') order by name collate "C"`;
    const { rows } = await sql.query(text, [plan.name]);
    const parts = rows.map(({ state }) => parseJson(state) ?? null);
    return { head: rows[0]?.name === plan.name ? parts.shift() : undefined, tables: parts };
  }

  async function save(sql: Sql, { head, tables }: StateChange): Promise<void> {
    const parts = tables.map((table) => ({ name: `${plan.name}/${table.ns}`, state: JSON.stringify(table) }));
    if (head) parts.push({ name: plan.name, state: JSON.stringify(head) });
    const upsert = `insert into ${states} select x.* from ${sentAs("x(name text, state text)")}
      on conflict (name) do update set state = excluded.state`;
    await sendRows(
      sql,
      upsert,
      parts.map((part) => JSON.stringify(part)),
    );
  }

  function transactionOf(sql: Sql): Transaction {
    return {
      async prepare() {
        server = await readServer(sql, plan);
        await new Maker(sql, plan, server).makeOwnTables();
        return selectState(sql);
      },
      async perform(step, tables) {
        server ??= await readServer(sql, plan);
        return perform(sql, plan, new Maker(sql, plan, server), step, tables);
      },
      find(lookup, tables) {
        const table = tables.get(lookup.ns) as MadeTable;
        return findFamilies(about(sql, table.layout.name), plan, table, lookup);
      },
      save: (change) => save(sql, change),
    };
  }

  async function inTransaction(client: PoolClient, work: (transaction: Transaction) => Promise<void>): Promise<void> {
    const sql: Sql = { query: (text, values = []) => client.query({ text, values, types: OWN_TYPES }) };
    await sql.query(SETTINGS);
    await work(transactionOf(sql));
  }

  return {
    howToForgetFeed: `run: DELETE FROM ${states} WHERE name = ${literal(plan.name)}`,
    async read(key) {
      if (!server) await new Maker(database, plan, await readServer(database, plan)).makeSchema();
      return checkpoints.read(key).catch((error) => {
        server = undefined;
        throw connectionError(error, plan);
      });
    },
    commit: (write, work) =>
      checkpoints
        .commit(write, (client) => inTransaction(client, work))
        .then(
          (isCommitted) => {
            if (!isCommitted) server = undefined;
            return isCommitted;
          },
          async (error) => {
            server = undefined;
            throw await explained(error, plan, database);
          },
        ),
    readState: () =>
      selectState(database).catch((error) => {
        if (!isFeedError(error) || error.cause !== UNDEFINED_TABLE) throw error;
        return { head: undefined, tables: [] };
      }),
    async findDamage(tables) {
      const made = tables as MadeTable[];
      const settings = "select set_config('lock_timeout', '100ms', true), set_config('row_security', 'off', true)";
      try {
        return damageIn(made, (await database.query(`${settings}; ${damageQuery(plan.schema, made)}`)).rows);
      } catch (error) {
        const state = isFeedError(error) ? error.cause : undefined;
        if (state === UNDEFINED_TABLE || state === FORBIDDEN) return "changed";
        // A table that is locked has its turn again.
        if (state === LOCK_NOT_AVAILABLE) return [];
        throw error;
      }
    },
  };
}
