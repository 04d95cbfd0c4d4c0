// What `verify` and the running copy tell each other: one row for each request, to which the copy adds its verdict.

import { qualified } from "../quoting.ts";
import { type Sql, VERDICTS_TABLE } from "./catalog.ts";
import type { Plan } from "./plan.ts";
import type { Losses } from "./rows.ts";
import type { Differences } from "./staging.ts";

export interface TableVerdict extends Differences, Losses {
  ns: string;
  table: string;
  /** How many it had before any repair. */
  rows: number;
}

/** `stale` names the collections that had a change without an image meanwhile. */
export type Verdict = { tables: TableVerdict[]; stale: string[] } | { interrupted: true; failure?: string | undefined };

const tableOf = ({ schema }: Plan) => qualified(schema, VERDICTS_TABLE);

/** `id` is that of the load which will serve it. */
export async function addRequest(sql: Sql, plan: Plan, id: string, repair: boolean): Promise<void> {
  await sql.query(`delete from ${tableOf(plan)} where asked_at < now() - interval '7 days'`);
  await sql.query(`insert into ${tableOf(plan)} values ($1, $2, $3) on conflict do nothing`, [id, plan.name, repair]);
}

export async function removeRequest(sql: Sql, plan: Plan, id: string): Promise<void> {
  await sql.query(`delete from ${tableOf(plan)} where id = $1`, [id]);
}

/** Undefined unless it still waits for its verdict. */
export async function readRequest(sql: Sql, plan: Plan, id: string): Promise<{ repair: boolean } | undefined> {
  const text = `select repair from ${tableOf(plan)} where id = $1 and copy = $2 and verdict is null`;
  return (await sql.query(text, [id, plan.name])).rows[0];
}

export async function giveVerdict(sql: Sql, plan: Plan, id: string, verdict: Verdict): Promise<void> {
  await sql.query(`update ${tableOf(plan)} set verdict = $2 where id = $1`, [id, JSON.stringify(verdict)]);
}

/** A request that is gone, as after a restore of the target, counts as interrupted. */
export async function readVerdict(sql: Sql, plan: Plan, id: string): Promise<Verdict | undefined> {
  const [row] = (await sql.query(`select verdict from ${tableOf(plan)} where id = $1`, [id])).rows;
  return row ? (JSON.parse(row.verdict) ?? undefined) : { interrupted: true };
}
