// Decides whether a feed has come to rest, so that a move would lose and repeat nothing.

import { readLease, type StoredCondition } from "@kova-feed/lease";
import { backfillIn, offsetAfter, readHookTerms, type Store, stoppedCleanlyIn } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { type GroupCheckpoint, readCheckpoint } from "../checkpoint.ts";
import { groupReport } from "./group-report.ts";
import { messageLag } from "./lag.ts";

/** What one of a group's leases holds. */
interface StoredGroup {
  checkpoint: GroupCheckpoint;
  condition: StoredCondition | undefined;
}

/** By name: each relay's checkpoint, and each group's first lease. */
export interface RestingFeed {
  relays: Map<string, object>;
  groups: Map<string, StoredGroup>;
}

/** Rejects with the first thing that still holds the feed in its topic. */
export async function restingFeed(store: Store): Promise<RestingFeed> {
  if (!(await store.records.info())) {
    throw new FeedError("NOT_FOUND", `There is no topic "${store.records.name}".`, "Check the old topic's name.");
  }
  await requireNoHook(store);
  const feed: RestingFeed = { relays: new Map(), groups: new Map() };
  for (const name of await store.list("relay")) {
    const checkpoint = await restingRelay(store, name);
    if (checkpoint) feed.relays.set(name, checkpoint);
  }
  for (const name of await store.list("group")) {
    const group = await restingGroup(store, name);
    if (group) feed.groups.set(name, group);
  }
  return feed;
}

async function requireNoHook(store: Store): Promise<void> {
  const [term] = await readHookTerms(store.hookTerms());
  if (!term) return;
  const reason = `The commit hook in ${term.name} is running on the old topic, or did not stop cleanly.`;
  throw new FeedError(
    "BUSY",
    reason,
    "Stop its server cleanly. If that is gone, run `kova-feed hook retire` with the old config.",
  );
}

async function restingRelay(store: Store, name: string): Promise<object | undefined> {
  const { value } = await readLease(store.relay(name).lease);
  if (!value) return undefined;
  const relay = `The relay ${JSON.stringify(name)} of the old topic`;
  // One that was cut off has published beyond its checkpoint, and those writes would be in both topics.
  if (value.holder || !stoppedCleanlyIn(value.checkpoint)) {
    const fix = "Run it with the old config until it shows no lag. Then stop it with SIGTERM, after its standbys.";
    throw new FeedError("BUSY", `${relay} is running, or did not stop cleanly.`, fix);
  }
  const backfill = backfillIn(value.checkpoint);
  if (backfill?.state === "running") {
    const fix = "Run it with the old config until the backfill has ended.";
    throw new FeedError("BUSY", `${relay} is in the middle of a backfill of ${backfill.ns}.`, fix);
  }
  return value.checkpoint as object;
}

async function restingGroup(store: Store, name: string): Promise<StoredGroup | undefined> {
  const leases = await leasesOf(store, name);
  const { members, lagRecords, deadLetters, load } = await groupReport(store, name, messageLag(store));
  const noticesEnd = offsetAfter(await store.notices.log(0).last()).next;
  const lacksNotice = leases.some(
    ({ checkpoint }) => checkpoint.owesGap || checkpoint.cursor.notices.next < noticesEnd,
  );
  const refusal = (fact: string, fix: string) =>
    new FeedError("BUSY", `The group ${JSON.stringify(name)} of the old topic ${fact}.`, fix);
  const orDelete = "If it is no longer needed, remove it with `kova-feed groups delete` and the old config.";
  if (members.length > 0) throw refusal(`has a running member, ${members[0]}`, "Stop it once it shows no lag.");
  if (load) {
    throw refusal("is in its first load", `Run it and the relay with the old config until that ends. ${orDelete}`);
  }
  if (lagRecords > 0 || lacksNotice) {
    throw refusal("has not read all of it", `Run it with the old config until it has caught up. ${orDelete}`);
  }
  if (deadLetters > 0) throw refusal("has dead letters", "Redrive or discard them, with the old config.");
  return leases[0];
}

/** Those that are in use. With whole transactions, the first lease stands for every partition. */
async function leasesOf(store: Store, name: string): Promise<StoredGroup[]> {
  const { leases } = store.group(name, 1);
  const stored: StoredGroup[] = [];
  for (const partition of (await leases.info())?.partitions.keys() ?? []) {
    const { value } = await readLease(store.register(leases, partition));
    if (value) stored.push({ checkpoint: readCheckpoint(value.checkpoint), condition: value.filter });
    if (stored[0]?.checkpoint.mode?.wholeTransactions) break;
  }
  return stored;
}
