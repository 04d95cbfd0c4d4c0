// What `doctor` says of a sharded cluster. It relies on behaviour that MongoDB does not promise, so that is tried here.

import {
  aggregateFrom,
  Cluster,
  type Hello,
  RawCursor,
  runCommand,
  type Selection,
  timeOfToken,
} from "@kova-feed/change-stream";
import { askShardFacts, mayNotSeeShards } from "@kova-feed/mongo/shard-facts";
import { FeedError } from "@kova-feed/protocol";
import { clock, type Finding, finding, splitNamespace } from "@kova-feed/runtime";
import { Long, type MongoClient } from "mongodb";

/** An idle shard writes by itself every ten seconds. */
const PASSES_WITHIN_MS = 5_000;
const UNTRIED = "Use a version of MongoDB that docs/guides/sharding.md lists, or a relay for each shard.";

/** Empty for a replica set. */
export async function checkShards(client: MongoClient, server: Hello, selection: Selection): Promise<Finding[]> {
  let isSharded = true;
  const shards = await finding("MongoDB shards", async () => {
    const facts = await askShardFacts(client, server, selection);
    if (facts.role === "blind shard") throw mayNotSeeShards();
    isSharded = "shards" in facts;
    const names = "shards" in facts ? facts.shards.map(({ name }) => name).join(", ") : "";
    return facts.role === "shard" ? `this is ${facts.shard}, and each of ${names} needs a relay` : names;
  });
  if (!isSharded) return [];
  if (!server.router || shards.level === "fail") return [shards];
  const commits = await finding("MongoDB commits", async () => {
    const cluster = new Cluster(client, selection.target);
    await cluster.probe(await cluster.nudge());
    await requireOwnTransactionListed(client, selection);
    await requireNudgesToWork(client, cluster, selection);
    return "the relay can see which transactions are committing, and idle shards answer a nudge";
  });
  return [shards, commits];
}

/** The transaction only reads, and ends with its session. */
async function requireOwnTransactionListed(client: MongoClient, { include }: Selection): Promise<void> {
  const { databases } = await runCommand(
    client.db("admin"),
    { listDatabases: 1, nameOnly: true },
    { action: "list databases" },
  );
  const own = databases
    .map(({ name }: { name: string }) => `${name}.*`)
    .find((ns: string) => !/^(admin|config|local)\./.test(ns));
  const { db, coll } = splitNamespace(include[0] ?? own ?? "");
  // A router asks no shard about a database that does not exist.
  if (!databases.some(({ name }: { name: string }) => name === db)) return;
  await using session = client.startSession();
  session.startTransaction();
  const find = { find: coll === "*" ? "any" : coll, filter: { _id: null }, singleBatch: true };
  await runCommand(client.db(db), find, { action: `read ${db}`, session });
  const isOwn = {
    "lsid.id": session.id?.id,
    "transaction.parameters.txnNumber": { $gte: Long.ZERO },
    shard: { $exists: true },
  };
  const pipeline = [{ $currentOp: { allUsers: true, idleSessions: true } }, { $match: isOwn }, { $limit: 1 }];
  const call = { action: "see which transactions are committing" };
  const { cursor } = await runCommand(client.db("admin"), { aggregate: 1, pipeline, cursor: {} }, call);
  if (cursor.firstBatch.length === 0)
    throw new FeedError("REFUSED", "$currentOp does not list an open transaction as the relay expects.", UNTRIED);
}

async function requireNudgesToWork(client: MongoClient, cluster: Cluster, { target }: Selection): Promise<void> {
  const cursor = new RawCursor(client, target.db ?? "admin", "read the change stream", true);
  const onlyTokens = { ...target, stages: [{ $project: { _id: 1 } }] };
  try {
    await cursor.first(aggregateFrom({ through: String(await cluster.nudge()) }, onlyTokens, 0, false), {});
    const now = await cluster.nudge(await cluster.nudge());
    for (const deadlineMs = clock.now() + PASSES_WITHIN_MS; clock.now() < deadlineMs; ) {
      await cluster.nudge(await cluster.nudge());
      const { token } = await cursor.more({ batchSize: 10_000, maxTimeMS: 50 }, {});
      if (token !== undefined && timeOfToken(token) > now) return;
    }
    const reason = "Idle shards do not move the change stream on when they are nudged.";
    throw (await cluster.silentShards(now)) ?? new FeedError("REFUSED", reason, UNTRIED);
  } finally {
    cursor.close();
  }
}
