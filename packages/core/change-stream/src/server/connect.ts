import * as os from "node:os";
import { FeedError, type RelayConfig } from "@kova-feed/protocol";
import { MongoClient } from "mongodb";
import type { Hello } from "./hello.ts";
import { keepToOneRouter } from "./one-router.ts";
import { uriForPrimary } from "./uri.ts";

export const DEFAULT_URI = "mongodb://127.0.0.1:27017";

/** One host and no `replicaSet` means that member alone. Nothing is contacted until the first command. */
export function clientFor({ uri = DEFAULT_URI }: RelayConfig): MongoClient {
  const own = uriForPrimary(uri);
  const { hosts, replicaSet, srvHost, loadBalanced } = new MongoClient(own).options;
  const alone = hosts.length === 1 && !replicaSet && !srvHost && !loadBalanced && !/directConnection=/i.test(own);
  const client = new MongoClient(own, {
    serverSelectionTimeoutMS: 3_000,
    minHeartbeatFrequencyMS: 100,
    // The driver would load it with import(), which Jest refuses.
    runtimeAdapters: { os },
    ...(alone && { directConnection: true }),
  });
  keepToOneRouter(client);
  return client;
}

/** The name of the lease that a relay for this server competes for. Throws if it must not publish at all. */
export function leaseNameFor(server: Hello, { name, via_router: viaRouter }: RelayConfig): string {
  if (server.router && viaRouter === false) {
    const fix = "Remove via_router, or give a shard's address.";
    throw new FeedError("WRONG_TOPOLOGY", "via_router is false, but this is a router (mongos).", fix);
  }
  if (!server.router && viaRouter) {
    const fix = "Give a router's address, or remove via_router.";
    throw new FeedError("WRONG_TOPOLOGY", "via_router is set, but this is a member of a replica set.", fix);
  }
  return name ?? server.setName ?? "router";
}
