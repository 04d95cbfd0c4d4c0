// What a relay looks up to refuse a start that would lose writes, or publish them twice.

import { KEEP_APART, oplogShows, refuseOtherSet, runCommand, Selection } from "@kova-feed/change-stream";
import { isRenewed, type LeaseEntry, type Reading, readLease } from "@kova-feed/lease";
import { isThroughRouter, publishSameWrites, relaySettingsOf, relayStateIn } from "@kova-feed/log";
import { FeedError, isFeedError } from "@kova-feed/protocol";
import { clock, haveNoCommonMember } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import { type RelayCheckpoint, readStoredCheckpoint } from "./checkpoint.ts";
import type { ProcessContext } from "./context.ts";
import { nameTaken, type RivalCheck, requireSamePart } from "./deployment.ts";

const isHeld = (reading: Reading<LeaseEntry>) => Boolean(reading.value?.holder) && isRenewed(reading, clock.wallTime());

/** A router names no members. Undefined if the user may not read it. */
export async function clusterIdOf(client: MongoClient, signal?: AbortSignal): Promise<string | undefined> {
  const find = { find: "version", limit: 1, singleBatch: true };
  try {
    const reply = await runCommand(client.db("config"), find, { action: "read the cluster's id", signal });
    return reply.cursor.firstBatch[0]?.clusterId?.toString();
  } catch (error) {
    if (isFeedError(error) && !error.retriable) return undefined;
    throw error;
  }
}

/** Throws if the relay that holds this name's lease reads another replica set. */
export function refuseRival({ name, primary }: ProcessContext, lease: Reading<LeaseEntry>, check: RivalCheck): void {
  const running = isHeld(lease) ? relayStateIn(lease.value?.checkpoint).deployment : undefined;
  const own = primary.deployment;
  if (check.differs(own, running, clock.now()) && running) throw nameTaken(name, own, running);
}

/** Throws if this name's checkpoint is that of a replica set on other servers. */
export async function refuseStranger(
  context: ProcessContext,
  { value }: Reading<LeaseEntry>,
  signal: AbortSignal,
): Promise<void> {
  const { name, client, primary } = context;
  const checkpoint = value && readStoredCheckpoint(value.checkpoint);
  if (checkpoint?.v !== 2 || !checkpoint.deployment) return;
  requireSamePart(name, checkpoint.deployment, primary.deployment);
  const stored = { members: checkpoint.deployment.members, place: checkpoint.place };
  await refuseOtherSet(client, { name, members: primary.deployment.members, stored }, signal);
}

/** Throws if relays of another name publish the same writes: each would then arrive twice, under two positions. */
export async function refuseTwin(context: ProcessContext, isFirstStart: boolean): Promise<void> {
  const { name, config, primary, store } = context;
  const own = { settings: relaySettingsOf(config), deployment: primary.deployment };
  for (const other of await store.list("relay")) {
    if (other === name) continue;
    const lease = await readLease(store.relay(other).lease);
    // Of two that exist already, the one that starts first may run.
    const state = lease.value && relayStateIn(lease.value.checkpoint);
    if (!state || !(isFirstStart || isHeld(lease) || (state.handover && primary.isRouter))) continue;
    const quoted = JSON.stringify(other);
    // One that has stored nothing of itself yet has its set's name, which is usually its shard's.
    const isOfShard = state.deployment
      ? !isThroughRouter(state.deployment)
      : own.deployment.shards?.some((each) => each.name === other);
    const isTwin = state.deployment ? publishSameWrites(own, state) : primary.isRouter && isOfShard;
    if (!isTwin) continue;
    if (primary.isRouter && isOfShard) {
      const reason = `The relay ${quoted} reads a shard of this cluster, so each of its writes would arrive twice.`;
      throw new FeedError(
        "BAD_CONFIG",
        reason,
        "With the shards' relays running, run `kova-feed relay handover` with this config.",
      );
    }
    if (!primary.isRouter && isThroughRouter(state.deployment)) {
      const reason = `The relay ${quoted} publishes this shard through a router, so each write would arrive twice.`;
      throw new FeedError(
        "BAD_CONFIG",
        reason,
        `Remove this relay. To go back to a relay for each shard, at the cost of a gap, stop that one and run \`kova-feed relay retire ${quoted}\`.`,
      );
    }
    throw new FeedError(
      "BAD_CONFIG",
      `The relays named ${quoted} publish the same collections of this replica set or cluster, so each write would arrive twice.`,
      `Set name = ${quoted} in [feed.relay], or give the two an include with nothing in common.`,
    );
  }
}

/** A checkpoint of version 1 does not say under which settings the writes beyond it were published. */
export function refuseUnknownSettings({ config }: ProcessContext, { value }: Reading<LeaseEntry>): void {
  if (!value?.holder) return;
  const checkpoint = readStoredCheckpoint(value.checkpoint);
  if (checkpoint.v !== 1 || checkpoint.filter === new Selection(config).digest) return;
  throw new FeedError(
    "BAD_CONFIG",
    "The last relay had another include, exclude or outbox, has not stored them, and has not stopped cleanly.",
    "Stop it with SIGTERM. If it has died, run this relay once with its settings, and then change them.",
  );
}

/** Throws HISTORY_LOST if the checkpoint seems to be that of another replica set, whose relay is not running. */
export async function refuseForeignCheckpoint(
  { name, client, primary }: ProcessContext,
  { deployment: stored, place }: RelayCheckpoint,
  signal: AbortSignal,
): Promise<void> {
  const own = primary.deployment;
  if (stored) requireSamePart(name, stored, own);
  if (!stored || (own.primary !== undefined && own.primary === stored.primary)) return;
  const hasMoved = haveNoCommonMember(own.members, stored.members);
  const shown = primary.isRouter ? "unknown" : await oplogShows(client, place, signal);
  if (shown === "present" || (shown === "unknown" && !hasMoved)) return;
  const why = hasMoved
    ? `it was saved for ${stored.members.join(", ")}, and nothing shows that this is the same replica set`
    : "this server's oplog has no such entry, as after a restore or a long stop";
  throw new FeedError(
    "HISTORY_LOST",
    `The stream cannot resume from its checkpoint: ${why}.`,
    `Is this another replica set than the feed's? ${KEEP_APART} Otherwise set on_history_lost = "skip" there, to go on from now with a gap notice, then backfill.`,
  );
}
