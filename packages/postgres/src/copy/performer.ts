// Which statements each of the engine's steps takes, within one transaction.

import type { Differences, Outcome, Step, Tables } from "@kova-feed/copy";
import { rowsAgreeingWith } from "./check.ts";
import { about } from "./failures.ts";
import { History } from "./history.ts";
import type { Layout, MadeTable } from "./layout.ts";
import type { Maker } from "./maker.ts";
import type { Plan } from "./plan.ts";
import { historyRowOf, idDigestOf, mapperOf, type Tally } from "./rows.ts";
import { type Sql, sendRows } from "./sql.ts";
import { Staging } from "./staging.ts";
import { TableWriter } from "./table-writer.ts";
import { emptying, historyWitnessIn, WITNESSES, witnessesIn } from "./witnesses.ts";

/** Each takes a few locks until the commit, and PostgreSQL has a few thousand by default. */
const MOST_MERGED_TABLES = 300;
const CHECKED_AT_ONCE = 2_000;
const NONE = { count: 0, ids: [] };

type TableStep = Extract<Step, { ns: string }>;

export async function perform(sql: Sql, plan: Plan, maker: Maker, step: Step, tables: Tables): Promise<Outcome[]> {
  if (step.do === "make") return maker.make(tables, step.collections, step.mostNew);
  if (step.do === "merge") return merge(sql, plan, step.collections, tables);
  if (step.do === "forget") return new Staging(plan).forget(sql, [step.ns]).then(() => []);
  const table = tables.get(step.ns) as MadeTable;
  return step.do === "shape"
    ? maker.shape(table, tables, step.documents)
    : new TableWork(sql, plan, table).perform(step);
}

async function merge(sql: Sql, plan: Plan, collections: readonly string[], tables: Tables): Promise<Outcome[]> {
  const staging = new Staging(plan);
  const changed = await staging.withChanges(sql, collections);
  const later = new Set(changed.slice(MOST_MERGED_TABLES));
  const merged = collections.filter((ns) => !later.has(ns));
  const outcomes: Outcome[] = [];
  for (const ns of changed.slice(0, MOST_MERGED_TABLES))
    outcomes.push(...(await new TableWork(sql, plan, tables.get(ns) as MadeTable).merge()));
  await staging.forget(sql, merged);
  return [...outcomes, ...merged.map((ns) => ({ kind: "merged", ns }) as const)];
}

class TableWork {
  readonly #sql: Sql;
  readonly #schema: string;
  readonly #table: MadeTable;
  readonly #writer: TableWriter;
  readonly #staging: Staging;
  readonly #tally: Tally = { misfits: new Map(), replaced: 0 };

  constructor(sql: Sql, plan: Plan, table: MadeTable) {
    this.#sql = about(sql, table.layout.name);
    this.#schema = plan.schema;
    this.#table = table;
    this.#writer = new TableWriter(plan.schema, table);
    this.#staging = new Staging(plan);
  }

  async perform(step: TableStep): Promise<Outcome[]> {
    const outcomes = await this.#outcomesOf(step);
    const { misfits, replaced } = this.#tally;
    if (misfits.size + replaced === 0) return outcomes;
    return [{ kind: "mapped", ns: step.ns, losses: { misfits: Object.fromEntries(misfits), replaced } }, ...outcomes];
  }

  merge(): Promise<Outcome[]> {
    return this.#pastWitnesses(() => this.#staging.merge(this.#sql, this.#table.ns, this.#writer));
  }

