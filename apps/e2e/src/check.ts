import { setTimeout as sleep } from "node:timers/promises";
import { type History, seededRandom, tokenOf, until, type Violation, violationsIn } from "@kova-feed/testkit";
import type { BankReport } from "./bank/bank.ts";
import { COPY_FAULTS } from "./bank/copy-faults.ts";
import { BANK_FAULTS, LOSSES } from "./bank/faults.ts";
import { CLUSTER_FAULTS } from "./cluster-faults.ts";
import { FAULTS, PROCESS_FAULTS } from "./faults.ts";
import { buildRig, type RigOptions } from "./rig.ts";
import { SHARD_FAULTS, SLOW } from "./shard-faults.ts";
import type { Fault, Strike } from "./strike.ts";

export interface CheckOptions extends RigOptions {
  faults: number;
  writes: number;
  /** The kinds of fault. Default: all. */
  only?: string[] | undefined;
  onFault?(name: string, count: number): void;
}

export interface FaultReport {
  name: string;
  count: number;
  /** How many of them met work in flight. */
  interrupted: number;
  takeover?: { medianMs: number; maxMs: number; limitMs: number } | undefined;
}

export interface CheckReport {
  iggy: string;
  writes: number;
  unknown: number;
  /** Gaps that each group was given. */
  gaps: Record<string, number>;
  repeatsInTopic: number;
  repeatsHandled: Record<string, number>;
  bank: Omit<BankReport, "violations"> | undefined;
  faults: FaultReport[];
  violations: Violation[];
}

/** Every kind once in each round, in an order that the seed decides. */
function scheduleOf(kinds: readonly string[], random: () => number, length: number): string[] {
  const schedule: string[] = [];
  while (schedule.length < length) {
    const drawn = kinds.map((name) => ({ name, rank: random() }));
    schedule.push(...drawn.sort((a, b) => a.rank - b.rank).map(({ name }) => name));
  }
  return schedule.slice(0, length);
}

/** Beside a cluster's own. The others would only repeat a replica set's run. */
const ALSO_WITH_SHARDS = [
  "kill -9 the relay",
  "stop the relay",
  "freeze the relay past its lease",
  "kill -9 Iggy",
  "kill -9 the copy",
  "rename a collection over a copied one",
];

function kindsFor({ cluster, bank, copy, sharded }: CheckOptions): string[] {
  const quickWithShards = [...Object.keys(SHARD_FAULTS), ...ALSO_WITH_SHARDS].filter((name) => !SLOW.includes(name));
  // Those that take a minute come once in a round, and the others twice.
  if (sharded) return [...SLOW, ...quickWithShards, ...quickWithShards];
  const ofNodes = Object.keys(CLUSTER_FAULTS);
  // The nodes' own faults come twice in a round, to be about half of it.
  if (cluster) return [...ofNodes, ...ofNodes, ...Object.keys(PROCESS_FAULTS)];
  return Object.keys({ ...FAULTS, ...(bank && BANK_FAULTS), ...(copy && COPY_FAULTS) });
}

