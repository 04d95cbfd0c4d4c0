import { listCollections, runCommand, type StreamTarget } from "@kova-feed/change-stream";
import { FeedError, isFeedError } from "@kova-feed/protocol";
import { isObject } from "@kova-feed/runtime";
import { type Collection, type Db, type Document, type MongoClient, Timestamp } from "mongodb";

/** What to watch: exactly one of the first three. */
export interface SubjectOptions {
  // biome-ignore lint/suspicious/noExplicitAny: the driver's collections are invariant in their document type
  collection?: Collection<any>;
  database?: Db;
  client?: MongoClient;
  /** Stages on the raw events. They must leave `_id`, `operationType`, `ns` and `documentKey` as they are. */
  pipeline?: readonly Document[];
  /** Fills `context.event.fullDocument` of an update that has no image, with the document as it is by then. */
  lookup?: boolean;
}

export interface Subject {
  client: MongoClient;
  target: StreamTarget;
}

export function subjectOf({ collection, database, client, pipeline = [] }: SubjectOptions): Subject {
  const given = [collection, database, client].filter((each) => each !== undefined);
  // Told apart by shape, since the caller's copy of the driver need not be ours.
  const subject = given[0] as Partial<Pick<Collection, "collectionName" | "dbName"> & Db> | undefined;
  const owner = (subject?.client ?? subject) as MongoClient | undefined;
  if (given.length !== 1 || typeof owner?.startSession !== "function") {
    const fix = "Give exactly one of collection, database and client, from the MongoDB driver.";
    throw new FeedError("BAD_OPTION", "There is nothing to watch.", fix);
  }
  if (!Array.isArray(pipeline) || !pipeline.every(isObject)) {
    throw new FeedError("BAD_OPTION", "pipeline is not valid.", "Give a list of stages, such as [{ $match: {} }].");
  }
  const db = subject?.dbName ?? subject?.databaseName;
  return { client: owner, target: { db, collection: subject?.collectionName, stages: [...pipeline] } };
}

/** One driver refuses the BSON values of another major version, and the stream's commands hold ours. */
export async function checkDriver({ client }: Subject): Promise<void> {
  const versionOf = (value: object) => Reflect.get(value, Symbol.for("@@mdb.bson.version"));
  const { operationTime } = await runCommand(client.db("admin"), { ping: 1 }, { action: "answer" });
  if (!operationTime || versionOf(operationTime) === versionOf(new Timestamp(0n))) return;
  throw new FeedError("BAD_OPTION", "The MongoDB driver is of another major version.", "Install mongodb 7.");
}

/** A stage that reads `fullDocument` would drop every update without an image, unless the server does the lookup. */
export async function needsServerLookup({ client, target }: Subject): Promise<boolean> {
  const { db, collection, stages } = target;
  const text = JSON.stringify(stages, (_, value) => (typeof value === "bigint" ? 0 : value));
  if (!/fullDocument\b/.test(text)) return false;
  if (db === undefined || collection === undefined) return true;
  const listed = await listCollections(client, db, { name: collection }).catch((error) => {
    if (!isFeedError(error, "FORBIDDEN")) throw error;
  });
  return !listed?.[0]?.images;
}

/** One partition's share of the documents, with every event that concerns no single document. */
export function partitionTarget(target: StreamTarget, partition: number, partitions: number): StreamTarget {
  if (partitions === 1) return target;
  const share = { $abs: { $mod: [{ $toHashedIndexKey: "$documentKey._id" }, partitions] } };
  const $or = [{ documentKey: { $exists: false } }, { $expr: { $eq: [share, partition] } }];
  return { ...target, stages: [{ $match: { $or } }, ...target.stages] };
}
