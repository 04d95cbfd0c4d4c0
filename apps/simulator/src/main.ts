import { Command } from "commander";
import { simulate } from "./simulate.ts";

const options = new Command("simulate")
  .description("Runs the feed under simulated faults, one seed after another, and checks every guarantee.")
  .option("--faults <n>", "go on until this many faults have struck", Number, 10_000)
  .option("--from <n>", "the first seed", Number, 1)
  .option("--seed <n>", "replay this seed alone, and print its trace", Number)
  .option("--step <n>", "take every nth seed, to run one kind of workload; see docs/testing.md", Number, 1)
  .option("--keep-going", "do not stop at the first seed that fails")
  .parse()
  .opts<{ faults: number; from: number; step: number; seed?: number; keepGoing?: boolean }>();

let seed = options.seed ?? options.from;
const replay = () => `Replay it with: npm run simulate -- --seed ${seed}`;
// A rejection that the feed leaves unhandled ends this process, and must name its seed too.
process.on("uncaughtExceptionMonitor", () => console.error(`Seed ${seed} crashed. ${replay()}`));

// Stacks cost a tenth of a run, and only a replay needs them.
if (options.seed === undefined) Error.stackTraceLimit = 0;

const faults = new Map<string, number>();
const totals = { runs: 0, failed: 0, faults: 0, writes: 0, virtualHours: 0 };
for (; totals.faults < options.faults; seed += options.step) {
  const report = await simulate(String(seed), options.seed === undefined ? {} : { onLine: console.log });
  for (const [name, count] of Object.entries(report.faults)) {
    faults.set(name, (faults.get(name) ?? 0) + count);
    totals.faults += count;
  }
  totals.runs++;
  totals.writes += report.writes;
  totals.virtualHours += report.virtualSeconds / 3_600;
  if (options.seed !== undefined) console.log(report.plan, `fingerprint ${report.fingerprint}`);
  for (const { rule, count, examples } of report.violations) {
    console.log(`Seed ${seed} breaks "${rule}" ${count} time(s): ${examples.join("; ")}`);
  }
  if (report.violations.length > 0) {
    totals.failed++;
    console.log(replay());
  }
  if (options.seed !== undefined || (totals.failed > 0 && !options.keepGoing)) break;
}
if (options.seed === undefined) console.table(Object.fromEntries([...faults].sort(([, a], [, b]) => b - a)));
console.log(
  { ...totals, virtualHours: Number(totals.virtualHours.toFixed(1)) },
  totals.failed > 0 ? "FAILED" : "Clean.",
);
process.exitCode = totals.failed > 0 ? 1 : 0;
