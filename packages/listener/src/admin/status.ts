import type { Store } from "@kova-feed/iggy";
import { readLease } from "@kova-feed/lease";
import type { FeedConfig, Problem } from "@kova-feed/protocol";
import { type BackfillProgress, problemOf, RelayCheckpointSchema, readStored } from "@kova-feed/protocol/internal";
import { readCheckpoint } from "../group/checkpoint.ts";
import { type Health, healthOf, liveHolder } from "./health.ts";

export interface RelayReport extends Health {
  name: string;
  holder: string | null;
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
}

export interface FeedStatus {
  healthy: boolean;
  /** Set when Iggy itself is the trouble, or when a relay is configured and none has ever run. */
  problem?: Problem | undefined;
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
export async function feedStatus(store: Store, { enabled, relay }: FeedConfig = {}): Promise<FeedStatus> {
  try {
    const relays = await Promise.all((await store.list("relay")).map((name) => relayReport(store, name)));
    const groups = await groupReports(store);
    if (enabled && relay && relays.length === 0) return { healthy: false, problem: NO_RELAY, relays, groups };
    return { healthy: [...relays, ...groups].every(({ healthy }) => healthy), relays, groups };
  } catch (error) {
    return { healthy: false, problem: problemOf(error), relays: [], groups: [] };
  }
}

async function relayReport(store: Store, name: string): Promise<RelayReport> {
  const reading = await readLease(store.relay(name).lease);
  const nowMs = Date.now();
  const report = reading.value?.report;
  const checkpoint = reading.value && readStored(RelayCheckpointSchema, reading.value.checkpoint, "relay's checkpoint");
  const holder = liveHolder(reading, nowMs) ?? null;
  const silentSeconds = holder ? 0 : (nowMs - (reading.writtenAtMs ?? nowMs)) / 1000;
  const { lastId, witness, ...backfill } = checkpoint?.backfill ?? {};
  return {
    name,
    ...healthOf(reading, nowMs, NO_RELAY),
    holder,
    lagRecords: report?.queued ?? 0,
    lagSeconds: Math.max(0, Math.round((report?.lagSeconds ?? 0) + silentSeconds)),
    oplogLeftSeconds: report?.oplogLeftSeconds ?? null,
    backfill: checkpoint?.backfill && (backfill as BackfillProgress),
  };
}

export async function groupReports(store: Store): Promise<GroupReport[]> {
  const reports: GroupReport[] = [];
  for (const name of await store.list("group")) reports.push(await groupReport(store, name));
  return reports;
}

async function groupReport(store: Store, name: string): Promise<GroupReport> {
  const { leases } = store.group(name, 1);
  const count = (await leases.info())?.partitions.length ?? 0;
  const partitions = await Promise.all(
    Array.from({ length: count }, async (_, partition) => {
      const reading = await readLease(store.register(leases, partition));
      const nowMs = Date.now();
      const log = store.records.log(partition);
      const next = reading.value ? readCheckpoint(reading.value.checkpoint).cursor.records.next : 0;
      const [oldest] = await log.poll({ offset: next }, 1);
      return {
        health: healthOf(reading, nowMs, NO_MEMBER),
        member: liveHolder(reading, nowMs),
        lagRecords: oldest ? (await log.describe()).currentOffset + 1 - oldest.offset : 0,
        lagSeconds: oldest ? Math.max(0, Math.round((nowMs - oldest.stamp) / 1000)) : 0,
      };
    }),
  );
  return {
    name,
    ...(partitions.find(({ health }) => !health.healthy)?.health ?? { state: "running", healthy: true }),
    members: [...new Set(partitions.flatMap(({ member }) => member ?? []))],
    lagRecords: partitions.reduce((sum, { lagRecords }) => sum + lagRecords, 0),
    lagSeconds: Math.max(0, ...partitions.map(({ lagSeconds }) => lagSeconds)),
  };
}
