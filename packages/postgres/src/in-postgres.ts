/**
 * A PostgreSQL database as the target of `exactlyOnce`. The row is written first, so the transaction must not commit
 * until every change in it is handled. A cursor that fails at a commit, and is closed only then, makes sure of that.
 * Everything lasts only as long as the transaction, so it works through PgBouncer too.
 */

import type { CheckpointWrite, StoredCheckpoint, Target } from "@kova-feed/delivery";
import { FeedError } from "@kova-feed/protocol";
import { CHECKPOINTS_NAME, digestOf, messageOf, sleep } from "@kova-feed/runtime";
import type { Pool, PoolClient, QueryResult } from "pg";
import { Connection } from "./connection.ts";
import { literal, qualified } from "./quoting.ts";
import { errorFor, isPassing, isTransactionTimeout, sqlStateOf, unreachable } from "./refusals.ts";

declare global {
  interface KovaFeedTransactions {
    postgres: PoolClient;
  }
}

function statementsFor(schema: string | undefined) {
  const table = schema === undefined ? CHECKPOINTS_NAME : qualified(schema, CHECKPOINTS_NAME);
  return {
    /** The second half of the key of a row's advisory lock. Such a lock is the database's, so the table is part of it. */
    lockId: (key: string) =>
      `((${Number.parseInt(digestOf(key).slice(0, 7), 16)} # ${literal(table)}::regclass::oid::bigint) & ${2 ** 31 - 1})::int`,
    create: `create table if not exists ${table} (key text primary key, version text not null, checkpoint text not null)`,
    select: `select version, checkpoint from ${table} where key = $1`,
    insert: `insert into ${table} (key, version, checkpoint) values ($1, $2, $3) on conflict do nothing`,
    update: `update ${table} set version = $2, checkpoint = $3 where key = $1 and version = $4`,
    /** For a query of several statements, which takes no parameters. */
    updateInText: (
      client: PoolClient,
      ...values: [key: string, version: string, checkpoint: string, expected: string]
    ) => {
      const [key, version, checkpoint, expected] = values.map((value) => client.escapeLiteral(value));
      return `update ${table} set version = ${version}, checkpoint = ${checkpoint} where key = ${key} and version = ${expected}`;
    },
  };
}
type Statements = ReturnType<typeof statementsFor>;

const GUARD = "declare kova_feed_guard cursor with hold for select 1 / (random() * 0)::int";
const COMMIT = "close kova_feed_guard; commit";
/** The first half of each advisory lock's key: "kova". */
const LOCK_CLASS = 0x6b6f7661;
const tryLock = (lockId: string) => `pg_try_advisory_xact_lock(${LOCK_CLASS}, ${lockId})`;
/** One that is in its commit is left to finish. It may be this member's own, whose reply was not waited for. */
const endRival = (lockId: string) => `select pg_terminate_backend(pid) from pg_locks
  where locktype = 'advisory' and granted and classid = ${LOCK_CLASS} and objid = ${lockId} and objsubid = 2
  and pid <> pg_backend_pid() and database = (select oid from pg_database where datname = current_database())
  and pid not in (select pid from pg_stat_activity where state = 'active' and query = ${literal(COMMIT)})`;

const UNDEFINED_TABLE = "42P01";
const IN_FAILED_TRANSACTION = "25P02";
const NO_SUCH_CURSOR = "34000";
/** Two members that create the table at once. */
const CREATED_BY_ANOTHER = ["23505", "42P07", "42710"];
const WAIT_FOR_RIVAL_MS = [0, 10, 40, 150, 300, 500];
const ROLLBACK_WITHIN_MS = 1_000;

/**
 * `tx` is one of the pool's clients, in an open transaction. The pool stays yours to end, after the listener has stopped.
 * The checkpoints' table is in `schema`, or else wherever the search path leads.
 */
export function inPostgres(pool: Pool, { schema }: { schema?: string } = {}): Target<PoolClient> {
  if (typeof pool?.connect !== "function" || typeof pool.totalCount !== "number") {
    throw new FeedError("BAD_OPTION", "inPostgres was given no pool.", "Pass a new pg.Pool(…), not a client or a URL.");
  }
  // With no listener, an idle client whose server goes away ends the process.
  if (pool.listenerCount("error") === 0) pool.on("error", () => {});
  const sql = statementsFor(schema);
  return { read: (key) => read(pool, sql, key), commit: (write, work) => commit(pool, sql, write, work) };
}

async function read(pool: Pool, sql: Statements, key: string): Promise<StoredCheckpoint | undefined> {
  using connection = await Connection.open(pool);
  const select = async () => (await connection.query(sql.select, [key])).rows[0];
  const create = async (error: unknown) => {
    if (sqlStateOf(error) !== UNDEFINED_TABLE) throw error;
    await connection.query(sql.create).catch((refusal) => {
      if (!CREATED_BY_ANOTHER.includes(sqlStateOf(refusal) ?? "")) throw refusal;
    });
    return select();
  };
  return await select().catch(create).catch(fail);
}

async function commit(
  pool: Pool,
  sql: Statements,
  write: CheckpointWrite,
  work: (tx: PoolClient) => Promise<void>,
): Promise<boolean> {
  using connection = await Connection.open(pool);
  let isCommitted = false;
  try {
    if (!(await begin(connection, sql, write).catch(fail))) return false;
    await guarded(connection, work);
    await connection.query(COMMIT).catch((error) => {
      throw failureAtCommit(error, connection);
    });
    isCommitted = true;
    return true;
  } finally {
    if (!isCommitted && !connection.broken) {
      await connection.query("rollback", undefined, ROLLBACK_WITHIN_MS).catch((error) => {
        connection.broken = error;
      });
    }
  }
}

