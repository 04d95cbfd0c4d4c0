// Whether the feed's relays, or else its commit hooks, can serve a load, and how far they have got with one.

import { isRenewed, readLease } from "@kova-feed/lease";
import { type HookTerm, type Load, loadsIn, readHookLoads, readHookTerms, type Store } from "@kova-feed/log";
import { FeedError, type Problem } from "@kova-feed/protocol";
import { clock } from "@kova-feed/runtime";
import { isDead } from "./admin/hook-report.ts";

/** The load never began, and asking again does not help. One that fails half-way may succeed the next time. */
export class LoadRefusal extends FeedError {
  constructor({ reason, fix }: Pick<Problem, "reason" | "fix">) {
    super("BACKFILL_FAILED", `The load cannot begin. ${reason}`, fix);
  }
}

interface LoadAtPublishers {
  progress: Load | undefined;
  /** Why none can get on with it. Unless that is a `LoadRefusal`, the load waits. */
  obstacle: FeedError | undefined;
}

export const START_A_PUBLISHER = "Start `kova-feed relay`, or the server that has the commit hook.";

const NO_SCAN = {
  reason: "The server's commit hook has no way to read a collection.",
  fix: "Pass `scan` and `collections` to createPublisher; see docs/guides/publisher.md.",
};

const SHARED_TOPIC = {
  reason: "Several servers' hooks publish to this topic as primary, so none of them has every document.",
  fix: "Give each shard a topic of its own. If one was started by mistake, stop it and restart the other.",
};

export async function loadAtPublishers(store: Store, id?: string): Promise<LoadAtPublishers> {
  const isAsked = ({ requests }: Load) => requests.some((each) => each.id === id);
  const relays = await store.list("relay");
  if (relays.length === 0) {
    const terms = await readHookTerms(store.hookTerms());
    const loads = terms.length > 0 ? await readHookLoads(store.hookLoads()) : [];
    return { progress: loads.find(isAsked), obstacle: obstacleAmongHooks(terms) };
  }
  const leases = await Promise.all(relays.map((name) => readLease(store.relay(name).lease)));
  const progress = leases.flatMap(({ value }) => (value ? loadsIn(value.checkpoint) : [])).find(isAsked);
  const live = leases.filter((lease) => isRenewed(lease, clock.wallTime())).map(({ value }) => value?.report);
  // A holder reports nothing until its first renewal.
  const canServe = (report: (typeof live)[number]) =>
    !report || leases.length === 1 || (report.loadsFrom === "router" && (progress || live.length === 1));
  return { progress, obstacle: live.some(canServe) ? undefined : noRelay(live.length) };
}

/** Rejects if no load would ever begin. Resolves to what one would have to wait for. */
export async function requireLoads(store: Store): Promise<FeedError | undefined> {
  const { obstacle } = await loadAtPublishers(store);
  if (obstacle instanceof LoadRefusal) throw obstacle;
  return obstacle;
}

function obstacleAmongHooks(terms: readonly HookTerm[]): FeedError | undefined {
  const primaries = terms.filter((term) => term.isPrimary && !isDead(term, clock.wallTime()));
  if (primaries.length === 0) return waits("no publisher is running", START_A_PUBLISHER);
  if (!primaries.some(({ canScan }) => canScan)) return new LoadRefusal(NO_SCAN);
  return primaries.some(({ isShared }) => isShared) ? new LoadRefusal(SHARED_TOPIC) : undefined;
}

function noRelay(running: number): FeedError {
  if (running === 0) {
    const fix = "Start `kova-feed relay`. If a commit hook has taken its place, run `kova-feed relay retire`.";
    return waits("no relay is running", fix);
  }
  return waits(
    "several relays publish to this topic",
    "For shards, run `kova-feed relay handover` with a router's address. Otherwise keep one relay, and retire those that are gone with `kova-feed relay retire`.",
  );
}

function waits(why: string, fix: string): FeedError {
  return new FeedError("NO_RELAY", `The load waits: ${why}.`, fix);
}
