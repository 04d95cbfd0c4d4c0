import { type Verification, verifyCopy } from "@kova-feed/postgres";
import { printable } from "@kova-feed/runtime";
import type { Call } from "../call.ts";
import { print, printJson, table } from "../output.ts";
import { ProgressLine } from "../progress.ts";

const KINDS = ["missing", "extra", "different"] as const;

export async function verify(call: Call, name: string | undefined, { repair }: { repair?: boolean }): Promise<void> {
  const { readConfig, logger, stopSignal, json } = call;
  // Until there is a verdict, so that one that is interrupted is never taken for a good one.
  process.exitCode = 1;
  using line = new ProgressLine(logger);
  const onProgress = line.show.bind(line);
  const found = await verifyCopy({ config: readConfig(), name, repair, logger, signal: stopSignal(), onProgress });
  line[Symbol.dispose]();
  if (found.right || found.repaired) process.exitCode = 0;
  await (json ? printJson(found) : print(...linesOf(found).map(printable)));
}

function linesOf({ name, right, repaired, tables }: Verification): string[] {
  const copy = `The copy ${JSON.stringify(name)}`;
  const verdict = repaired ? "has been repaired." : `is NOT right. Mend it with: kova-feed verify ${name} --repair`;
  const counts = table(
    ["COLLECTION", "TABLE", "ROWS", "MISSING", "EXTRA", "DIFFERENT"],
    tables.map((each) => ({
      cells: [each.ns, each.table, each.rows, ...KINDS.map((kind) => each[kind].count)],
      warnings: [],
    })),
  );
  const rows = tables.flatMap((each) =>
    KINDS.flatMap((kind) => {
      const { count, ids } = each[kind];
      const listed = count > ids.length ? [...ids, `and ${count - ids.length} more`] : ids;
      return listed.map((id) => `${kind.padEnd(9)}  ${each.table}  ${id}`);
    }),
  );
  return [...(right ? [] : [...rows, ""]), ...counts, "", `${copy} ${right ? "is right." : verdict}`];
}
