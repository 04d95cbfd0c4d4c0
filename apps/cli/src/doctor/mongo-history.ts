import type { ResumePoint, Selection } from "@kova-feed/change-stream";
import {
  Cluster,
  checkClusterHistory,
  checkHistory,
  type Hello,
  hello,
  Membership,
  oldestInOplog,
  RawCursor,
  ResumePointSchema,
  refuseOtherSet,
  timestampOf,
} from "@kova-feed/change-stream";
import { readLease } from "@kova-feed/lease";
import { RELAY_STATE, relayCheckpointReader, type Store } from "@kova-feed/log";
import { isFeedError, type RelayConfig } from "@kova-feed/protocol";
import { type Finding, finding } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";

/** All that is needed here of a relay's checkpoint. */
const readPlace = relayCheckpointReader({ place: ResumePointSchema, deployment: RELAY_STATE.deployment });

interface Relay {
  name: string;
  config: RelayConfig;
  selection: Selection;
  store: Store | undefined;
}

/** Whether a relay could go on from the checkpoint that is in Iggy. */
export function checkCheckpoint(client: MongoClient, { name, config, selection, store }: Relay): Promise<Finding> {
  return finding("MongoDB history", async () => {
    if (!store) return { warning: "Not checked: the checkpoint is in Iggy.", fix: "Mend the Iggy login first." };
    const { value } = await readLease(store.relay(name).lease);
    if (!value) return "there is no checkpoint yet, so the relay starts from now";
    const { place, deployment } = readPlace(value.checkpoint);
    // Asked only now, or a running relay's checkpoint could seem to lie in the future.
    const server = await hello(client);
    if (!server.primary) return "not checked, since this member is not primary";
    try {
      const stored = { members: deployment?.members ?? [], place };
      await refuseOtherSet(client, { name, members: server.members, stored });
      await checkHistory(client, server, place);
      if (server.router)
        await checkClusterHistory(new Cluster(client, selection.target), new Membership(place.shards), place);
      await checkReach(client, server, place, selection);
      return "the stream can resume from the checkpoint";
    } catch (error) {
      if (isFeedError(error, "UNREACHABLE")) return { warning: `Not checked: ${error.reason}`, fix: error.fix };
      if (!isFeedError(error, "HISTORY_LOST") || config.on_history_lost !== "skip") throw error;
      return { warning: `${error.reason} The relay goes on from now, after a gap.`, fix: "Backfill once it has." };
    }
  });
}

/** The server judges: it needs no right to the oplog for that, and it knows when an oplog was never cut. */
async function checkReach(
  client: MongoClient,
  server: Hello,
  place: ResumePoint,
  { target }: Selection,
): Promise<void> {
  const next = BigInt(place.through) + 1n;
  const oldest = server.router ? undefined : await oldestInOplog(client);
  if (oldest !== undefined && oldest <= next) return;
  const $changeStream = {
    ...(target.db === undefined && { allChangesForCluster: true }),
    startAtOperationTime: timestampOf(next),
  };
  const pipeline = [{ $changeStream }, { $project: { _id: 1 } }];
  const cursor = new RawCursor(client, target.db ?? "admin", "read the change stream", server.router);
  try {
    await cursor.first({ aggregate: 1, pipeline, cursor: { batchSize: 0 } }, {});
    // The refusal comes only with the first read. A router must have time to hear from its shards.
    await cursor.more({ batchSize: 1, maxTimeMS: server.router ? 2_000 : 100 }, {});
  } finally {
    cursor.close();
  }
}
