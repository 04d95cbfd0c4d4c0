import { isFeedError } from "@kova-feed/protocol";
import type { StreamPlace } from "@kova-feed/protocol/internal";
import type { Document, MongoClient } from "mongodb";
import { type ClusterTime, timeOf, timestampOf } from "../cluster-time.ts";
import { run } from "../command.ts";
import type { Hello } from "../hello.ts";
import { historyLost } from "../refusals.ts";

/** A place after which every write that has yet to be acknowledged lies. */
export function placeNow({ committed }: Hello, lastLsn = 0): StreamPlace {
  return { through: String(committed), seen: 0, lsn: lastLsn };
}

/** The same moment without its token, which only resumes a stream that has the same stages. */
export function placeForNewFilter({ through, lsn }: StreamPlace): StreamPlace {
  return { through, seen: 0, lsn };
}

/** The time of the first oplog entry that matches. Null if the user may not read the oplog. */
async function firstInOplog(
  client: MongoClient,
  filter: Document,
  signal?: AbortSignal,
): Promise<ClusterTime | undefined | null> {
  const find = { find: "oplog.rs", filter, projection: { ts: 1 }, limit: 1, singleBatch: true };
  try {
    const [entry] = (await run(client.db("local"), find, { action: "read the oplog", signal })).cursor.firstBatch;
    return entry && timeOf(entry.ts);
  } catch (error) {
    if (isFeedError(error) && !error.retriable) return null;
    throw error;
  }
}

export async function oldestInOplog(client: MongoClient, signal?: AbortSignal): Promise<ClusterTime | undefined> {
  return (await firstInOplog(client, {}, signal)) ?? undefined;
}

/** MongoDB accepts a place from another history, such as one from before a restore, and then skips writes in silence. */
export async function checkHistory(
  client: MongoClient,
  server: Hello,
  place: StreamPlace,
  signal?: AbortSignal,
): Promise<void> {
  if (server.router || !server.primary) return;
  const through = BigInt(place.through);
  if (through > server.now) throw historyLost("it lies in this server's future, as after a restore");
  const next = await firstInOplog(client, { ts: { $gte: timestampOf(through) } }, signal);
  // A place is at an entry, or one tick before it.
  if (next && next > through + 1n && next !== (await oldestInOplog(client, signal))) {
    throw historyLost("this server's oplog has no such entry, as after a restore");
  }
}
