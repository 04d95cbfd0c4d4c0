// Says what to do about a failure of the copy's own statements.

import { FeedError, isFeedError } from "@kova-feed/protocol";
import { messageOf } from "@kova-feed/runtime";
import { qualified } from "../quoting.ts";
import { errorFor, sqlStateOf } from "../refusals.ts";
import type { Plan } from "./plan.ts";
import type { Sql } from "./sql.ts";

const LOCK_NOT_AVAILABLE = "55P03";
/** The loop then splits its batch, whose halves touch fewer tables. */
const OUT_OF_LOCKS = "53200";

/** The strongest locks first. Never their statements, which can hold data. */
const HOLDERS = `select l.pid, l.mode, a.usename as user, a.application_name as application,
  extract(epoch from now() - a.xact_start)::int as seconds
  from pg_locks l left join pg_stat_activity a using (pid)
  where l.relation = to_regclass($1) and l.granted and a.application_name is distinct from current_setting('application_name')
    and l.database = (select oid from pg_database where datname = current_database())
  order by l.mode <> 'AccessExclusiveLock', l.mode = 'AccessShareLock', a.xact_start limit 1`;

const tablesOfErrors = new WeakMap<object, string>();

/** Its failures are taken to concern that table. */
export function about(sql: Sql, table: string): Sql {
  return {
    query: (text, values) =>
      sql.query(text, values).catch((error) => {
        // The last to say so is the most precise.
        tablesOfErrors.set(error, table);
        throw error;
      }),
  };
}

/** For a failure to connect, or of a statement outside the copy's transaction. */
export function connectionError(error: unknown, { name }: Plan): FeedError {
  const known = errorFor(error, "a statement");
  if (!known.fix.includes("the pool")) return known;
  const where = `the key "to" of the copy ${JSON.stringify(name)}`;
  const fix = known.fix
    .replace(/the pool(?:'s URL)?/, where)
    .replace("and password in", "and password (or PGPASSWORD) in");
  return new FeedError(known.code, known.reason, fix, { cause: known.cause });
}

/** A statement that PostgreSQL refuses becomes an outage: no smaller batch would fare better, and someone must act. */
export async function explained(error: unknown, plan: Plan, outside: Sql): Promise<unknown> {
  if (isFeedError(error)) return connectionError(error, plan);
  const state = sqlStateOf(error);
  if (!state || state === OUT_OF_LOCKS) return error;
  const name = tablesOfErrors.get(error as object);
  const table = name === undefined ? "one of the copy's tables" : qualified(plan.schema, name);
  const why = messageOf(error).slice(0, 200);
  if (state === LOCK_NOT_AVAILABLE) return lockedError(table, name === undefined ? undefined : outside);
  if (state.startsWith("23")) {
    const fix = "Drop it. If the documents keep it at the end of each transaction, make it DEFERRABLE instead.";
    return new FeedError("BUSY", `A constraint that was added to the copy refuses a row (${why}).`, fix);
  }
  return new FeedError(
    "BUSY",
    `PostgreSQL refused a statement on ${table} (${why}).`,
    "It is tried again. Run `kova-feed doctor`.",
  );
}

async function lockedError(table: string, sql: Sql | undefined): Promise<FeedError> {
  const [holder] = (await sql?.query(HOLDERS, [table]).catch(() => undefined))?.rows ?? [];
  if (!holder)
    return new FeedError("BUSY", `The copy waits for a lock on ${table}.`, "It is tried again. See pg_locks.");
  const { pid, mode, user, application, seconds } = holder;
  const who = [user, application, seconds !== null && `for ${seconds} s`].filter(Boolean).join(", ");
  const reason = `The copy waits for ${table}, on which process ${pid} (${who}) holds an ${mode}.`.replace(
    /an (?=[RS])/,
    "a ",
  );
  return new FeedError("BUSY", reason, `It is tried again. To end that process: SELECT pg_terminate_backend(${pid})`);
}
