/**
 * Has redaction rules follow a renamed collection. A rename across databases does not name its source: MongoDB fills a
 * temporary collection, renames that, and then drops the source. So the source is looked for among the next drops.
 */

import { type ClusterTime, RawCursor, readEvent, secondsOf, timestampOf } from "@kova-feed/change-stream";
import { isFromOtherDatabase } from "@kova-feed/codec";
import { isFeedError } from "@kova-feed/protocol";
import { type OutageTracker, splitNamespace } from "@kova-feed/runtime";
import type { ProcessContext } from "./context.ts";

const DROP_WITHIN_SECONDS = 5;
const WAIT_MS = 500;
const MAX_WAITS = 30;

interface Rename {
  from: string;
  to: string;
  time: ClusterTime;
}

interface Surroundings {
  outages: { mongo: OutageTracker; iggy: OutageTracker };
  signal: AbortSignal;
}

/** Resolves once the feed has the rules for the new name. */
export async function followRename(context: ProcessContext, rename: Rename, around: Surroundings): Promise<void> {
  const { redaction, rules, redactionRules, logger } = context;
  const { outages, signal } = around;
  const sources = isFromOtherDatabase(rename.from) ? await possibleSources(context, rename, around) : [rename.from];
  const paths = sources.flatMap((ns) => redaction.hiddenIn(ns) ?? []);
  const added = rules.follow(paths, rename.to).map(({ path }) => path);
  if (added.length === 0) return;
  logger.info({ ns: rename.to }, `After its rename, ${rename.to} goes on hiding ${added.join(", ")}.`);
  await outages.iggy.retry(() => rules.sync(redactionRules), signal);
}

/** Where the source cannot be found, it may be any collection that has a rule. */
async function possibleSources(context: ProcessContext, rename: Rename, around: Surroundings): Promise<string[]> {
  const { db } = splitNamespace(rename.to);
  const ruled = context.redaction.namespaces.filter((ns) => splitNamespace(ns).db !== db);
  if (ruled.length === 0) return [];
  const { outages, signal } = around;
  const dropped = await outages.mongo.retry(() => dropsAfter(context, rename, signal), signal);
  if (dropped.length > 0) return dropped;
  const fact = `${rename.to} came from another database, and the relay cannot see from which collection.`;
  const outcome = "It gets the redaction rules of all of them. `kova-feed unredact` removes one that is not needed.";
  context.logger.warn({ ns: rename.to }, `${fact} ${outcome}`);
  return ruled;
}

/** Empty too if the relay may not read other databases. */
async function dropsAfter({ client, primary }: ProcessContext, rename: Rename, signal: AbortSignal): Promise<string[]> {
  const latest = BigInt(secondsOf(rename.time) + DROP_WITHIN_SECONDS) << 32n;
  const pipeline = [
    { $changeStream: { allChangesForCluster: true, startAtOperationTime: timestampOf(rename.time) } },
    { $match: { operationType: "drop", "ns.db": { $ne: splitNamespace(rename.to).db } } },
  ];
  const cursor = new RawCursor(client, "admin", "read the change stream", primary.isRouter);
  const dropped: string[] = [];
  try {
    await cursor.first({ aggregate: 1, pipeline, cursor: { batchSize: 0 } }, { signal });
    for (let waits = 0; waits < MAX_WAITS; waits++) {
      const { documents } = await cursor.more({ batchSize: 1_000, maxTimeMS: WAIT_MS }, { signal });
      const drops = documents.map(readEvent);
      const timely = drops.filter(({ time }) => time <= latest);
      dropped.push(...timely.map(({ ns }) => ns));
      // Another collection's drop may come first, so it reads on until a wait brings nothing.
      if (timely.length < drops.length || (drops.length === 0 && dropped.length > 0)) break;
    }
    return dropped;
  } catch (error) {
    if (isFeedError(error) && !error.retriable) return [];
    throw error;
  } finally {
    cursor.close();
  }
}
