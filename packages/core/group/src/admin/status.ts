import { readLease } from "@kova-feed/lease";
import type { BackfillProgress, NodeInfo, Store } from "@kova-feed/log";
import { backfillIn, relayStateIn } from "@kova-feed/log";
import type { FeedSection, Problem } from "@kova-feed/protocol";
import { clock, problemOf } from "@kova-feed/runtime";
import {
  type NamedRelay,
  type ShardReport,
  shardsAmong,
  shardsDisagree,
  shardWithoutRelay,
  twinOf,
  unpublishedAmong,
} from "./coverage.ts";
import { type GroupReport, groupReports } from "./group-report.ts";
import { damageIn, type Health, healthOf, liveHolder, warningsOf } from "./health.ts";
import { type HookReport, hookReports } from "./hook-report.ts";

export interface RelayReport extends Health {
  name: string;
  holder: string | null;
  warnings: Problem[];
  /** Read from MongoDB but not yet confirmed by Iggy. What is still unread shows in `lagSeconds`. */
  lagRecords: number;
  lagSeconds: number;
  /** How far the checkpoint is from the oplog's oldest entry, as last reported. Null without the right to read it. */
  oplogLeftSeconds: number | null;
  backfill?: Omit<BackfillProgress, "lastId" | "witness"> | undefined;
}

export interface FeedStatus {
  healthy: boolean;
  /** Set when Iggy itself is the trouble, when a relay is configured and none has ever run, or when the shards' relays leave writes out. */
  problem?: Problem | undefined;
  /** Set where Iggy is a cluster, or has several addresses. One that is down holds nothing up while a majority is left. */
  nodes?: NodeInfo[] | undefined;
  /** Set where MongoDB is a sharded cluster. */
  shards?: ShardReport[] | undefined;
  relays: RelayReport[];
  hooks: HookReport[];
  groups: GroupReport[];
}

const NO_RELAY = {
  code: "NO_RELAY",
  reason: "No relay holds the lease.",
  fix: "Start `kova-feed relay`; if one is running, see its log and check that the set has a primary. One that is gone for good needs `kova-feed relay retire`.",
};

/** Never rejects: trouble with Iggy is part of the answer. */
export async function feedStatus(store: Store, config: FeedSection = {}): Promise<FeedStatus> {
  const [status, nodes] = await Promise.all([workStatus(store, config), store.broker.nodes().catch(() => {})]);
  return nodes ? { ...status, nodes } : status;
}

async function workStatus(store: Store, { enabled, relay }: FeedSection): Promise<FeedStatus> {
  try {
    const stored = await Promise.all((await store.list("relay")).map((name) => readRelay(store, name)));
    const [hooks, groups, damage] = await Promise.all([hookReports(store), groupReports(store), damageIn(store)]);
    const running = stored.filter(({ report }) => report.holder);
    // A hook publishes whatever its server gives it.
    const publishers = hooks.length > 0 ? [] : stored;
    const shards = shardsAmong(stored, running);
    const reports = {
      ...(shards.length > 0 && { shards }),
      relays: stored.map((each) => withProblem(each.report, twinOf(each, running))),
      hooks,
      groups: groups.map((each) =>
        withProblem(each, unpublishedAmong(each.collections ?? [], publishers) ?? foundWrong(each)),
      ),
    };
    if (damage) return { healthy: false, problem: damage.problem, ...reports };
    if (enabled && relay && stored.length === 0) return { healthy: false, problem: NO_RELAY, ...reports };
    const ofShards = shardWithoutRelay(shards) ?? shardsDisagree(running);
    if (ofShards) return { healthy: false, problem: ofShards, ...reports };
    const all = [...reports.relays, ...reports.hooks, ...reports.groups];
    return { healthy: all.every(({ healthy }) => healthy), ...reports };
  } catch (error) {
    return { healthy: false, problem: problemOf(error), relays: [], hooks: [], groups: [] };
  }
}

/** It holds until a later `verify` says otherwise. */
function foundWrong({ name, lastVerify }: GroupReport): Problem | undefined {
  if (lastVerify?.result !== "wrong") return undefined;
  return {
    code: "COPY_WRONG",
    reason: `The last verify, at ${lastVerify.at}, found that the copy differs from MongoDB.`,
    fix: `Run \`kova-feed verify ${name.replace(/^copy-/, "")} --repair\`, without --table.`,
  };
}

/** A problem that the report already has comes first. */
function withProblem<Report extends Health>(report: Report, problem: Problem | undefined): Report {
  return problem && report.healthy ? { ...report, state: "stuck", healthy: false, problem } : report;
}

async function readRelay(store: Store, name: string): Promise<NamedRelay & { report: RelayReport }> {
  const { topic, lease } = store.relay(name);
  const damage = await damageIn(topic);
  const reading = await readLease(lease);
  const nowMs = clock.wallTime();
  const report = reading.value?.report;
  const progress = reading.value && backfillIn(reading.value.checkpoint);
  const holder = liveHolder(reading, nowMs) ?? null;
  const silentSeconds = holder ? 0 : (nowMs - (reading.writtenAtMs ?? nowMs)) / 1000;
  const { lastId, witness, ...backfill } = progress ?? {};
  const summary = {
    name,
    ...(damage ?? healthOf(reading, nowMs, NO_RELAY)),
    holder,
    warnings: warningsOf(reading),
    lagRecords: report?.queued ?? 0,
    lagSeconds: Math.max(0, Math.round((report?.lagSeconds ?? 0) + silentSeconds)),
    oplogLeftSeconds: report?.oplogLeftSeconds ?? null,
    backfill: progress && (backfill as BackfillProgress),
  };
  return { name, state: reading.value ? relayStateIn(reading.value.checkpoint) : {}, report: summary };
}