/** False if the row is not as expected. One round trip does it, unless the row is new or a rival is at it. */
async function begin(
  connection: Connection,
  sql: Statements,
  { key, version, checkpoint, expected }: CheckpointWrite,
): Promise<boolean> {
  const lockId = sql.lockId(key);
  const opening = ["begin", GUARD];
  if (expected !== undefined)
    opening.push(`${sql.updateInText(connection.client, key, version, checkpoint, expected)} and ${tryLock(lockId)}`);
  try {
    const [, , updated] = (await connection.query(opening.join("; "))) as unknown as QueryResult[];
    if (updated?.rowCount === 1) return true;
    await lock(connection, lockId);
    const values = [key, version, checkpoint];
    const writing =
      expected === undefined
        ? connection.query(sql.insert, values)
        : connection.query(sql.update, [...values, expected]);
    return (await writing).rowCount === 1;
  } catch (error) {
    // As after a restore from before the table was made. The next read makes it again.
    if (sqlStateOf(error) === UNDEFINED_TABLE) return false;
    throw error;
  }
}

async function lock(connection: Connection, lockId: string): Promise<void> {
  for (const waitMs of WAIT_FOR_RIVAL_MS) {
    if (waitMs > 0) await sleep(waitMs);
    if ((await connection.query(`select ${tryLock(lockId)} as locked`)).rows[0].locked) return;
  }
  // Only the lease's holder commits, so this is a deposed member's transaction, and its locks would block ours.
  await connection.query(endRival(lockId)).catch(() => {});
  const reason = "An earlier transaction of the group is still open in PostgreSQL.";
  throw new FeedError(
    "BUSY",
    reason,
    "It is ended, if it is this user's and not in its commit. If that lasts, end it with pg_terminate_backend.",
  );
}

/** Once the transaction is over, a statement would take effect by itself, so `tx` sends none. */
async function guarded(connection: Connection, work: (tx: PoolClient) => Promise<void>): Promise<void> {
  const { client } = connection;
  let state: "open" | "ended by the handler" | "over" = "open";
  const onReady = ({ status }: { status: string }) => {
    if (status !== "I") return;
    state = "ended by the handler";
    // A statement may already wait in the client's queue.
    connection.cut();
  };
  const refuse = () => {
    if (state === "open") state = "ended by the handler";
    throw state === "over" ? new Error("The transaction of this tx is over.") : endedByHandler();
  };
  const query = (...args: unknown[]) =>
    state === "open" ? Reflect.apply(client.query, client, args) : (async () => refuse())();
  const tx = new Proxy(client, {
    get: (target, name) => (name === "query" ? query : name === "release" ? refuse : Reflect.get(target, name)),
  });
  // First, so that it runs before the next statement in the client's queue is sent.
  client.connection?.prependListener("readyForQuery", onReady);
  let failure: { error: unknown } | undefined;
  await work(tx).catch((error) => {
    failure = { error };
  });
  // A failed statement rejects before PostgreSQL says whether the transaction is still there.
  if (failure && state === "open" && !connection.broken)
    await connection.query("select", undefined, ROLLBACK_WITHIN_MS).catch(() => {});
  client.connection?.off("readyForQuery", onReady);
  const isEnded = state !== "open";
  state = "over";
  if (isEnded) throw endedByHandler();
  const timeout = [connection.broken, failure?.error].find(isTransactionTimeout);
  if (timeout) throw tookTooLong(timeout);
  if (!failure) return;
  if (sqlStateOf(failure.error) === IN_FAILED_TRANSACTION) throw swallowed();
  const isLost = connection.broken && !connection.timedOut;
  throw isLost || isPassing(failure.error) ? unreachable(connection.broken ?? failure.error) : failure.error;
}

function failureAtCommit(error: unknown, connection: Connection): unknown {
  const state = sqlStateOf(error);
  const timeout = [connection.broken, error].find(isTransactionTimeout);
  if (timeout) return tookTooLong(timeout);
  if (connection.broken || !state || isPassing(error)) return unreachable(error);
  if (state === NO_SUCH_CURSOR) return endedByHandler();
  return state === IN_FAILED_TRANSACTION ? swallowed() : error;
}

/** It is the work's failure and no outage, so that a batch is split until it fits. */
function tookTooLong(cause: unknown): FeedError {
  const reason = `The handler took longer than PostgreSQL allows a transaction (${messageOf(cause)}).`;
  return new FeedError("TRANSACTION_ABORTED", reason, "Lower batchSize, or raise that limit for the user.", { cause });
}

function swallowed(): FeedError {
  const reason = "A statement of the handler failed and its error was swallowed, so PostgreSQL rolled everything back.";
  return new FeedError(
    "TRANSACTION_ABORTED",
    reason,
    "Await each query and let its error through, or use a savepoint.",
  );
}

function endedByHandler(): FeedError {
  const reason = "The handler committed, rolled back or released tx. Nothing of that transaction was kept.";
  return new FeedError("BAD_OPTION", reason, "Leave that to Kova Feed. Throw to roll back.");
}

function fail(error: unknown): never {
  throw errorFor(error);
}
