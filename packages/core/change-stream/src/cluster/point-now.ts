/**
 * Finds a resume point in a cluster's present. Any time may lie between two parts of a transaction, and a stream that begins
 * there would give half of it. So this reads on, and gives nothing, until all that was committing at first has ended.
 */

import { type OutageTracker, sleep } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import type { ResumePoint } from "../resume-point.ts";
import { ChangeStream } from "../stream.ts";
import type { StreamTarget } from "../stream-command.ts";
import { Cluster } from "./cluster.ts";
import { storedShardsOf } from "./membership.ts";

const PROBE_EVERY_MS = 100;

interface Surroundings {
  outages: OutageTracker;
  signal: AbortSignal;
}

export async function clusterPointNow(
  client: MongoClient,
  target: StreamTarget,
  { outages, signal }: Surroundings,
): Promise<ResumePoint> {
  const cluster = new Cluster(client, target, signal);
  const probe = () => outages.retry(async () => cluster.probe(await cluster.nudge()), signal);
  const shards = storedShardsOf(await outages.retry(() => cluster.shards(), signal));
  const first = await probe();
  let last = first;
  while ([...first.committing.keys()].some((name) => last.committing.has(name))) {
    await sleep(PROBE_EVERY_MS, signal);
    last = await probe();
  }
  const start = { through: String(first.from), seen: 0, lsn: 0, shards };
  const nothing = () => undefined;
  const reading = { client, target, outages, reads: "whole cluster", until: last.until, keepsAll: false } as const;
  const stream = new ChangeStream<never>(start, { ...reading, valueOf: nothing, contextOf: nothing });
  for await (const { groups } of stream.batches(signal)) {
    for (const _ of groups);
    if (BigInt(stream.point.through) >= last.until) return stream.point;
  }
  throw signal.reason;
}
