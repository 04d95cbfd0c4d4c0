// Decides whether the relays' stored settings give each group its collections, and each write once. No I/O.

import { latestSettings, publishesAny, publishSameWrites, type RelayState, readsShard } from "@kova-feed/log";
import type { Problem } from "@kova-feed/protocol";

export interface NamedRelay {
  name: string;
  state: RelayState;
}

export function isPublishedAmong(ns: string, relays: readonly NamedRelay[]): boolean {
  return relays.some(({ state }) => {
    const settings = latestSettings(state);
    return !settings || publishesAny(settings, ns);
  });
}

/** Undefined too where it cannot be known: with no relay, or one that has yet to store its settings. */
export function unpublishedAmong(collections: readonly string[], relays: readonly NamedRelay[]): Problem | undefined {
  const missing = collections.filter((ns) => !isPublishedAmong(ns, relays));
  if (relays.length === 0 || missing.length === 0) return undefined;
  return {
    code: "NOT_PUBLISHED",
    reason: `No relay publishes ${missing.join(", ")}, which the group reads.`,
    fix: "Correct the name in the group's condition or the copy's tables. Or have include and exclude in [feed.relay] cover it, and restart every relay.",
  };
}

type Shard = Parameters<typeof readsShard>[1];

export interface ShardReport {
  name: string;
  /** The relay that publishes its writes, if any does. */
  relay: string | null;
}

/** A relay that is down may still name a shard that has been removed, so those that run are asked first. */
export function shardsAmong(relays: readonly NamedRelay[], running: readonly NamedRelay[]): ShardReport[] {
  const known = (running.length > 0 ? running : relays).flatMap(({ state }) => state.deployment?.shards ?? []);
  const reports = known.map((shard) => {
    const reads = ({ name, state }: NamedRelay) =>
      state.deployment ? readsShard(state.deployment, shard) : name === shard.name;
    return { name: shard.name, relay: (running.find(reads) ?? relays.find(reads))?.name ?? null };
  });
  return [...new Map(reports.map((report) => [`${report.name} ${report.relay}`, report])).values()];
}

export function shardWithoutRelay(shards: readonly ShardReport[]): Problem | undefined {
  const names = shards.filter(({ relay }) => relay === null).map(({ name }) => name);
  if (names.length === 0) return undefined;
  return {
    code: "NO_RELAY",
    reason: `Writes are not published from a shard that has no relay: ${names.join(", ")}.`,
    fix: "Start `kova-feed relay` with that shard's address. It publishes from when the shard joined. To have one relay for all shards, then run `kova-feed relay handover`.",
  };
}

/** Set if the relays of two shards publish different things, so that a collection arrives from only some shards. */
export function shardsDisagree(running: readonly NamedRelay[]): Problem | undefined {
  const settingsOn = (shard: Shard) => {
    const own = running.filter(({ state }) => state.deployment?.shard && readsShard(state.deployment, shard));
    return own
      .map(({ state }) => JSON.stringify(latestSettings(state)))
      .sort()
      .join();
  };
  for (const { state } of running) {
    const [first, ...others] = state.deployment?.shards?.filter(settingsOn) ?? [];
    const other = first && others.find((shard) => settingsOn(shard) !== settingsOn(first));
    if (!other) continue;
    return {
      code: "BAD_CONFIG",
      reason: `The relays of the shards ${first.name} and ${other.name} differ in include, exclude, outbox or numbers.`,
      fix: "Restart them with the same settings. Readers then get a gap for each collection that one of them left out.",
    };
  }
  return undefined;
}

/** Set if another of these relays publishes the same writes. */
export function twinOf(relay: NamedRelay, running: readonly NamedRelay[]): Problem | undefined {
  const twin = running.find(({ name, state }) => name !== relay.name && publishSameWrites(relay.state, state));
  if (!twin) return undefined;
  return {
    code: "BAD_CONFIG",
    reason: `The relay ${JSON.stringify(twin.name)} publishes the same collections of this replica set or cluster, so each write arrives twice.`,
    fix: "Stop one of the two, and remove it with `kova-feed relay retire`.",
  };
}
