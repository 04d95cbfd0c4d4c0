// Creates the copy's tables, columns and views.

import type { Lack, Outcome, Tables } from "@kova-feed/copy";
import { isFeedError, type JsonObject } from "@kova-feed/protocol";
import { random } from "@kova-feed/runtime";
import { qualified, quoted } from "../quoting.ts";
import { type Blueprint, blueprintOf, type Naming, namingsOf, ownersOf } from "./blueprint.ts";
import {
  forbidden,
  keyPrefixOf,
  mayNotCreate,
  type Relation,
  readRelations,
  requireWritable,
  type Server,
  STATES_TABLE,
} from "./catalog.ts";
import { about } from "./failures.ts";
import { grown, surveyOf } from "./growth.ts";
import { migrateIds } from "./id-migration.ts";
import { type Column, idColumnOf, type Layout, type MadeTable, TEXT_OF_NUMERIC_ID } from "./layout.ts";
import type { Plan } from "./plan.ts";
import { alter, type Sql } from "./sql.ts";
import { viewStatement } from "./views.ts";
import { historyWitnessIn, witnessesIn } from "./witnesses.ts";

/** "kova". Copies that share a schema create their common tables in turn. */
const CREATION_LOCK = "select pg_advisory_xact_lock(1802466913)";

/** It takes fewer locks than a new table does. */
const COST_OF_ADOPTION = 1 / 16;

type Relations = ReadonlyMap<string, Relation>;

const definitionOf = ({ name, type }: Column) => `${quoted(name)} ${type}`;

export class Maker {
  readonly #sql: Sql;
  readonly #plan: Plan;
  readonly #server: Server;

  constructor(sql: Sql, plan: Plan, server: Server) {
    this.#sql = sql;
    this.#plan = plan;
    this.#server = server;
  }

