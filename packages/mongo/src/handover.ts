/**
 * Hands a feed over from the relays of its shards to one relay through the routers. A router's events name no shard, so the
 * old checkpoints cannot be merged. They are brought to one time instead:
 *
 * 1. Each shard's relay is halted. The cluster's time is then beyond all that they have published.
 * 2. The router's checkpoint is stored at that time.
 * 3. Each shard's relay publishes through that time, under its own origin, and ends.
 * 4. Their checkpoints are deleted, which lets the router's relay start.
 *
 * What each step has done is in the checkpoints, so a second run goes on where the first one stopped.
 */

import { isDeepStrictEqual } from "node:util";
import { Cluster, clientFor, hello, leaseNameFor, Selection, storedShardsOf } from "@kova-feed/change-stream";
import { amendCheckpoint, isRenewed, readLease, seedCheckpoint } from "@kova-feed/lease";
import { type Deployment, latestSettings, type RelaySettings, readsShard, type Store } from "@kova-feed/log";
import { FeedError, type Logger, type RelayConfig } from "@kova-feed/protocol";
import { clock, OutageTracker, settlesWithin, sleep } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import { firstCheckpoint, isHandedOver, type RelayCheckpoint, readStoredCheckpoint } from "./relay/checkpoint.ts";
import { deploymentOf } from "./relay/deployment.ts";
import { clusterIdOf } from "./relay/refusals.ts";
import { LOOK_AS_STANDBY_EVERY_MS } from "./relay/relay.ts";
import { askShardFacts } from "./shard-facts.ts";

const LOOK_EVERY_MS = 200;
const NO_PROGRESS_FOR_MS = 60_000;

export interface Handover {
  /** The name of the router's relay. */
  relay: string;
  /** The relays that this run has retired. */
  retired: string[];
}

interface ShardRelay {
  name: string;
  checkpoint: RelayCheckpoint;
  isRunning: boolean;
}

/** `config` is that of the router's relay. */
export async function handOver(store: Store, config: RelayConfig, logger: Logger): Promise<Handover> {
  const client = clientFor(config);
  try {
    return await handOverThrough(client, store, config, logger);
  } finally {
    await settlesWithin(client.close(), 1_000);
  }
}

export async function handOverThrough(
  client: MongoClient,
  store: Store,
  config: RelayConfig,
  logger: Logger,
): Promise<Handover> {
  const server = await hello(client);
  if (!server.router) {
    const fix = "Set uri in [feed.relay] to the routers, and keep the old config for the shards' relays.";
    throw new FeedError("WRONG_TOPOLOGY", "The config's MongoDB is no router.", fix);
  }
  const name = leaseNameFor(server, config);
  const selection = new Selection(config);
  const cluster = new Cluster(client, selection.target);
  const deployment = deploymentOf(server, await askShardFacts(client, server, selection), await clusterIdOf(client));
  const outages = new OutageTracker(logger, "Iggy answers again.");
  const own = store.relay(name).lease;
  const relays = await shardRelays(store, deployment, name);
  const isSeeded = (await readLease(own)).value !== undefined;
  if (relays.length === 0 && isSeeded) return { relay: name, retired: [] };
  if (!relays.some(({ checkpoint }) => checkpoint.handover)) {
    if (isSeeded) throw hasRunBefore(name);
    requireReady(relays, deployment);
    // So that a missing privilege shows while the feed still runs.
    await cluster.probe(await cluster.nudge());
  }
  const amend = (relay: ShardRelay, handover: RelayCheckpoint["handover"]) =>
    amendCheckpoint(store.relay(relay.name).lease, outages, async (stored) => ({ ...(stored as object), handover }));

  for (const relay of relays) if (!relay.checkpoint.handover) await amend(relay, {});
  await seedCheckpoint(own, outages, async () => {
    const shards = storedShardsOf(await cluster.shards());
    const now = await cluster.nudge();
    const place = { through: String(now), seen: 0, lsn: 0, shards };
    return firstCheckpoint(place, now, { settings: settingsOf(relays[0] as ShardRelay), startNumber: 0, deployment });
  });
  const { through } = readStoredCheckpoint((await readLease(own)).value?.checkpoint).place;
  await cluster.nudge(await cluster.nudge(BigInt(through)));
  for (const relay of relays) if (!relay.checkpoint.handover?.through) await amend(relay, { through });
  logger.info({}, "The shards' relays are publishing their last writes.");
  await untilHandedOver(() => shardRelays(store, deployment, name));
  // A standby that has not seen the end would take the deletion for a wipe.
  await sleep(LOOK_AS_STANDBY_EVERY_MS + 1_000);
  for (const relay of relays) await store.relay(relay.name).topic.delete();
  return { relay: name, retired: relays.map((relay) => relay.name) };
}

