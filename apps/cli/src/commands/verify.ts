import { type Verification, verifyCopy } from "@kova-feed/postgres";
import { printable } from "@kova-feed/runtime";
import type { Call } from "../call.ts";
import { print, printJson, table } from "../output.ts";
import { ProgressLine } from "../progress.ts";

const KINDS = ["missing", "extra", "different"] as const;

type Table = Verification["tables"][number];

export async function verify(
  call: Call,
  name: string | undefined,
  options: { repair?: boolean; table?: string[] },
): Promise<void> {
  const { repair, table: tables } = options;
  const { readConfig, logger, stopSignal, json } = call;
  // Until there is a verdict, so that one that is interrupted is never taken for a good one.
  process.exitCode = 1;
  using line = new ProgressLine(logger);
  const onProgress = line.show.bind(line);
  const found = await verifyCopy({
    config: readConfig(),
    name,
    repair,
    tables,
    logger,
    signal: stopSignal(),
    onProgress,
  });
  line[Symbol.dispose]();
  if (found.right || found.repaired) process.exitCode = 0;
  await (json ? printJson(found) : print(...linesOf(found).map(printable)));
}

function linesOf(found: Verification): string[] {
  const { tables, unmatched } = found;
  const counts = table(
    ["COLLECTION", "TABLE", "ROWS", "MISSING", "EXTRA", "DIFFERENT"],
    tables.map((each) => {
      const numbers = [each.rows, ...KINDS.map((kind) => each[kind].count)];
      return {
        cells: [each.ns, each.table, ...numbers.map((number) => (each.unverified ? "-" : number))],
        warnings: [],
      };
    }),
  );
  const notes = [...tables.flatMap(notesOn), ...unmatched.map(({ reason, fix }) => `${reason} ${fix}`)];
  const parts = [tables.flatMap(wrongRowsIn), counts, notes, [verdictOf(found)]].filter((lines) => lines.length > 0);
  return parts.flatMap((lines, index) => (index > 0 ? ["", ...lines] : lines));
}

function wrongRowsIn(found: Table): string[] {
  return [...KINDS, "history" as const].flatMap((kind) => {
    const { count, ids } = found[kind];
    const listed = kind === "different" ? found.different.fields.map(describeField) : ids;
    const all = count > ids.length ? [...listed, `and ${count - ids.length} more`] : listed;
    return all.map((line) => `${kind.padEnd(9)}  ${found.table}  ${line}`);
  });
}

function describeField({
  id,
  path,
  expected = "nothing",
  found = "nothing",
}: Table["different"]["fields"][number]): string {
  return `${id}  ${path}: expected ${expected}, found ${found}`;
}

function notesOn({ table: name, unverified, misfitsByColumn }: Table): string[] {
  const misfits = Object.entries(misfitsByColumn).map(
    ([column, count]) => `${count} value(s) do not fit ${name}.${column}, and are NULL there.`,
  );
  return unverified ? [`${name} was not verified. ${unverified}`] : misfits;
}

function verdictOf({ name, right, repaired, tables }: Verification): string {
  const copy = `The copy ${JSON.stringify(name)}`;
  const hasWrongRows = tables.some((each) => wrongRowsIn(each).length > 0);
  if (right || repaired) return `${copy} ${right ? "is right" : "has been repaired"}.`;
  if (hasWrongRows) return `${copy} is NOT right. Mend it with: kova-feed verify ${name} --repair`;
  return `${copy} is NOT known to be right, for the reason above.`;
}