  async makeSchema(): Promise<void> {
    if (this.#server.hasSchema) return;
    this.#requireCreate();
    await this.#sql.query(`${CREATION_LOCK}; create schema if not exists ${quoted(this.#plan.schema)}`);
  }

  async makeOwnTables(): Promise<void> {
    const { stagingTable } = this.#plan;
    const columnsOf = {
      [STATES_TABLE]: "name text primary key, state text not null",
      [stagingTable]: "ns text, id_digest bytea, action text not null, fields jsonb, primary key (ns, id_digest)",
    };
    for (const name of await this.checkOwnTables())
      await this.#sql.query(`${CREATION_LOCK}; create table if not exists ${this.#named(name)} (${columnsOf[name]})`);
  }

  /** Gives those that are missing. */
  async checkOwnTables(): Promise<string[]> {
    const names = [STATES_TABLE, this.#plan.stagingTable];
    const relations = await readRelations(this.#sql, this.#plan, names);
    for (const relation of relations.values()) requireWritable(this.#server, this.#plan, relation);
    if (relations.size < names.length) this.#requireCreate();
    return names.filter((name) => !relations.has(name));
  }

  /** Changes nothing. It rejects for a missing privilege, and for a table that the config names and that cannot be used. */
  async inspect(tables: Tables, collections: readonly string[]) {
    const namings = namingsOf(this.#plan, tables, collections);
    const names = namings.flatMap(({ name, history, former }) => {
      const views = (former?.layout as Layout | undefined)?.views ?? [];
      return [name, history ?? [], views.map((view) => view.name)].flat();
    });
    const relations = await readRelations(this.#sql, this.#plan, names);
    const found = namings.map((naming) => {
      const blueprint = blueprintOf(this.#plan, naming, relations);
      if (!isFeedError(blueprint)) this.#requirePrivileges(naming, blueprint, relations);
      else if (naming.table.name !== undefined) throw blueprint;
      return { naming, blueprint };
    });
    return { found, relations };
  }

  async make(tables: Tables, collections: readonly string[], mostNew: number): Promise<Outcome[]> {
    const { found, relations } = await this.inspect(tables, collections);
    const outcomes: Outcome[] = [];
    let room = mostNew;
    for (const { naming, blueprint } of found) {
      const { ns } = naming.table;
      if (isFeedError(blueprint)) {
        outcomes.push({
          kind: "refused",
          ns,
          problem: { code: "NO_TABLE", reason: blueprint.reason, fix: blueprint.fix },
        });
        continue;
      }
      const lacked = lackOf(naming, blueprint, relations);
      const cost = lacked.length > 0 ? 1 : blueprint.isAdopted ? COST_OF_ADOPTION : 0;
      room -= cost;
      if (cost > 0 && room < 0) outcomes.push({ kind: "put off", ns });
      else outcomes.push(await this.#complete(naming, blueprint, relations, lacked));
    }
    return outcomes;
  }

  async shape(table: MadeTable, tables: Tables, documents: readonly JsonObject[]): Promise<Outcome[]> {
    const { ns, layout: before } = table;
    const survey = surveyOf(table, documents);
    // Names do not matter yet, so the catalog is read only when there is something to add.
    let growth = grown(table, survey, { column: () => false, relation: () => false });
    if (growth.layout === before) return growth.isFull && !table.isFull ? [{ kind: "laid out", ns, ...growth }] : [];
    const owners = ownersOf(tables);
    const taken = new Map<string, Relation>();
    for (let known = -1; taken.size > known; ) {
      known = taken.size;
      const names = [before.name, ...growth.layout.views.slice(before.views.length).map(({ name }) => name)];
      for (const [name, relation] of await readRelations(this.#sql, this.#plan, names)) taken.set(name, relation);
      const column = (name: string) => Object.hasOwn(taken.get(before.name)?.columns ?? {}, name);
      growth = grown(table, survey, { column, relation: (name) => taken.has(name) || owners.has(name) });
    }
    const { layout } = growth;
    const name = this.#named(layout.name);
    const numericId = [
      `alter table ${name} rename id to ${TEXT_OF_NUMERIC_ID}`,
      `alter table ${name} add id numeric`,
      `create index on ${name} (id)`,
    ];
    await alter(about(this.#sql, layout.name), [
      ...(layout.idType === "numeric" && before.idType !== "numeric" ? numericId : []),
      ...this.#additions(layout, layout.columns.slice(before.columns.length)),
      ...this.#views(layout, (view) => !before.views.includes(view)),
    ]);
    return [{ kind: "laid out", ns, ...growth }];
  }

  async #complete(naming: Naming, blueprint: Blueprint, relations: Relations, lacked: Lack[]): Promise<Outcome> {
    const { table, name, history } = naming;
    const { schema } = this.#plan;
    const sql = about(this.#sql, name);
    const layout = { ...blueprint.layout };
    if (lacked.includes("table")) await this.#createTable(layout, blueprint.missing);
    else await alter(sql, this.#additions(layout, blueprint.missing));
    if (lacked.includes("history")) {
      await this.#createHistory(history as string);
      layout.historyWitness = undefined;
    }
    if (table.isAuto)
      await alter(
        sql,
        this.#views(layout, (view) => !relations.has(view.name)),
      );
    if (blueprint.isAdopted) {
      const ownHistory = history !== undefined && relations.has(history) ? history : undefined;
      if (await migrateIds(sql, this.#named(name), ownHistory && this.#named(ownHistory))) lacked.push("content");
      layout.witnesses = await witnessesIn(sql, schema, layout);
      layout.historyWitness = ownHistory && (await historyWitnessIn(sql, schema, ownHistory));
    }
    return { kind: "made", ns: table.ns, storedAs: name, layout, lacked, hasRows: layout.witnesses.length > 0 };
  }

  async #createTable(layout: Layout, columns: readonly Column[]): Promise<void> {
    const name = this.#named(layout.name);
    const id = idColumnOf(layout);
    const own = [`${id} text not null`, "doc jsonb not null", "lsn bigint not null", "changed_at timestamptz not null"];
    const all = [...own, ...columns.map(definitionOf), `id_digest bytea ${this.#primaryKey("rows")}`];
    // An id can be far longer than a B-tree allows.
    await this.#sql.query(`create table ${name} (${all}); create index on ${name} using hash (${id})`);
    if (layout.idType === "numeric") await this.#sql.query(`create index on ${name} (id)`);
  }

  async #createHistory(history: string): Promise<void> {
    const name = this.#named(history);
    // A hash index slows down with each further row of one id.
    await this.#sql.query(`create table ${name} (op text not null, id text not null, before jsonb, after jsonb, lsn bigint not null,
        changed_at timestamptz not null, transaction_id text, context jsonb, snapshot boolean not null default false,
        seq bigint generated always as identity ${this.#primaryKey("history")});
      create index on ${name} using spgist (id)`);
  }

  #additions({ name }: Layout, columns: readonly Column[]): string[] {
    return columns.length > 0
      ? [`alter table ${this.#named(name)} ${columns.map((each) => `add ${definitionOf(each)}`)}`]
      : [];
  }

  #views({ name, views }: Layout, isDue: (view: Layout["views"][number]) => boolean): string[] {
    return views.filter(isDue).map((view) => viewStatement(this.#plan.schema, name, view, this.#server.version));
  }

  /** The random part keeps a table that a user has renamed from standing in the way of its successor. */
  #primaryKey(kind: "rows" | "history"): string {
    return `constraint ${keyPrefixOf(this.#plan, kind)}${random.bytes(6).toString("hex")} primary key`;
  }

  #requirePrivileges(naming: Naming, blueprint: Blueprint, relations: Relations): void {
    const { table, name, history = "" } = naming;
    const own = relations.get(name);
    const lacked = lackOf(naming, blueprint, relations);
    if (lacked.includes("table") || lacked.includes("history") || table.isAuto) this.#requireCreate();
    for (const relation of [own, table.hasHistory ? relations.get(history) : undefined])
      if (relation) requireWritable(this.#server, this.#plan, relation);
    if (own && !own.mayAlter && (blueprint.missing.length > 0 || table.isAuto))
      throw forbidden(
        this.#server,
        `add a column to ${this.#named(name)}`,
        `ALTER TABLE ${this.#named(name)} OWNER TO`,
      );
  }

  #requireCreate(): void {
    if (!this.#server.mayCreate) throw mayNotCreate(this.#server, this.#plan);
  }

  #named(name: string): string {
    return qualified(this.#plan.schema, name);
  }
}

function lackOf({ table, name, history = "" }: Naming, { missing }: Blueprint, relations: Relations): Lack[] {
  const lacked: Lack[] = [];
  if (!relations.has(name)) lacked.push("table");
  else if (missing.length > 0) lacked.push("content");
  if (table.hasHistory && !relations.has(history)) lacked.push("history");
  return lacked;
}
