import { writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { startIggy } from "@kova-feed/testkit";
import { Command, Option } from "commander";
import type { Plan } from "./arena.ts";
import { chartOf } from "./chart.ts";
import { watchStolenTime } from "./host.ts";
import { type Row, tableOf } from "./rows.ts";
import { copy, copyGrowth, copyTransaction } from "./sections/copy.ts";
import { effects } from "./sections/effects.ts";
import { backfill, hugeRecord, idle, tenfold } from "./sections/footprint.ts";
import { gateway } from "./sections/gateway.ts";
import { members, shards } from "./sections/growth.ts";
import { hook } from "./sections/hook.ts";
import { overHttp } from "./sections/http.ts";
import { latency } from "./sections/latency.ts";
import { letters } from "./sections/letters.ts";
import { idleGroups, shortLeases } from "./sections/rest.ts";
import { router } from "./sections/router.ts";
import { MAIN, throughput } from "./sections/throughput.ts";

type Options = Plan & { debezium: boolean; against?: string; only?: string[]; out: string; chart?: string };

const SECTIONS: Record<string, (options: Options) => Promise<Row[]>> = {
  main: (options) => throughput(options, MAIN),
  collection: (options) => throughput(options, { ...MAIN, name: "Relay, one collection", include: ["bench.orders"] }),
  database: (options) => throughput(options, { ...MAIN, name: "Relay, one database", include: ["bench.*"] }),
  small: (options) => throughput(options, { name: "Relay, 250 B", documents: 30_000, sizeBytes: 250 }),
  large: (options) => throughput(options, { name: "Relay, 20 KB", documents: 2_500, sizeBytes: 20_000 }),
  transactions: (options) =>
    throughput(options, { name: "Relay, transactions", documents: 16_000, sizeBytes: 1_000, transactions: true }),
  effects: async (options) => [
    ...(await effects(options, { name: "250 B", sizeBytes: 250 })),
    ...(await effects(options, { name: "1 KB", sizeBytes: 1_000 })),
  ],
  copy,
  "copy-growth": copyGrowth,
  "copy-transaction": copyTransaction,
  hook,
  latency,
  idle,
  "idle-groups": idleGroups,
  "short-leases": shortLeases,
  tenfold,
  huge: hugeRecord,
  http: overHttp,
  gateway,
  letters,
  backfill,
  shards,
  router,
  members,
};

const options = new Command("bench")
  .description("Measures Kova Feed beside its peers. Prints a table and writes JSON.")
  .addOption(new Option("--only <sections...>", "run only these").choices(Object.keys(SECTIONS)))
  .option("--scale <factor>", "multiplies every size", Number, 1)
  .option("--repeats <n>", "rounds of each comparison", Number, 3)
  .option("--no-debezium", "leave Debezium out")
  .option(
    "--against <directory>",
    "also compare the relay and the listener with those in a built checkout of another commit",
  )
  .option("--out <file>", "where the JSON goes", "bench-results.json")
  .option("--chart <file>", "also draw the main comparison, as SVG")
  .parse()
  .opts<Options>();

const iggy = await startIggy();
await iggy[Symbol.asyncDispose]();
const warning = iggy.standIn ? "\n!!! THIS IS THE STAND-IN, NOT IGGY. THESE FIGURES MEAN NOTHING. !!!\n" : "";
const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}`;
console.error(warning);

const [rows, stolenShare] = [[] as Row[], watchStolenTime()];
for (const [name, section] of Object.entries(SECTIONS)) {
  if (options.only && !options.only.includes(name)) continue;
  console.error(`Measuring: ${name}`);
  rows.push(...(await section(options)));
  const { scale, repeats } = options;
  writeFileSync(
    options.out,
    `${JSON.stringify({ machine, iggy: iggy.description, scale, repeats, stolen: stolenShare(), rows }, null, 2)}\n`,
  );
}
if (options.chart) writeFileSync(options.chart, chartOf(rows.filter(({ measure }) => measure === MAIN.name)));
console.log(
  `${machine}; ${iggy.description}; ${(100 * stolenShare()).toFixed(1)}% of CPU time stolen\n\n${tableOf(rows)}\n${warning}`,
);
