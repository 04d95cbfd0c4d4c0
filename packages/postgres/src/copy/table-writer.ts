// The statements that change one copied table.

import { qualified, quoted } from "../quoting.ts";
import { sqlStateOf } from "../refusals.ts";
import { autoColumns, type Column, declaredColumns, idColumnOf, type MadeTable, numericIdColumns } from "./layout.ts";
import { type Sql, sendRows, sentAs } from "./sql.ts";
import { valueAt } from "./views.ts";

/** Of a unique index, and of an exclusion constraint. */
const COLLISIONS = ["23505", "23P01"];

export class TableWriter {
  readonly name: string;
  /** The column with the id as text. */
  readonly id: string;
  /** Names a row's fields, and their types, as `x`. */
  readonly asRow: string;
  /** Beside `id` and `doc`, those that the document decides. */
  readonly columns: readonly Column[];
  /** Those whose values PostgreSQL takes from the document, which saves sending them twice. */
  readonly #extracted: ReadonlySet<Column>;

  constructor(schema: string, table: MadeTable) {
    const { layout } = table;
    const auto = autoColumns(table);
    this.name = qualified(schema, layout.name);
    this.id = idColumnOf(layout);
    this.columns = [...numericIdColumns(layout), ...declaredColumns(table), ...auto];
    this.#extracted = new Set(auto.filter(({ type }) => type === "jsonb"));
    const sent = this.columns.map(
      (each) => `, ${quoted(each.name)} ${this.#extracted.has(each) ? "boolean" : each.type}`,
    );
    this.asRow = `x(id_digest bytea, lsn bigint, changed_at timestamptz, ${this.id} text, doc jsonb${sent.join("")})`;
  }

  get #names(): string[] {
    return this.columns.map(({ name }) => quoted(name));
  }

  /** What the columns hold in the table's row `t`. */
  get kept(): string[] {
    return this.#names.map((name) => `t.${name}`);
  }

  /** What they should hold for the row `x`. */
  expected(document = "x.doc"): string[] {
    return this.columns.map((column) => {
      const sent = `x.${quoted(column.name)}`;
      return this.#extracted.has(column) ? `case when ${sent} then ${valueAt(document, column.path)} end` : sent;
    });
  }

  #insertFrom(source: string): string {
    const own = ["id_digest", "lsn", "changed_at", this.id, "doc"];
    const values = [...own.map((name) => `x.${name}`), ...this.expected()];
    return `insert into ${this.name} as t (${[...own, ...this.#names]}) select ${values} from ${source}`;
  }

  /** An upsert of the rows `x` in `source`. With `keepsTimes`, a row whose document is the same keeps its lsn and time. */
  upsertFrom(source: string, keepsTimes = false): string {
    const timeOf = (name: string) =>
      keepsTimes ? `case when t.doc = excluded.doc then t.${name} else excluded.${name} end` : `excluded.${name}`;
    const changes = [
      ...["lsn", "changed_at"].map((name) => `${name} = ${timeOf(name)}`),
      ...[this.id, "doc", ...this.#names].map((name) => `${name} = excluded.${name}`),
    ];
    return `${this.#insertFrom(source)} on conflict (id_digest) do update set ${changes}`;
  }

  /** For a table that is being filled, from the rows that are sent. A row that is there already is at least as new. */
  get fill(): string {
    return `${this.#insertFrom(sentAs(this.asRow))} on conflict (id_digest) do nothing`;
  }

  async remove(sql: Sql, idDigests: readonly string[]): Promise<void> {
    if (idDigests.length > 0)
      await sql.query(`delete from ${this.name} where id_digest = any($1::bytea[])`, [idDigests]);
  }

  /** `idDigests` gives those of these rows, and of any others that the transaction will write. */
  async upsert(sql: Sql, rows: readonly string[], idDigests: () => string[]): Promise<void> {
    if (rows.length === 0) return;
    const write = () => sendRows(sql, this.upsertFrom(sentAs(this.asRow)), rows);
    await this.despiteCollisions(sql, write, "id_digest = any($1::bytea[])", () => [idDigests()]);
  }

  /**
   * PostgreSQL checks a unique index row by row, so it refuses two rows that swap their values. Those rows are then
   * emptied first. Deleting them instead would lose the user's own columns, and cascade.
   */
  async despiteCollisions(
    sql: Sql,
    write: () => Promise<unknown>,
    where: string,
    values: () => unknown[],
  ): Promise<void> {
    await sql.query("savepoint kova_feed");
    await write().catch(async (error) => {
      if (!COLLISIONS.includes(sqlStateOf(error) ?? "")) throw error;
      await sql.query("rollback to kova_feed");
      const emptied = this.columns.filter(({ name }) => name !== "id").map(({ name }) => `, ${quoted(name)} = null`);
      await sql.query(`update ${this.name} set doc = '{}'${emptied.join("")} where ${where}`, values());
      await write();
    });
    await sql.query("release kova_feed");
  }
}
