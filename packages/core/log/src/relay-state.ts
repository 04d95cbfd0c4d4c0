// What others read in a relay's checkpoint: what it publishes, and from which servers. The rest is the relay's own affair.

import type { Register } from "@kova-feed/lease";
import type { RelayConfig } from "@kova-feed/protocol";
import { Count, clock, isSelected, matchesNamespace, readStored, Version, VersionUpTo2 } from "@kova-feed/runtime";
import { type Static, type TProperties, Type } from "@sinclair/typebox";
import { updateRegister } from "./update-register.ts";

const Patterns = Type.Array(Type.String());

/** What decides which records a relay publishes, and how they are spelt. An empty `include` stands for everything. */
export const RelaySettingsSchema = Type.Object({
  include: Patterns,
  exclude: Patterns,
  outbox: Patterns,
  numbers: Type.Union([Type.Literal("plain"), Type.Literal("exact")]),
});
export type RelaySettings = Static<typeof RelaySettingsSchema>;

const ShardSchema = Type.Object({ name: Type.String(), members: Type.Array(Type.String()) });
const ClusterTime = Type.String({ pattern: "^\\d+$" });

/** The replica set or cluster that a relay reads. */
export const DeploymentSchema = Type.Object({
  /** The members' addresses. For a cluster, those of all shards, and its id if the relay may read that. */
  members: Type.Array(Type.String()),
  /** The id of the primary's process, which no other server has, whatever its address. */
  primary: Type.Optional(Type.String()),
  /** All shards of its cluster. */
  shards: Type.Optional(Type.Array(ShardSchema)),
  /** Which of them the relay reads. Absent through a router. */
  shard: Type.Optional(Type.String()),
});
export type Deployment = Static<typeof DeploymentSchema>;

/** All are absent in a checkpoint of version 1. */
export const RELAY_STATE = {
  settings: Type.Optional(RelaySettingsSchema),
  /** Settings that replace those for the writes after a cluster time. */
  next: Type.Optional(Type.Object({ settings: RelaySettingsSchema, after: ClusterTime })),
  deployment: Type.Optional(DeploymentSchema),
  /** For a shard's relay: since when its cluster's writes are published. */
  began: Type.Optional(ClusterTime),
  /** Set by `relay handover`. The relay publishes through that time and then ends. Until it has a time, it publishes nothing. */
  handover: Type.Optional(Type.Object({ through: Type.Optional(ClusterTime) })),
};

/** Gives a function that reads these fields of a relay's checkpoint. */
export function relayCheckpointReader<Fields extends TProperties>(fields: Fields) {
  const schema = Type.Object({ v: VersionUpTo2, ...fields });
  return (checkpoint: unknown) => readStored(schema, checkpoint, "relay's checkpoint", 2);
}

export const relayStateIn = relayCheckpointReader(RELAY_STATE);
export type RelayState = Omit<ReturnType<typeof relayStateIn>, "v">;

const readStop = relayCheckpointReader({ stoppedCleanly: Type.Optional(Type.Boolean()) });

/** Whether the relay has published nothing beyond its checkpoint. */
export function stoppedCleanlyIn(checkpoint: unknown): boolean {
  return readStop(checkpoint).stoppedCleanly === true;
}

export function relaySettingsOf({ include, exclude, outbox, numbers = "plain" }: RelayConfig): RelaySettings {
  const sorted = (patterns: string[] = []) => [...new Set(patterns)].sort();
  return { include: sorted(include), exclude: sorted(exclude), outbox: sorted(outbox), numbers };
}

/** Those under which a write that is made now is published. */
export function latestSettings({ settings, next }: RelayState): RelaySettings | undefined {
  return next?.settings ?? settings;
}

/** Whether the settings cover that collection, or for `db.*` any collection of that database. */
export function publishesAny(settings: Pick<RelaySettings, "include" | "exclude">, pattern: string): boolean {
  const named = settings.include.filter((ns) => matchesNamespace(pattern, ns));
  return [pattern, ...named].some((ns) => isSelected(settings, ns));
}

export function isThroughRouter(deployment: Deployment | undefined): boolean {
  return deployment?.shards !== undefined && deployment.shard === undefined;
}

/** Directly or through a router. */
export function readsShard(deployment: Deployment | undefined, { members }: Static<typeof ShardSchema>): boolean {
  return deployment?.members.some((member) => members.includes(member)) === true;
}

/** Whether two relays read the very same primary or shard, and would both publish some collection of it. */
export function publishSameWrites(one: RelayState, other: RelayState): boolean {
  const first = latestSettings(one);
  const second = latestSettings(other);
  const primary = one.deployment?.primary;
  const isSamePrimary = primary !== undefined && primary === other.deployment?.primary;
  const isSameServer =
    isSamePrimary || covers(one.deployment, other.deployment) || covers(other.deployment, one.deployment);
  return first !== undefined && second !== undefined && isSameServer && publishSameCollection(first, second);
}

function covers(router: Deployment | undefined, other: Deployment | undefined): boolean {
  return isThroughRouter(router) && router?.shards?.some((shard) => readsShard(other, shard)) === true;
}

export function publishSameCollection(first: RelaySettings, second: RelaySettings): boolean {
  const named = [...first.include, ...second.include];
  return named.length === 0 || named.some((ns) => isSelected(first, ns) && isSelected(second, ns));
}

const StartsSchema = Type.Object({ v: Version, last: Count });

/** A number above that of every relay that started earlier. It follows the clock too, and so outlasts a loss in Iggy. */
export async function takeStartNumber(register: Register): Promise<number> {
  let number = 0;
  await updateRegister(register, "the count of relays' starts", ({ value }) => {
    const last = value === undefined ? 0 : readStored(StartsSchema, value, "count of relays' starts").last;
    number = Math.max(last + 1, Math.floor(clock.wallTime()));
    return { v: 1, last: number };
  });
  return number;
}
