// A relay through a router, on two shards.

import { setTimeout as sleep } from "node:timers/promises";
import { type Child, type Cluster, hasMongos, type RawFeed, type ReplicaSet, startCluster } from "@kova-feed/testkit";
import { type Collection, MongoClient, ObjectId } from "mongodb";
import {
  type Arena,
  arenaAround,
  enter,
  expectInTopic,
  interleave,
  leaveCheckpoint,
  measure,
  type Plan,
  scaled,
  stopAndRead,
} from "../arena.ts";
import { createOrders, writeBacklog } from "../backlog.ts";
import { cpuSecondsOf } from "../host.ts";
import { orderOf } from "../orders.ts";
import { quantile, type Row, rateRows, rowsOf } from "../rows.ts";

const WRITES_A_SECOND = 20;
/** The relay nudges less once it has had no event for 30 s. */
const QUIET_AFTER_MS = 32_000;
const WATCH_IDLE_FOR_MS = 10_000;
const nowMs = () => Number(process.hrtime.bigint()) / 1e6;

export async function router(plan: Plan): Promise<Row[]> {
  if (!(await hasMongos())) return [];
  await using arena = await arenaAround(startCluster({ cacheGb: 2 }));
  const documents = scaled(plan, 30_000);
  const orders = await createOrders(arena.mongo.client);
  const admin = arena.mongo.client.db("admin");
  await admin.command({ shardCollection: "bench.orders", key: { _id: 1 } });
  await admin.command({ split: "bench.orders", middle: { _id: ObjectId.createFromTime(documents / 2) } });
  for (const [index, { name }] of arena.mongo.shards.entries())
    await admin.command({
      moveChunk: "bench.orders",
      find: { _id: ObjectId.createFromTime(index * documents) },
      to: name,
    });
  return [
    ...(await catchingUp(plan, arena, orders, { name: "Router, 1 KB", documents })),
    ...(await catchingUp(plan, arena, orders, {
      name: "Router, transactions",
      documents: scaled(plan, 8_000),
      transactions: true,
    })),
    ...(await withIdleShard(plan, arena, orders)),
    ...(await costOfNudges(plan, arena)),
  ];
}

async function catchingUp(
  plan: Plan,
  arena: Arena<Cluster>,
  orders: Collection,
  workload: { name: string; documents: number; transactions?: boolean },
): Promise<Row[]> {
  const feeds = await Promise.all(Array.from({ length: plan.repeats }, () => arena.feed()));
  await Promise.all(feeds.map(({ config }) => leaveCheckpoint(config)));
  const start = await writeBacklog(arena.mongo.client, orders, { ...workload, sizeBytes: 1_000 });
  const job = { config: (feeds[0] as RawFeed).config, start, events: workload.documents * 3 };
  // Unmeasured, so that the backlog is in MongoDB's cache, and an idle shard has passed its end.
  await measure("limit", job);
  const relayed = async (feed: RawFeed) => {
    const measured = await measure("relay", { ...job, config: feed.config });
    await expectInTopic(feed, job.events);
    return measured;
  };
  const results = await interleave(plan, {
    "the limit": () => measure("limit", job),
    relay: (round) => relayed(feeds[round] as RawFeed),
  });
  return rateRows(workload.name, results);
}

/** A new ObjectId lies on the second shard, so the first is idle. */
async function withIdleShard(plan: Plan, arena: Arena<Cluster>, orders: Collection): Promise<Row[]> {
  const { client } = arena.mongo;
  const count = scaled(plan, WRITES_A_SECOND * 8);
  const order = () => ({ ...orderOf(1, 1_000), _id: new ObjectId(), writtenMs: nowMs() });
  const plain = () => orders.insertOne(order());
  const inTransaction = () =>
    client.withSession((session) => session.withTransaction(() => orders.insertOne(order(), { session })));
  const medianOf = async (write: () => Promise<unknown>, ...contestants: string[]) => {
    const { config } = await arena.feed();
    const children = contestants.map((contestant) => enter(contestant, { config, events: 0 }));
    for (const child of children) await child.prints("ready");
    for (const child of children) child.process.kill("SIGUSR2");
    for (let written = 0; written < count; written++) await Promise.all([write(), sleep(1_000 / WRITES_A_SECOND)]);
    await orders.insertOne({ last: true });
    await (children[0] as Child).prints("seen the last");
    const [{ latenciesMs = [] } = {}] = await Promise.all(children.map(stopAndRead));
    if (latenciesMs.length !== count) throw new Error(`A contestant saw ${latenciesMs.length} of ${count} writes.`);
    return quantile(latenciesMs, 0.5);
  };
  const medians = await interleave(plan, {
    "bare change stream": () => medianOf(plain, "bare-stream"),
    "relay and listener": () => medianOf(plain, "listener", "relay"),
    "the same, in a transaction": () => medianOf(inTransaction, "listener", "relay"),
  });
  return rowsOf("Router, one shard idle, write to handler, median", "ms", medians);
}

/** On one shard, while nothing is written. */
async function costOfNudges(plan: Plan, arena: Arena<Cluster>): Promise<Row[]> {
  const { uri, server } = await (arena.mongo.shards[0] as ReplicaSet).primary();
  await using shard = new MongoClient(uri);
  const read = async () => {
    const { size } = await shard.db("local").command({ collStats: "oplog.rs" });
    return { bytes: Number(size), cpuSeconds: cpuSecondsOf(server.pid), atMs: nowMs() };
  };
  const watch = async () => {
    const before = await read();
    await sleep(WATCH_IDLE_FOR_MS * Math.max(plan.scale, 0.05));
    const after = await read();
    const seconds = (after.atMs - before.atMs) / 1000;
    return {
      mb: ((after.bytes - before.bytes) * 86_400) / seconds / 1e6,
      cpu: (100 * (after.cpuSeconds - before.cpuSeconds)) / seconds,
    };
  };
  const none = await watch();
  await using relay = enter("relay", { config: (await arena.feed()).config, events: 0 });
  await relay.prints("ready");
  const busy = await watch();
  await sleep(QUIET_AFTER_MS * plan.scale);
  const quiet = await watch();
  const samplesOf = (key: "mb" | "cpu") => ({
    "relay, busy": [busy[key]],
    "relay, quiet": [quiet[key]],
    "no relay": [none[key]],
  });
  return [
    ...rowsOf("Router, a shard's oplog", "MB a day", samplesOf("mb")),
    ...rowsOf("Router, a shard's primary", "% of a core", samplesOf("cpu")),
  ];
}
