// Does, within one transaction of the target, what the state decides: for a new plan, a batch or a notice.

import type { Change, PlacedNotice } from "@kova-feed/listener";
import { parseJson } from "@kova-feed/runtime";
import { qualified } from "../quoting.ts";
import { foldBatch } from "./batch.ts";
import { createOwnTables, createTables, inspect, type Sql, STATES_TABLE } from "./catalog.ts";
import type { Plan } from "./plan.ts";
import { Staging } from "./staging.ts";
import {
  adopt,
  isStaged,
  type Load,
  loadWith,
  type Need,
  needsAfter,
  needsOf,
  noteBackfill,
  readState,
  type State,
} from "./state.ts";
import { TableWriter } from "./table-writer.ts";
import { giveVerdict, readRequest, type TableVerdict } from "./verdicts.ts";

export async function selectState(sql: Sql, plan: Plan): Promise<State> {
  const text = `select state from ${qualified(plan.schema, STATES_TABLE)} where name = $1`;
  const [row] = (await sql.query(text, [plan.name])).rows;
  return readState(row && (parseJson(row.state) ?? null), plan);
}

export class CopyTransaction {
  readonly state: State;
  readonly #sql: Sql;
  readonly #plan: Plan;
  readonly #staging: Staging;
  readonly #writers: Map<string, TableWriter>;
  readonly #stored: string;

  /** `known` is the state after the last commit, if that was this member's. Otherwise it first makes the tables follow the plan. */
  static async open(sql: Sql, plan: Plan, known: State | undefined): Promise<CopyTransaction> {
    if (known) return new CopyTransaction(sql, plan, structuredClone(known));
    await createOwnTables(sql, plan, await inspect(sql, plan));
    const transaction = new CopyTransaction(sql, plan, await selectState(sql, plan));
    await transaction.#checkTables();
    return transaction;
  }

  private constructor(sql: Sql, plan: Plan, state: State) {
    this.state = state;
    this.#sql = sql;
    this.#plan = plan;
    this.#staging = new Staging(plan);
    this.#writers = new Map(plan.tables.map((table) => [table.ns, new TableWriter(plan, table)]));
    this.#stored = JSON.stringify(state);
  }

  async apply(changes: readonly Change[], each: readonly { json: string }[]): Promise<void> {
    const [sql, staging, { load }] = [this.#sql, this.#staging, this.state];
    for (const [ns, { written, deleted, snapshots, history }] of foldBatch(changes, each, this.#writers, this.state)) {
      const writer = this.#writers.get(ns) as TableWriter;
      await writer.addToHistory(sql, history);
      if (isStaged(load, ns)) {
        await staging.mark(sql, ns, "delete", [...deleted]);
        await staging.write(sql, ns, written.values());
      } else {
        await writer.remove(sql, [...deleted]);
        await writer.upsert(sql, written);
        if (load?.compared.includes(ns)) await staging.mark(sql, ns, "keep", [...deleted, ...written.keys()]);
      }
      await (load?.filling.includes(ns)
        ? writer.fill(sql, snapshots.values())
        : staging.compare(sql, writer, snapshots.values()));
    }
  }

  async notice(notice: PlacedNotice): Promise<void> {
    const { state } = this;
    await this.#require(needsAfter(notice, state));
    if (notice.kind === "backfill_start" && notice.load) await this.#beginVerifying(notice.load.id);
    if (!state.load || !notice.kind.startsWith("backfill_")) return;
    noteBackfill(state, state.load, notice);
    if (state.load.verifying && state.load.failure) await this.#stopVerifying(notice.load?.id);
    if (state.load?.pending.length === 0) await this.#finish(state.load, notice.lsn);
  }

  /** Call last. */
  async save(): Promise<void> {
    const { state } = this;
    if (!state.load && state.stale.length > 0) {
      const needs = state.stale.map((ns): Need => ({ ns, how: "refresh" }));
      state.load = { ...loadWith(undefined, needs), stale: state.stale.splice(0) };
    }
    const text = JSON.stringify(state);
    if (text === this.#stored) return;
    const upsert = `insert into ${qualified(this.#plan.schema, STATES_TABLE)} values ($1, $2) on conflict (name) do update set state = $2`;
    await this.#sql.query(upsert, [this.#plan.name, text]);
  }

  async #checkTables(): Promise<void> {
    const [sql, plan, state] = [this.#sql, this.#plan, this.state];
    const needs = needsOf(state, plan, await createTables(sql, plan, await inspect(sql, plan)));
    if (state.tables.some(({ ns }) => !this.#writers.has(ns))) await this.#stopVerifying();
    adopt(state, plan);
    await this.#require(needs);
    if (state.load?.pending.length === 0) await this.#finish(state.load, 0);
  }

  async #require(needs: readonly Need[]): Promise<void> {
    if (needs.length === 0) return;
    await this.#stopVerifying();
    const { load } = this.state;
    if (load)
      await this.#staging.forget(
        this.#sql,
        needs.map(({ ns }) => ns),
      );
    this.state.load = loadWith(load, needs);
  }

  /** If `verify` has asked for this load. */
  async #beginVerifying(id: string): Promise<void> {
    const { state } = this;
    if (id === state.load?.id || !(await readRequest(this.#sql, this.#plan, id))) return;
    await this.#checkTables();
    if (state.load) return giveVerdict(this.#sql, this.#plan, id, { interrupted: true });
    const needs = state.tables.map(({ ns }): Need => ({ ns, how: "refresh" }));
    state.load = { ...loadWith(undefined, needs, id), verifying: true };
  }

  async #stopVerifying(id = this.state.load?.id): Promise<void> {
    const { load } = this.state;
    if (!load?.verifying || id === undefined) return;
    await giveVerdict(this.#sql, this.#plan, id, { interrupted: true, failure: load.failure });
    await this.#staging.clear(this.#sql);
    this.state.load = undefined;
  }

  async #finish(load: Load, lsn: number): Promise<void> {
    const [sql, staging] = [this.#sql, this.#staging];
    const { compared, frozen, verifying } = load;
    const writers = [...this.#writers.values()].filter(({ table }) => frozen || compared.includes(table.ns));
    if (writers.length > 0) await staging.analyze(sql);
    if (!verifying || (await this.#giveVerdict(load.id, writers))) {
      for (const writer of writers) await staging.merge(sql, writer, compared.includes(writer.table.ns), lsn);
    }
    await staging.clear(sql);
    this.state.load = undefined;
  }

  /** True if what differs is to be repaired. */
  async #giveVerdict(id: string, writers: readonly TableWriter[]): Promise<boolean> {
    const [sql, plan, { losses, stale }] = [this.#sql, this.#plan, this.state];
    const request = await readRequest(sql, plan, id);
    if (!request) return false;
    const tables: TableVerdict[] = [];
    for (const writer of writers) {
      const { ns, name } = writer.table;
      const rows = Number((await sql.query(`select count(*) from ${writer.name}`)).rows[0].count);
      tables.push({
        ns,
        table: name,
        rows,
        ...(await this.#staging.differences(sql, writer)),
        misfits: 0,
        replaced: 0,
        ...losses[ns],
      });
    }
    await giveVerdict(sql, plan, id, { tables, stale });
    return request.repair;
  }
}
