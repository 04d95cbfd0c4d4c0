import {
  countDeadLetters,
  type LoadStatus,
  loadStatus,
  partitionsChanged,
  pausedError,
  readCheckpoint,
} from "@kova-feed/group";
import { readLease, type WorkProgress } from "@kova-feed/lease";
import type { BackfillProgress, Log, NodeInfo, PartitionInfo, Store, StoredLogCursor } from "@kova-feed/log";
import { backfillIn } from "@kova-feed/log";
import type { FeedSection, Problem } from "@kova-feed/protocol";
import { clock, problemOf } from "@kova-feed/runtime";
import { damageIn, type Health, healthOf, liveHolder, warningsOf } from "./health.ts";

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

export interface GroupReport extends Health {
  name: string;
  /** The members that own a partition. */
  members: string[];
  /** Messages past the checkpoint, counting repeats and parts. */
  lagRecords: number;
  /** The age of the oldest of them. */
  lagSeconds: number;
  /** Dead letters that have not been handled again. */
  deadLetters: number;
  /** Set until a group that began with `from: "snapshot"` is through its first load. */
  load?: LoadStatus | undefined;
  /** What its program says that it is in the middle of, such as a copy's load. */
  progress?: WorkProgress | undefined;
  warnings: Problem[];
}

export interface FeedStatus {
  healthy: boolean;
  /** Set when Iggy itself is the trouble, or when a relay is configured and none has ever run. */
  problem?: Problem | undefined;
  /** Set where Iggy is a cluster, or has several addresses. One that is down holds nothing up while a majority is left. */
  nodes?: NodeInfo[] | undefined;
  relays: RelayReport[];
  groups: GroupReport[];
}

const NO_RELAY = {
  code: "NO_RELAY",
  reason: "No relay holds the lease.",
  fix: "Start `kova-feed relay`; if one is running, see its log and check that the set has a primary. One that is gone for good needs `kova-feed relay retire`.",
};
const NO_MEMBER = {
  code: "NO_MEMBER",
  reason: "No member of the group is running.",
  fix: "Start one, or remove the group with `kova-feed groups delete`.",
};

/** Never rejects: trouble with Iggy is part of the answer. */
export async function feedStatus(store: Store, config: FeedSection = {}): Promise<FeedStatus> {
  const [status, nodes] = await Promise.all([workStatus(store, config), store.broker.nodes().catch(() => {})]);
  return nodes ? { ...status, nodes } : status;
}

async function workStatus(store: Store, { enabled, relay }: FeedSection): Promise<FeedStatus> {
  try {
    const relays = await Promise.all((await store.list("relay")).map((name) => relayReport(store, name)));
    const [groups, damage] = await Promise.all([groupReports(store), damageIn(store)]);
    if (damage) return { healthy: false, problem: damage.problem, relays, groups };
    if (enabled && relay && relays.length === 0) return { healthy: false, problem: NO_RELAY, relays, groups };
    return { healthy: [...relays, ...groups].every(({ healthy }) => healthy), relays, groups };
  } catch (error) {
    return { healthy: false, problem: problemOf(error), relays: [], groups: [] };
  }
}

async function relayReport(store: Store, name: string): Promise<RelayReport> {
  const { topic, lease } = store.relay(name);
  const damage = await damageIn(topic);
  const reading = await readLease(lease);
  const nowMs = clock.wallTime();
  const report = reading.value?.report;
  const progress = reading.value && backfillIn(reading.value.checkpoint);
  const holder = liveHolder(reading, nowMs) ?? null;
  const silentSeconds = holder ? 0 : (nowMs - (reading.writtenAtMs ?? nowMs)) / 1000;
  const { lastId, witness, ...backfill } = progress ?? {};
  return {
    name,
    ...(damage ?? healthOf(reading, nowMs, NO_RELAY)),
    holder,
    warnings: warningsOf(reading, nowMs),
    lagRecords: report?.queued ?? 0,
    lagSeconds: Math.max(0, Math.round((report?.lagSeconds ?? 0) + silentSeconds)),
    oplogLeftSeconds: report?.oplogLeftSeconds ?? null,
    backfill: progress && (backfill as BackfillProgress),
  };
}

