/**
 * Decides whether two relays read the same replica set. No I/O. Relays of one name share a checkpoint, so they must. Two
 * sets are often both called `rs0`, and their members can even have the same addresses, each in a network of its own.
 */

import { type Hello, KEEP_APART } from "@kova-feed/change-stream";
import { type Deployment, isThroughRouter } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { clusterAsMember, haveNoCommonMember } from "@kova-feed/runtime";
import type { ShardFacts } from "../shard-facts.ts";

export function deploymentOf(
  { members, primary, processId }: Hello,
  facts: ShardFacts,
  clusterId?: string,
): Deployment {
  if (facts.role === "router") {
    const { shards } = facts;
    return {
      members: [...(clusterId ? [clusterAsMember(clusterId)] : []), ...shards.flatMap((each) => each.members)],
      shards,
    };
  }
  const set = { members, primary: primary ? processId : undefined };
  return facts.role === "shard" ? { ...set, shards: facts.shards, shard: facts.shard } : set;
}

/** A deposed primary can believe in itself for one election timeout, which is 10 s by default. */
const TWO_PRIMARIES_FOR_MS = 30_000;

/** Compares a standby's deployment with that of the running relay, look after look. */
export class RivalCheck {
  #twoPrimaries: { pair: string; sinceMs: number } | undefined;

  /** `running` is undefined while no relay holds the lease. */
  differs(own: Deployment, running: Deployment | undefined, nowMs: number): boolean {
    if (running && haveNoCommonMember(own.members, running.members)) return true;
    if (!own.primary || !running?.primary || own.primary === running.primary) {
      this.#twoPrimaries = undefined;
      return false;
    }
    const pair = `${own.primary} ${running.primary}`;
    if (this.#twoPrimaries?.pair !== pair) this.#twoPrimaries = { pair, sinceMs: nowMs };
    return nowMs - this.#twoPrimaries.sinceMs >= TWO_PRIMARIES_FOR_MS;
  }
}

/** Throws if the checkpoint is of another part of the cluster. Shards share their times, so its place proves nothing. */
export function requireSamePart(name: string, stored: Deployment, own: Deployment): void {
  const partOf = (deployment: Deployment) => {
    if (isThroughRouter(deployment)) return "a whole cluster, through a router";
    return deployment.shard === undefined ? undefined : `the shard ${deployment.shard}`;
  };
  const [was, is] = [partOf(stored), partOf(own)];
  const isOtherKind = isThroughRouter(stored) || (isThroughRouter(own) && stored.primary !== undefined);
  if (was === is || !(isOtherKind || (was && is))) return;
  throw new FeedError(
    "BAD_CONFIG",
    `The relay ${JSON.stringify(name)} has read ${was ?? "a replica set"}, and this address is of ${is ?? "a replica set"}.`,
    "Correct uri in [feed.relay]. If the change is meant, give this relay another name, and see docs/guides/sharding.md.",
  );
}

export function nameTaken(name: string, own: Deployment, running: Deployment): FeedError {
  const places = `It reads ${running.members.join(", ")}, and this relay reads ${own.members.join(", ")}.`;
  const reason = `A relay named ${JSON.stringify(name)} is running for another replica set or cluster. ${places}`;
  return new FeedError("BAD_CONFIG", reason, KEEP_APART);
}
