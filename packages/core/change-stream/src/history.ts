import { isFeedError } from "@kova-feed/protocol";
import type { StreamPlace } from "@kova-feed/protocol/internal";
import type { MongoClient } from "mongodb";
import { type ClusterTime, timeOf, timestampOf } from "../cluster-time.ts";
import { run } from "../command.ts";
import type { Hello } from "../hello.ts";
import { historyLost, unreachable } from "../refusals.ts";

/** A place after which every write that has yet to be acknowledged lies. */
export function placeNow({ committed }: Hello, lastLsn = 0): StreamPlace {
  return { through: String(committed), seen: 0, lsn: lastLsn };
}

/** The same moment without its token, which only resumes a stream that has the same stages. */
export function placeForNewFilter({ through, lsn, entry }: StreamPlace): StreamPlace {
  return { through, seen: 0, lsn, entry };
}

export type OplogEntry = NonNullable<StreamPlace["entry"]>;

/** The first oplog entry at or after `from`. Undefined too if the user may not read the oplog. */
export async function oplogEntryFrom(
  client: MongoClient,
  from: ClusterTime | undefined,
  signal?: AbortSignal,
): Promise<OplogEntry | undefined> {
  const filter = from === undefined ? {} : { ts: { $gte: timestampOf(from) } };
  const find = { find: "oplog.rs", filter, projection: { ts: 1, wall: 1 }, limit: 1, singleBatch: true };
  try {
    const [entry] = (await run(client.db("local"), find, { action: "read the oplog", signal })).cursor.firstBatch;
    return entry && { time: String(timeOf(entry.ts)), wallMs: Math.max(0, Number(entry.wall) || 0) };
  } catch (error) {
    if (isFeedError(error) && !error.retriable) return undefined;
    throw error;
  }
}

export async function oldestInOplog(client: MongoClient, signal?: AbortSignal): Promise<ClusterTime | undefined> {
  const oldest = await oplogEntryFrom(client, undefined, signal);
  return oldest && BigInt(oldest.time);
}

/** MongoDB accepts a place from another history, such as one from before a restore, and then skips writes in silence. */
export async function checkHistory(
  client: MongoClient,
  server: Hello,
  place: StreamPlace,
  signal?: AbortSignal,
): Promise<void> {
  if (server.router) return;
  const through = BigInt(place.through);
  if (through > server.now) {
    if (server.primary) throw historyLost("it lies in this server's future, as after a restore");
    // It may only be behind. A restored one is found out once it has caught up or been elected.
    throw unreachable("this member is not primary, and has not reached the checkpoint");
  }
  const next = await oplogEntryFrom(client, through, signal);
  if (!next) return;
  // A place is at an entry, or one tick before it.
  const isMissing = BigInt(next.time) > through + 1n && BigInt(next.time) !== (await oldestInOplog(client, signal));
  if (isMissing || (place.entry && (await isReplaced(client, place.entry, signal)))) {
    throw historyLost("this server's oplog has no such entry, as after a restore");
  }
}

/** Two idle servers each write an entry every ten seconds, so one time in ten a copy has its own of the same time. */
async function isReplaced(client: MongoClient, { time, wallMs }: OplogEntry, signal?: AbortSignal): Promise<boolean> {
  const found = await oplogEntryFrom(client, BigInt(time), signal);
  return found?.time === time && found.wallMs !== wallMs;
}
