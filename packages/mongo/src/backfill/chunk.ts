import {
  type ClusterTime,
  type CollectionInfo,
  documentOfElement,
  exactValue,
  listCollections,
  RawCursor,
  runCommand,
  serverCodeOf,
  timestampOf,
} from "@kova-feed/change-stream";
import { findField } from "@kova-feed/codec";
import { FeedError, isFeedError } from "@kova-feed/protocol";
import { messageOf, splitNamespace } from "@kova-feed/runtime";
import { BSON, type MongoClient, ObjectId, Timestamp } from "mongodb";

export interface ChunkRequest {
  ns: string;
  at: ClusterTime;
  /** The BSON document `{_id}` that the chunk follows. */
  after: Buffer | undefined;
  /** Only the documents of these ids, each as the BSON document `{_id}`. */
  ids?: readonly Buffer[] | undefined;
  count: number;
  viaRouter: boolean;
  signal: AbortSignal;
}

export interface Chunk {
  documents: Buffer[];
  /** Where the next chunk follows; undefined after the last. */
  lastId: Buffer | undefined;
}

export const FIRST_CHUNK = 16;
const MAX_CHUNK = 1_000;
const CHUNK_BYTES = 2 * 2 ** 20;
const MAX_CHUNK_BYTES = 64 * 2 ** 20;

/** The version by which a router tells a shard to skip its check. */
const IGNORED_SHARD_VERSION = {
  e: new ObjectId("00000000ffffffffffffffff"),
  t: new Timestamp(2n ** 64n - 1n),
  v: new Timestamp(0n),
};
const NOT_A_SHARD = [193, 203];

/** `hello` does not say, and `shardingState` needs a privilege. But only a shard accepts a shard version. */
export async function isShard(client: MongoClient, ns: string, signal?: AbortSignal): Promise<boolean> {
  const { db, coll } = splitNamespace(ns);
  const find = { find: coll, filter: { _id: { $in: [] } }, shardVersion: IGNORED_SHARD_VERSION };
  try {
    await runCommand(client.db(db), find, { action: `read ${ns}`, signal });
    return true;
  } catch (error) {
    if (NOT_A_SHARD.includes(serverCodeOf(error) ?? 0)) return false;
    if (/directly to a shard/.test(messageOf((error as Error).cause))) return true;
    throw error;
  }
}

/** The next documents in `_id` order, as they were at one moment. */
export async function readChunk(client: MongoClient, request: ChunkRequest): Promise<Chunk> {
  const { ns, at, after, ids, count, viaRouter, signal } = request;
  const { db, coll } = splitNamespace(ns);
  const cursor = new RawCursor(client, db, `read ${ns}`, viaRouter);
  const limits = { signal, limitMs: 60_000 };
  const find = {
    find: coll,
    // A plain $gt only matches ids of the same type.
    filter: {
      ...(after && { $expr: { $gt: ["$_id", { $literal: exactValue(after, 4) }] } }),
      ...(ids && { $or: ids.map((id) => ({ _id: { $eq: exactValue(id, 4) } })) }),
    },
    sort: { _id: 1 },
    batchSize: count + 1,
    readConcern: { level: "snapshot", atClusterTime: timestampOf(at) },
  };
  const documents: Buffer[] = [];
  let sizeBytes = 0;
  try {
    for (let batch = await cursor.first(find, limits); ; batch = await cursor.more({ batchSize: count }, limits)) {
      for (const document of batch.documents) {
        const enough = documents.length >= count || sizeBytes >= CHUNK_BYTES;
        const lastId = enough && boundaryBetween(documents.at(-1) as Buffer, document);
        if (lastId) return { documents, lastId };
        documents.push(document);
        sizeBytes += document.length;
      }
      if (batch.last) return { documents, lastId: undefined };
      if (sizeBytes > MAX_CHUNK_BYTES) {
        const reason = `${ns} has 64 MB of documents in a row whose _id is not valid UTF-8.`;
        throw new FeedError("BACKFILL_FAILED", reason, "Give them other ids.");
      }
    }
  } finally {
    cursor.close();
  }
}