  async #outcomesOf(step: TableStep): Promise<Outcome[]> {
    const { ns } = step;
    const rows = "rows" in step ? step.rows.map((row) => mapperOf(this.#table).rowOf(row, this.#tally)) : [];
    switch (step.do) {
      case "write":
        return this.#write(step, rows);
      case "fill":
        await sendRows(this.#sql, this.#table.hasHistory ? this.#history.fill : this.#writer.fill, rows);
        return this.#laidOut({ ...(await this.#lackingWitnesses()), ...(await this.#lackingHistoryWitness()) });
      case "add to history":
        await this.#history.add(this.#historySql, step.changes.map(historyRowOf), step.skipsKnown);
        return this.#laidOut(await this.#lackingHistoryWitness());
      case "reconcile history":
        return this.#reconcile(step);
      case "check":
        return this.#check(step);
      case "count differences":
        return this.#count();
      case "stage":
        await this.#staging.mark(this.#sql, ns, "delete", step.deleted.map(idDigestOf));
        await this.#staging.write(this.#sql, ns, rows);
        break;
      case "compare":
        await this.#staging.compare(this.#sql, ns, this.#writer, rows);
        break;
      case "keep":
        await this.#staging.mark(this.#sql, ns, "keep", step.keys.map(idDigestOf));
        break;
      case "seal":
        await this.#staging.seal(this.#sql, ns, this.#writer);
    }
    return [];
  }

  get #history(): History {
    return new History(this.#schema, this.#table, this.#writer);
  }

  get #historySql(): Sql {
    return about(this.#sql, this.#table.layout.history as string);
  }

  async #write({ rows: given, deleted, later }: Step & { do: "write" | "stage" }, rows: string[]): Promise<Outcome[]> {
    const { witnesses } = this.#table.layout;
    const keys = given.map(({ key }) => key);
    const write = async () => {
      await this.#writer.remove(this.#sql, deleted.map(idDigestOf));
      await this.#writer.upsert(this.#sql, rows, () => [...keys, ...later()].map(idDigestOf));
    };
    if (witnesses.some((key) => keys.includes(key) || deleted.includes(key))) return this.#pastWitnesses(write);
    await write();
    return this.#laidOut(await this.#lackingWitnesses());
  }

  /** For work that may delete a witness, or put one back into a table that has been emptied. */
  async #pastWitnesses(work: () => Promise<void>): Promise<Outcome[]> {
    const damage = await emptying(this.#sql, this.#schema, this.#table);
    if (damage.length > 0) return damage;
    await work();
    return this.#laidOut({ witnesses: await witnessesIn(this.#sql, this.#schema, this.#table.layout) });
  }

  /** Before it picks others it must see one, or a table that was emptied and then written to would pass. */
  async #lackingWitnesses(): Promise<Partial<Layout>> {
    const { layout } = this.#table;
    if (layout.witnesses.length >= WITNESSES || (await emptying(this.#sql, this.#schema, this.#table)).length > 0)
      return {};
    return { witnesses: await witnessesIn(this.#sql, this.#schema, layout) };
  }

  async #lackingHistoryWitness(): Promise<Partial<Layout>> {
    const { hasHistory, layout } = this.#table;
    if (!hasHistory || layout.historyWitness !== undefined) return {};
    return { historyWitness: await historyWitnessIn(this.#sql, this.#schema, layout.history as string) };
  }

  #laidOut(change: Partial<Layout>): Outcome[] {
    const { ns, layout } = this.#table;
    return Object.keys(change).length > 0 ? [{ kind: "laid out", ns, layout: { ...layout, ...change } }] : [];
  }

  /** An emptied table must not become deletes in its history. */
  async #reconcile({ lsn, ids }: Step & { do: "reconcile history" }): Promise<Outcome[]> {
    const damage = await emptying(this.#sql, this.#schema, this.#table);
    if (damage.length > 0) return damage;
    await this.#history.reconcile(this.#historySql, lsn, ids);
    if (ids) return this.#laidOut(await this.#lackingHistoryWitness());
    return this.#laidOut({
      historyWitness: await historyWitnessIn(this.#sql, this.#schema, this.#table.layout.history as string),
    });
  }

  async #check({ ns, digests }: Step & { do: "check" }): Promise<Outcome[]> {
    const mapper = mapperOf(this.#table);
    const outcomes: Outcome[] = [];
    for (let from = 0; from < digests.length; from += CHECKED_AT_ONCE) {
      const checked = await rowsAgreeingWith(this.#sql, this.#writer, digests.slice(from, from + CHECKED_AT_ONCE));
      const rows = checked?.map(({ key, document }) => mapper.columnsRowOf(key, document, this.#tally));
      const agrees = rows !== undefined && (await this.#staging.keepIfColumnsAgree(this.#sql, ns, this.#writer, rows));
      if (!checked || !agrees) return [{ kind: "disagrees", ns }];
      // The engine looks into them only for paths that it has yet to see.
      const documents = checked.slice(0, this.#table.slips?.length ? undefined : 1).map(({ document }) => document);
      outcomes.push({ kind: "agrees", ns, documents });
    }
    return outcomes;
  }

  async #count(): Promise<Outcome[]> {
    const { ns, hasHistory } = this.#table;
    const damage = await emptying(this.#sql, this.#schema, this.#table);
    if (damage.length > 0) return damage;
    const own = await this.#staging.differences(this.#sql, ns, this.#writer);
    const isRight = own.missing.count + own.extra.count + own.different.count === 0;
    const history: Differences["history"] =
      hasHistory && isRight ? await this.#history.differences(this.#historySql) : NONE;
    return [{ kind: "counted", ns, differences: { ...own, history } }];
  }
}