export async function check(options: CheckOptions): Promise<CheckReport> {
  const random = seededRandom(options.seed);
  const faults = { ...FAULTS, ...CLUSTER_FAULTS, ...BANK_FAULTS, ...COPY_FAULTS, ...SHARD_FAULTS };
  const kinds = options.only ?? kindsFor(options);
  await using rig = await buildRig(options);
  const strikes: (Strike & { name: string })[] = [];
  for (const name of scheduleOf(kinds, random, options.faults)) {
    await rig.flowing();
    // So that a fault does not always land just after a write has gone through.
    await sleep(random() * 400);
    options.onFault?.(name, strikes.length + 1);
    const losingBank = LOSSES.includes(name) ? rig.bank : undefined;
    await losingBank?.audit();
    strikes.push({ name, ...(await (faults[name] as Fault)(rig, random)) });
    await losingBank?.audit({ afterLoss: true });
    await losingBank?.warehouse?.verify();
    await losingBank?.startGroups();
  }
  await rig.flowing();
  await until("the writes are done", () => rig.workload.acknowledged >= options.writes, options.writes * 100 + 60_000);
  const bank = await rig.bank?.finish();
  const history = await rig.finish();
  const distinct = (tokens: string[]) => new Set(tokens).size;
  const wasInFlight = inFlightTest(history);
  return {
    iggy: rig.iggy.description,
    writes: rig.workload.acknowledged,
    unknown: history.operations.filter(({ outcome }) => outcome === "unknown").length,
    gaps: Object.fromEntries(history.groups.map(({ name, gaps }) => [name, gaps.length])),
    repeatsInTopic: history.topic.length - distinct(history.topic.map(({ record }) => tokenOf(record))),
    repeatsHandled: Object.fromEntries(
      history.groups.map(({ name, handlings }) => [
        name,
        handlings.length - distinct(handlings.map(({ token }) => token)),
      ]),
    ),
    bank: bank && {
      transfers: bank.transfers,
      looks: bank.looks,
      loads: bank.loads,
      audits: bank.audits,
      copy: bank.copy,
    },
    faults: [...new Set(kinds)].map((name) => {
      const own = strikes.filter((strike) => strike.name === name);
      return { name, count: own.length, interrupted: own.filter(wasInFlight).length, takeover: takeoverOf(own) };
    }),
    violations: [...violationsIn(history), ...(bank?.violations ?? [])],
  };
}

function takeoverOf(strikes: readonly Strike[]): FaultReport["takeover"] {
  const takeovers = strikes.flatMap(({ takeover }) => takeover ?? []).sort((a, b) => a.ms - b.ms);
  const [median, slowest] = [takeovers[takeovers.length >> 1], takeovers.at(-1)];
  return (
    median && slowest && { medianMs: Math.round(median.ms), maxMs: Math.round(slowest.ms), limitMs: slowest.limitMs }
  );
}

/** Work was in flight if a write had begun before the strike, and passed the struck stage only after it. */
function inFlightTest({ operations, topic, groups }: History): (strike: Strike) => boolean {
  const passedAtMs: Record<string, Map<string, number>> = {
    writes: new Map(operations.flatMap(({ tokens, endedMs }) => tokens.map((token) => [token, endedMs]))),
    publishing: new Map(topic.map(({ record, atMs }) => [tokenOf(record), atMs])),
  };
  for (const { name, handlings } of groups)
    passedAtMs[name] = new Map(handlings.map(({ token, endedMs }) => [token, endedMs]));
  return ({ hit, atMs }) =>
    typeof hit === "boolean"
      ? hit
      : operations.some(({ tokens, beganMs, endedMs }) => {
          const hadReachedStage = (hit === "writes" ? beganMs : endedMs) < atMs;
          return hadReachedStage && tokens.some((token) => (passedAtMs[hit]?.get(token) ?? 0) > atMs);
        });
}

/**
 * What makes a long run fail. A short one asserts no time, and has too few faults to be sure of each. The bank
 * or a cluster leaves two cores no time to spare, so with either only its own faults are judged for that.
 */
export function complaintsOf({ violations, faults: all, bank }: CheckReport): string[] {
  const faults =
    bank || all.some(({ name }) => name in CLUSTER_FAULTS) ? all.filter(({ name }) => !(name in FAULTS)) : all;
  return [
    ...violations.map(({ rule, count, examples }) => `"${rule}" is broken ${count} time(s): ${examples.join("; ")}`),
    ...faults.filter(({ interrupted }) => interrupted === 0).map(({ name }) => `"${name}" never met work in flight`),
    ...faults.flatMap(({ name, takeover }) =>
      takeover && takeover.maxMs > takeover.limitMs ? `"${name}" took ${takeover.maxMs} ms to take over` : [],
    ),
  ];
}
