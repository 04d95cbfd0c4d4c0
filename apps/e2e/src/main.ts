import { nowMs } from "@kova-feed/testkit";
import { Command, Option } from "commander";
import { COPY_FAULTS } from "./bank/copy-faults.ts";
import { BANK_FAULTS } from "./bank/faults.ts";
import { type CheckOptions, check, complaintsOf } from "./check.ts";
import { CLUSTER_FAULTS } from "./cluster-faults.ts";
import { FAULTS } from "./faults.ts";
import { SHARD_FAULTS } from "./shard-faults.ts";

const BANK = { partitions: 4, writesPerSecond: 40, writes: 0 };

const options = new Command("faults")
  .description("Runs numbered writes under a seeded schedule of faults, then checks every guarantee.")
  .option("--seed <text>", "decides the schedule and the writes", "1")
  .option("--faults <n>", "how many faults", Number, 200)
  .option("--writes <n>", "at least this many acknowledged writes", Number, 200_000)
  .option("--writes-per-second <n>", "the pace that the writers aim for", Number, 160)
  .option("--partitions <n>", "of the topic and of the watcher", Number, 1)
  .addOption(
    new Option("--only <faults...>", "strike with these kinds alone").choices(
      Object.keys({ ...FAULTS, ...CLUSTER_FAULTS, ...BANK_FAULTS, ...COPY_FAULTS, ...SHARD_FAULTS }),
    ),
  )
  .option("--lease-ms <n>", "of relays and members (default: 5000 and 3000)", Number)
  .addOption(new Option("--cluster", "run three nodes of Iggy, and strike each of them").conflicts(["bank", "copy"]))
  .addOption(new Option("--bank", "add the bank workload and its faults").implies(BANK))
  .addOption(
    new Option("--copy", "add the bank, a copy of it in PostgreSQL, and its faults").implies({ ...BANK, bank: true }),
  )
  .addOption(
    new Option("--sharded", "run the bank and its copy on two shards behind two routers, and strike those")
      .conflicts("cluster")
      .implies({ ...BANK, writesPerSecond: 20, partitions: 2, bank: true, copy: true }),
  )
  .addOption(
    new Option("--without <option>", "have the bank leave this out").choices([
      "wholeTransactions",
      "exactlyOnce",
      "snapshot",
    ]),
  )
  .parse()
  .opts<CheckOptions>();

const onFault = (name: string, count: number) =>
  console.error(`${count}/${options.faults} ${name}, at ${Math.round(nowMs())}`);
const report = await check({ ...options, onFault });
const { faults, violations, ...totals } = report;
console.dir({ ...options, ...totals }, { depth: null });
console.table(faults.map(({ takeover, ...rest }) => ({ ...rest, ...takeover })));
const complaints = complaintsOf(report);
console.log(complaints.length > 0 ? `FAILED:\n${complaints.join("\n")}` : "Clean.");
process.exit(complaints.length > 0 ? 1 : 0);
