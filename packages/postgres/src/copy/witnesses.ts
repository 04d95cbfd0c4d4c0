/**
 * Tells when someone else has emptied a table or its history. A few rows stand witness: the copy picks others whenever it
 * deletes one itself, so if all are gone, it was not the copy. That needs no trigger, and outlasts a dump and a VACUUM FULL.
 */

import type { Outcome } from "@kova-feed/copy";
import { literal, qualified } from "../quoting.ts";
import type { Layout, MadeTable } from "./layout.ts";
import { idDigestOf } from "./rows.ts";
import type { Sql } from "./sql.ts";

/** With only one, deleting a single row by hand could reload a table. */
export const WITNESSES = 3;

/** One query for all. It fails for a table that has been dropped, and takes no parameters. */
export function damageQuery(schema: string, tables: readonly MadeTable[]): string {
  const lookAt = ({ layout, hasHistory }: MadeTable, index: number) => {
    const { name, history, witnesses, historyWitness } = layout;
    const keys = witnesses.map((key) => literal(idDigestOf(key)));
    const isGone = (table: string, where: string | false) =>
      `${where !== false} and not exists (select from ${qualified(schema, table)} where ${where})`;
    const table = isGone(name, keys.length > 0 && `id_digest in (${keys})`);
    const rows =
      hasHistory && history && isGone(history, historyWitness !== undefined && `seq = ${literal(historyWitness)}`);
    return `(${index}, ${table}, ${rows || false})`;
  };
  return `select * from (values ${tables.map(lookAt)}) v(index, "table", history) where "table" or history`;
}

export function damageIn(
  tables: readonly MadeTable[],
  rows: { index: number; table: boolean; history: boolean }[],
): Outcome[] {
  return rows.flatMap(({ index, table, history }): Outcome[] => {
    const { ns, layout } = tables[index] as MadeTable;
    const witnesses = table ? [] : layout.witnesses;
    const historyWitness = history ? undefined : layout.historyWitness;
    return [
      { kind: "laid out", ns, layout: { ...layout, witnesses, historyWitness } },
      ...(table ? [{ kind: "emptied", ns, what: "table" } as const] : []),
      ...(history ? [{ kind: "emptied", ns, what: "history" } as const] : []),
    ];
  });
}

/** Empty if the table still has a witness. */
export async function emptying(sql: Sql, schema: string, table: MadeTable): Promise<Outcome[]> {
  if (table.layout.witnesses.length === 0) return [];
  const own = [{ ...table, hasHistory: false }];
  return damageIn(own, (await sql.query(damageQuery(schema, own))).rows);
}

export async function witnessesIn(sql: Sql, schema: string, { name }: Layout): Promise<string[]> {
  const text = `select encode(id_digest, 'hex') as key from ${qualified(schema, name)} order by id_digest limit ${WITNESSES}`;
  return (await sql.query(text)).rows.map(({ key }) => key);
}

/** The latest row, which is the last that a user's own pruning would take. */
export async function historyWitnessIn(sql: Sql, schema: string, history: string): Promise<string | undefined> {
  return (await sql.query(`select max(seq)::text as seq from ${qualified(schema, history)}`)).rows[0].seq ?? undefined;
}