const settingsOf = ({ checkpoint }: ShardRelay) => latestSettings(checkpoint) as RelaySettings;

async function shardRelays(store: Store, { shards = [] }: Deployment, own: string): Promise<ShardRelay[]> {
  const relays: ShardRelay[] = [];
  for (const name of await store.list("relay")) {
    const lease = name === own ? undefined : await readLease(store.relay(name).lease);
    if (!lease?.value) continue;
    const checkpoint = readStoredCheckpoint(lease.value.checkpoint);
    if (checkpoint.v !== 2) throw notRunning(name);
    const isRunning = lease.value.holder !== null && isRenewed(lease, clock.wallTime());
    if (shards.some((shard) => readsShard(checkpoint.deployment, shard))) relays.push({ name, checkpoint, isRunning });
  }
  return relays;
}

function requireReady(relays: readonly ShardRelay[], { shards = [] }: Deployment): void {
  const [first] = relays;
  if (!first) {
    throw new FeedError("NOT_FOUND", "No shard of this cluster has a relay here.", "Simply start `kova-feed relay`.");
  }
  const bare = shards.find((shard) => !relays.some(({ checkpoint }) => readsShard(checkpoint.deployment, shard)));
  if (bare) {
    const reason = `The shard ${bare.name} has no relay, so its writes until now would be lost.`;
    throw new FeedError("NO_RELAY", reason, "Start one with its address, and run this again.");
  }
  const stopped = relays.find(({ isRunning }) => !isRunning);
  if (stopped) throw notRunning(stopped.name);
  const other = relays.find((relay) => !isDeepStrictEqual(settingsOf(relay), settingsOf(first)));
  if (!other) return;
  const reason = `The relays ${first.name} and ${other.name} differ in include, exclude, outbox or numbers.`;
  throw new FeedError("BAD_CONFIG", reason, "Restart them with the same settings, and run this again.");
}

async function untilHandedOver(read: () => Promise<ShardRelay[]>): Promise<void> {
  for (let last = { state: "", sinceMs: 0 }; ; await sleep(LOOK_EVERY_MS)) {
    const busy = (await read()).filter(({ checkpoint, isRunning }) => isRunning || !isHandedOver(checkpoint));
    if (!busy[0]) return;
    const state = busy.map(({ checkpoint }) => checkpoint.place.through).join();
    if (state !== last.state) last = { state, sinceMs: clock.now() };
    if (clock.now() - last.sinceMs < NO_PROGRESS_FOR_MS) continue;
    const reason = `The relay ${JSON.stringify(busy[0].name)} has not published its last writes.`;
    throw new FeedError("BUSY", reason, "See `kova-feed status`, start it if it is down, and run this again.");
  }
}

function notRunning(name: string): FeedError {
  const reason = `The relay ${JSON.stringify(name)} is not running, and must publish its last writes itself.`;
  return new FeedError("NO_RELAY", reason, "Start it with its old config, and run this again.");
}

function hasRunBefore(name: string): FeedError {
  const quoted = JSON.stringify(name);
  const reason = `The relay ${quoted} has a checkpoint already, from which it would repeat the shards' writes.`;
  return new FeedError("BUSY", reason, `Stop it, run \`kova-feed relay retire ${quoted}\`, and run this again.`);
}