export async function groupReports(store: Store): Promise<GroupReport[]> {
  const reports: GroupReport[] = [];
  for (const name of await store.list("group")) reports.push(await groupReport(store, name));
  return reports;
}

export async function groupReport(store: Store, name: string): Promise<GroupReport> {
  const { leases, deadLetters } = store.group(name, 1);
  const [own = [], records = [], letters = []] = await Promise.all(
    [leases, store.records, deadLetters].map(async (topic) => (await topic.info())?.partitions),
  );
  const all = await Promise.all(
    own.map(async (_, partition) => {
      const reading = await readLease(store.register(leases, partition));
      const nowMs = clock.wallTime();
      const checkpoint = reading.value && readCheckpoint(reading.value.checkpoint);
      const counts = letters[partition];
      return {
        checkpoint,
        health:
          checkpoint?.paused === undefined
            ? healthOf(reading, nowMs, NO_MEMBER)
            : ({ state: "paused", healthy: false, problem: problemOf(pausedError(name, checkpoint.paused)) } as const),
        member: liveHolder(reading, nowMs),
        warnings: warningsOf(reading, nowMs),
        progress: reading.value?.report?.progress,
        deadLetters: checkpoint && counts ? await countDeadLetters(deadLetters.log(partition), checkpoint, counts) : 0,
      };
    }),
  );
  const first = all[0]?.checkpoint;
  // With whole transactions, the first lease stands for every partition.
  const partitions = first?.others ? all.slice(0, 1) : all;
  const cursors = first?.others ? [first.cursor, ...first.others] : all.map(({ checkpoint }) => checkpoint?.cursor);
  const loading = partitions.find(({ checkpoint }) => checkpoint?.load)?.checkpoint?.load;
  const { obstacle, ...load } = loading ? await loadStatus(store, loading.id) : {};
  // A partition that was added behind the group's back has no checkpoint, and is all lag.
  const lags = await Promise.all(
    records.map((counts, partition) => lagIn(store.records.log(partition), counts, cursors[partition]?.records)),
  );
  const outgrown = records.length > own.length && own.length > 0;
  const health: Health =
    (await damageIn(leases, deadLetters)) ??
    (outgrown
      ? { state: "stuck", healthy: false, problem: problemOf(partitionsChanged(name)) }
      : (partitions.find(({ health }) => !health.healthy)?.health ?? { state: "running", healthy: true }));
  return {
    name,
    ...health,
    members: [...new Set(partitions.flatMap(({ member }) => member ?? []))],
    lagRecords: lags.reduce((sum, { records }) => sum + records, 0),
    lagSeconds: Math.max(0, ...lags.map(({ seconds }) => seconds)),
    deadLetters: partitions.reduce((sum, { deadLetters }) => sum + deadLetters, 0),
    ...(loading && { load: load as LoadStatus }),
    progress: partitions.find(({ member, progress }) => member && progress)?.progress,
    warnings: [...new Map(partitions.flatMap(({ warnings }) => warnings).map((each) => [each.code, each])).values()],
  };
}

async function lagIn(
  log: Log,
  { currentOffset, messages }: PartitionInfo,
  { next, stamp }: Pick<StoredLogCursor, "next" | "stamp"> = { next: 0, stamp: 0 },
): Promise<{ records: number; seconds: number }> {
  const [anchor] = stamp > 0 ? await log.poll({ offset: next - 1 }, 1) : [];
  // After a purge or a restore, new messages lie at offsets that the group has passed.
  const [oldest] = await log.poll(stamp === 0 || anchor?.stamp === stamp ? { offset: next } : { stamp: stamp + 1 }, 1);
  if (!oldest) return { records: 0, seconds: 0 };
  const records = Math.max(1, Math.min(messages, currentOffset + 1 - oldest.offset));
  return { records, seconds: Math.max(0, Math.round((clock.wallTime() - oldest.stamp) / 1000)) };
}
