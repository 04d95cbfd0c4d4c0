// Where a relay begins when it has no checkpoint, or cannot go on from the one that it has.

import {
  Cluster,
  clusterPointNow,
  type Hello,
  hello,
  oplogEntryFrom,
  type ResumePoint,
  resumePointNow,
  runCommand,
  Selection,
  timeOf,
  timestampOf,
} from "@kova-feed/change-stream";
import type { RelaySettings, RelayState } from "@kova-feed/log";
import { isFeedError } from "@kova-feed/protocol";
import type { OutageTracker } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";

const SEARCH_OPLOG_FOR_MS = 120_000;

export interface Surroundings {
  client: MongoClient;
  settings: RelaySettings;
  outages: OutageTracker;
  signal: AbortSignal;
}

/** As `hello`, but a router's times are those of its whole cluster. By itself it knows only its own clock. */
export function helloOfAll({ client, settings, outages, signal }: Surroundings): Promise<Hello> {
  return outages.retry(async () => {
    const server = await hello(client, signal);
    if (!server.router) return server;
    const now = await new Cluster(client, new Selection(settings).target, signal).nudge();
    return { ...server, now, committed: now };
  }, signal);
}

export async function placeNow(server: Hello, around: Surroundings, lastLsn = 0): Promise<ResumePoint> {
  if (!server.router) return withEntry(resumePointNow(server, lastLsn), around);
  const point = await clusterPointNow(around.client, new Selection(around.settings).target, around);
  return { ...point, lsn: Math.max(point.lsn, lastLsn) };
}

/** By its time alone, a place could be taken for one in another replica set that wrote in the same second. */
async function withEntry(point: ResumePoint, { client, outages, signal }: Surroundings): Promise<ResumePoint> {
  const entry = await outages.retry(() => oplogEntryFrom(client, BigInt(point.through), signal), signal);
  return entry?.time === point.through ? { ...point, entry } : point;
}

/** Since when the relays of the other shards have published. Undefined if there are none. */
export function fellowsBeganAt(fellows: readonly RelayState[]): bigint | undefined {
  const times = fellows.flatMap(({ began }) => (began === undefined ? [] : BigInt(began)));
  return times.sort((a, b) => Number(a - b))[0];
}

/** For a shard whose relay starts late: from when it joined, or from `since` if it had joined by then. */
export async function placeOfLateShard(
  server: Hello,
  since: bigint,
  { client, signal }: Surroundings,
): Promise<ResumePoint> {
  // It has been idle since then.
  if (server.committed <= since) return resumePointNow(server);
  const joined = await joinedAfter(client, since, signal);
  const [oldest, next] = await Promise.all([undefined, since].map((from) => oplogEntryFrom(client, from, signal)));
  // A point lies at an entry, or one tick before it. One that the oplog no longer reaches makes the stream say so.
  const isReached = oldest && next && BigInt(oldest.time) <= since;
  const through = joined ?? (isReached ? BigInt(next.time) - 1n : since);
  return { through: String(through), seen: 0, lsn: 0 };
}

async function joinedAfter(client: MongoClient, since: bigint, signal: AbortSignal): Promise<bigint | undefined> {
  const filter = { ts: { $gte: timestampOf(since) }, ns: "admin.system.version", op: "i", "o._id": "shardIdentity" };
  const find = { find: "oplog.rs", filter, projection: { ts: 1 }, limit: 1, singleBatch: true };
  try {
    const call = { action: "read the oplog", signal, limitMs: SEARCH_OPLOG_FOR_MS };
    const [entry] = (await runCommand(client.db("local"), find, call)).cursor.firstBatch;
    return entry && timeOf(entry.ts);
  } catch (error) {
    if (isFeedError(error) && !error.retriable) return undefined;
    throw error;
  }
}