/** How many documents like these make a chunk. */
export function countFitting(documents: readonly Buffer[]): number {
  const sizeBytes = documents.reduce((sum, { length }) => sum + length, 1);
  return Math.max(1, Math.min(MAX_CHUNK, Math.floor((CHUNK_BYTES * documents.length) / sizeBytes)));
}

/** Whether each id comes after `lastId` in the collection. Only MongoDB knows that for mixed types and a collation. */
export async function comeAfter(
  client: MongoClient,
  { ns, ids, lastId, signal }: { ns: string; ids: readonly Buffer[]; lastId: Buffer; signal: AbortSignal },
): Promise<boolean[]> {
  const { db, coll } = splitNamespace(ns);
  const input = { $literal: ids.map((id) => exactValue(id, 4)) };
  const after = { $map: { input, in: { $gt: ["$$this", { $literal: exactValue(lastId, 4) }] } } };
  // `$facet` gives one document even where the collection has none.
  const pipeline = [{ $limit: 1 }, { $facet: { any: [{ $count: "n" }] } }, { $project: { after } }];
  const reply = await runCommand(
    client.db(db),
    { aggregate: coll, pipeline, cursor: {} },
    { action: `read ${ns}`, signal },
  );
  return reply.cursor.firstBatch[0].after;
}

/** Empty if there is none, and undefined without the right to ask. */
export function describeCollection(
  client: MongoClient,
  ns: string,
  signal: AbortSignal,
): Promise<CollectionInfo[] | undefined> {
  const { db, coll } = splitNamespace(ns);
  return listCollections(client, db, { name: coll }, signal).catch((error) => {
    if (!isFeedError(error, "FORBIDDEN")) throw error;
    return undefined;
  });
}

export async function countDocuments(client: MongoClient, ns: string, signal: AbortSignal): Promise<number> {
  const { db, coll } = splitNamespace(ns);
  const { n } = await runCommand(client.db(db), { count: coll }, { action: `read ${ns}`, signal });
  return Math.max(0, Number(n));
}

/** Whether it has both a numeric id and one of a type that sorts after numbers. The index answers both at once. */
export async function hasMixedIds(client: MongoClient, ns: string, signal: AbortSignal): Promise<boolean> {
  const { db, coll } = splitNamespace(ns);
  const isNumber = async (order: 1 | -1) => {
    const pipeline = [{ $sort: { _id: order } }, { $limit: 1 }, { $project: { _id: { $isNumber: "$_id" } } }];
    const { cursor } = await runCommand(
      client.db(db),
      { aggregate: coll, pipeline, cursor: {} },
      { action: `read ${ns}`, signal },
    );
    return cursor.firstBatch[0]?._id;
  };
  return (await isNumber(1)) === true && (await isNumber(-1)) === false;
}

/** A chunk cannot end at an id that the driver would alter, nor between two shards' documents of one id. */
function boundaryBetween(last: Buffer, next: Buffer): Buffer | undefined {
  const id = idOf(last);
  return !id.equals(idOf(next)) && canBeAskedFor(id) ? id : undefined;
}

/** The driver alters an id that is not valid UTF-8. */
export function canBeAskedFor(id: Buffer): boolean {
  return id.equals(BSON.serialize({ _id: exactValue(id, 4) }));
}

/** The ids that a record may spell like this, each as the BSON document `{_id}`. */
export function idsSpeltAs(id: unknown): Buffer[] {
  const spellings = typeof id === "string" && /^[\da-f]{24}$/.test(id) ? [id, { $oid: id }] : [id];
  const documentOf = (_id: unknown) =>
    typeof _id === "object" ? BSON.EJSON.deserialize({ _id }, { relaxed: false }) : { _id };
  return spellings.map((_id) => Buffer.from(BSON.serialize(documentOf(_id))));
}

/** The BSON document `{_id}` of the document that starts at `at`. */
export function idOf(bytes: Buffer, at = 0): Buffer {
  return documentOfElement(bytes, findField(bytes, at, "_id"));
}
