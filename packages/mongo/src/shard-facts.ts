// Asks a server which shards its cluster has, and which of them it is.

import { type Hello, listShards, membersIn, runCommand, type Selection } from "@kova-feed/change-stream";
import type { Deployment } from "@kova-feed/log";
import { FeedError, isFeedError } from "@kova-feed/protocol";
import type { MongoClient } from "mongodb";
import { isShard } from "./backfill/chunk.ts";

type Shards = NonNullable<Deployment["shards"]>;

export type ShardFacts =
  | { role: "replica set" }
  | { role: "router"; shards: Shards }
  | { role: "shard"; shard: string; shards: Shards }
  /** The user may not ask, but the server behaves as a shard. */
  | { role: "blind shard" }
  | { role: "unknown" };

export function mayNotSeeShards(): FeedError {
  return new FeedError(
    "FORBIDDEN",
    "This server is a shard, and the MongoDB user may not ask which other shards there are. One without a relay would go unnoticed.",
    'On this shard, run: db.getSiblingDB("admin").grantRolesToUser(USER, ["clusterMonitor"]). Or give the relay the address of a router.',
  );
}

export async function askShardFacts(
  client: MongoClient,
  server: Hello,
  selection: Selection,
  signal?: AbortSignal,
): Promise<ShardFacts> {
  if (server.router) {
    const { shards } = await listShards(client, signal);
    return { role: "router", shards: shards.map(({ name, members }) => ({ name, members })) };
  }
  const ask = (command: string) =>
    runCommand(client.db("admin"), { [command]: 1 }, { action: "list the shards", signal });
  try {
    const { enabled, shardName } = await ask("shardingState");
    if (!enabled) return { role: "replica set" };
    if (shardName === "config") await requireConfigShard(client, signal);
    const seeds = Object.entries<string>((await ask("getShardMap")).map);
    // The map has the config servers too.
    const shards = seeds
      .filter(([name]) => name !== "config")
      .map(([name, seed]) => ({ name, members: membersIn(seed) }));
    return { role: "shard", shard: shardName, shards: shards.sort((a, b) => (a.name < b.name ? -1 : 1)) };
  } catch (error) {
    if (!isFeedError(error) || error.retriable || error.code === "WRONG_TOPOLOGY") throw error;
    return { role: (await behavesAsShard(client, selection, signal)) ? "blind shard" : "unknown" };
  }
}

/** From MongoDB 8.0 on, the config servers can be a shard too. */
async function requireConfigShard(client: MongoClient, signal?: AbortSignal): Promise<void> {
  const find = { find: "shards", filter: { _id: "config" }, singleBatch: true };
  const { cursor } = await runCommand(client.db("config"), find, { action: "list the shards", signal });
  if (cursor.firstBatch.length > 0) return;
  const reason = "This is a cluster's config server, which holds none of its documents.";
  throw new FeedError("WRONG_TOPOLOGY", reason, "Give the addresses of the routers.");
}

function behavesAsShard(client: MongoClient, { include }: Selection, signal?: AbortSignal): Promise<boolean> {
  const readable = (include[0] ?? "test.*").replace(/\.\*$/, ".any");
  return isShard(client, readable, signal).catch((error) => {
    if (!isFeedError(error) || error.retriable) throw error;
    return false;
  });
}
