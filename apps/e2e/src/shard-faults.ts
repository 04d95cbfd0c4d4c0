// The faults of a sharded cluster. Each meets work if a transfer was committed between its start and the next change that is handled.

import { setTimeout as sleep } from "node:timers/promises";
import { feedStatus } from "@kova-feed/group";
import { settlesWithin } from "@kova-feed/runtime";
import { adminCommand, type Cluster, nowMs, pick, type ReplicaSet, until } from "@kova-feed/testkit";
import type { Document } from "mongodb";
import { ACCOUNTS_NS } from "./bank/accounts.ts";
import type { Bank } from "./bank/bank.ts";
import type { Rig } from "./rig.ts";
import type { Fault } from "./strike.ts";

const ELECTION_WITHIN_MS = 10_000;
const SHARD_KEYS = [{ region: 1 }, { region: 1, _id: 1 }];

function onCluster(strike: (cluster: Cluster, random: () => number, rig: Rig) => Promise<unknown>): Fault {
  return async (rig, random) => {
    const bank = rig.bank as Bank;
    const [atMs, before] = [nowMs(), bank.transfers];
    await strike(rig.sharded as Cluster, random, rig);
    await bank.flowing();
    return { atMs, hit: bank.transfers > before };
  };
}

/** A command can meet a failover, or another one's lock. */
const persist = ({ client }: Cluster, command: Document) =>
  until(`${Object.keys(command)[0]} succeeds`, () => client.db("admin").command(command), 180_000);

/** Resolves once a transaction is prepared on that shard's primary, and cannot commit. */
async function holdCommit(shard: ReplicaSet) {
  const primary = await shard.primary();
  const failPoint = (mode: string) => adminCommand(primary.uri, { configureFailPoint: "hangBeforeCommitingTxn", mode });
  const prepared = { currentOp: 1, "transaction.timePreparedMicros": { $exists: true } };
  await failPoint("alwaysOn");
  // One that is on this shard alone can be held first, and then no other follows.
  await until(
    "a commit is held",
    async () => (await adminCommand(primary.uri, prepared)).inprog.length > 0,
    3_000,
  ).catch(() => {});
  return { primary, release: () => failPoint("off") };
}

async function chunksOf({ client }: Cluster): Promise<Document[]> {
  const config = client.db("config");
  const accounts = await config.collection<{ _id: string; uuid: unknown }>("collections").findOne({ _id: ACCOUNTS_NS });
  return config.collection("chunks").find({ uuid: accounts?.uuid }).toArray();
}

function move(cluster: Cluster, { min, max }: Document, to: string): Promise<unknown> {
  return persist(cluster, { moveChunk: ACCOUNTS_NS, bounds: [min, max], to, _waitForDelete: true });
}

export const SLOW = ["reshard the accounts", "add a shard, and remove it"];

export const SHARD_FAULTS: Record<string, Fault> = {
  "hold a shard's commits": onCluster(async ({ shards }, random) => {
    const { release } = await holdCommit(pick(random, shards));
    await sleep(random() * 4_000);
    await release();
  }),
  "kill -9 a shard's primary during a commit": onCluster(async ({ shards }, random) => {
    const shard = pick(random, shards);
    const { primary } = await holdCommit(shard);
    await primary.server.kill();
    // The other two do not always elect a primary while it is away.
    await settlesWithin(
      shard.primary().catch(() => {}),
      ELECTION_WITHIN_MS,
    );
    await primary.server.start();
    await shard.primary();
  }),
  "kill -9 a router": onCluster(async ({ routers }, random, { flowing }) => {
    const { server } = pick(random, routers);
    await server.kill();
    await flowing();
    await server.start();
  }),
  "move a chunk": onCluster(async (cluster, random) => {
    const chunks = await chunksOf(cluster);
    const fullest = chunks.filter(({ shard }) => shard === "s0").length * 2 >= chunks.length ? "s0" : "s1";
    const chunk = pick(
      random,
      chunks.filter(({ shard }) => shard === fullest),
    );
    await move(cluster, chunk, fullest === "s0" ? "s1" : "s0");
  }),
  "reshard the accounts": onCluster(async (cluster) => {
    const [{ min }] = (await chunksOf(cluster)) as [Document];
    await persist(cluster, {
      reshardCollection: ACCOUNTS_NS,
      key: SHARD_KEYS["_id" in min ? 0 : 1],
      numInitialChunks: 4,
    });
  }),
  "add a shard, and remove it": onCluster(async (cluster, random, { flowing, store }) => {
    const shard = await cluster.startShard();
    await until("the shard is added", () => cluster.addShard(shard).then(() => true));
    const chunk = pick(random, await chunksOf(cluster));
    await move(cluster, chunk, shard.name);
    await flowing();
    await move(cluster, chunk, chunk.shard);
    await cluster.removeShard(shard);
    await flowing();
    await until("the relay has passed the removal", async () => (await feedStatus(store)).healthy);
    await Promise.all(shard.members.map(({ server }) => server.kill()));
  }),
};
