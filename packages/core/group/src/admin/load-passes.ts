// Where in the topic the loads have put snapshot records, and how many, as their notices and their publishers tell.

import { readLease } from "@kova-feed/lease";
import { type Load, loadsIn, readHookLoads, type Store } from "@kova-feed/log";
import { isNotice, type Notice } from "@kova-feed/protocol";
import { parseJson } from "@kova-feed/runtime";

/** One reading of one collection, for however many loads. Live changes lie among its records. */
export interface LoadPass {
  /** For each partition, the offset at which it begins. */
  from: readonly number[];
  /** Undefined while it runs. */
  until: readonly number[] | undefined;
  /** It has published at least so many. One that failed does not say. */
  count: number;
}

/** A pass that began before these is not known, so its records count as lag. */
const LAST_NOTICES = 2_000;

export async function readLoadPasses(store: Store): Promise<LoadPass[]> {
  const passes: LoadPass[] = [];
  const unfinished = new Map<string, LoadPass>();
  for (const { kind, ns = "", offsets, count } of await lastNotices(store)) {
    const pass = unfinished.get(ns);
    if (kind === "backfill_start" && offsets) {
      // Loads that share a pass each announce it, and a faster load begins it anew.
      if (pass) pass.until ??= offsets;
      const begun = { from: offsets, until: undefined, count: 0 };
      passes.push(begun);
      unfinished.set(ns, begun);
    } else if (kind === "backfill_end" && pass) {
      pass.until = offsets;
      pass.count = count ?? 0;
      // After one load has failed, the pass may go on for the others.
      if (count !== undefined) unfinished.delete(ns);
    }
  }
  for (const { ns, phase, form, published } of unfinished.size > 0 ? await runningLoads(store) : []) {
    const pass = unfinished.get(ns);
    if (!pass || phase !== "reading" || form) continue;
    pass.until = undefined;
    pass.count = published;
  }
  return passes;
}

async function lastNotices(store: Store): Promise<Notice[]> {
  const log = store.notices.log(0);
  const end = ((await log.last())?.offset ?? -1) + 1;
  const notices: Notice[] = [];
  for (let offset = Math.max(0, end - LAST_NOTICES); offset < end; ) {
    const page = await log.poll({ offset }, end - offset);
    notices.push(...page.map(({ payload }) => parseJson(payload.toString())).filter(isNotice));
    offset = (page.at(-1)?.offset ?? end) + 1;
  }
  return notices;
}

async function runningLoads(store: Store): Promise<Load[]> {
  const relays = await store.list("relay");
  if (relays.length === 0) return readHookLoads(store.hookLoads());
  const leases = await Promise.all(relays.map((name) => readLease(store.relay(name).lease)));
  return leases.flatMap(({ value }) => (value ? loadsIn(value.checkpoint) : []));
}
