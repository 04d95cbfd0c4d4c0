// The one look at MongoDB's documents that `init` and `doctor` share. Only names leave it, and never a value.

import { isOwn, listCollections, listDatabases, runCommand, type Selection } from "@kova-feed/change-stream";
import type { JsonObject } from "@kova-feed/protocol";
import { nearestName, splitNamespace } from "@kova-feed/runtime";
import { BSON, type MongoClient } from "mongodb";
import { type Fields, fieldsIn } from "./secrets.ts";

/** By collection. */
export type Sample = ReadonlyMap<string, Fields>;

const AT_RANDOM = 200;
/** A new field shows first in the newest documents. */
const NEWEST = 50;
const READ_WITHIN_MS = 5_000;
const SEARCH_FOR_MS = 2_000;

/** The fields of each collection that the selection covers. */
export async function sampleFields(client: MongoClient, selection: Selection): Promise<Map<string, Fields>> {
  const sample = new Map<string, Fields>();
  const databases = selection.databases.length > 0 ? selection.databases : await listDatabases(client);
  for (const ns of await collectionsIn(client, databases)) {
    if (!selection.has(ns) || isOwn(ns)) continue;
    const random = await read(client, ns, [{ $sample: { size: AT_RANDOM } }]);
    const newest = await read(client, ns, [{ $sort: { _id: -1 } }, { $limit: NEWEST }]);
    sample.set(ns, fieldsIn(ns, [...random, ...newest]));
  }
  return sample;
}

export async function collectionsIn(client: MongoClient, databases: readonly string[]): Promise<string[]> {
  const collections: string[] = [];
  for (const db of databases)
    collections.push(...(await listCollections(client, db, { type: "collection" })).map(({ ns }) => ns));
  return collections.sort();
}

/** A collection that is too large to search in time counts as one that lacks it. */
export async function hasField(client: MongoClient, ns: string, path: string): Promise<boolean> {
  const pipeline = [{ $match: { [path]: { $exists: true } } }, { $limit: 1 }];
  const found = await read(client, ns, pipeline, SEARCH_FOR_MS).catch(() => []);
  return found.length > 0;
}

/** One that is spelt nearly the same, or that has the same name at another depth. */
export function nearestPath(path: string, paths: readonly string[]): string | undefined {
  const nameIn = (each: string) => each.toLowerCase().split(".").at(-1);
  return nearestName(path, paths) ?? paths.find((each) => nameIn(each) === nameIn(path));
}

/** At most one batch, which MongoDB keeps under 16 MB. */
export async function read(
  client: MongoClient,
  ns: string,
  pipeline: object[],
  maxTimeMS = READ_WITHIN_MS,
): Promise<JsonObject[]> {
  const { db, coll } = splitNamespace(ns);
  await using session = client.startSession();
  const command = { aggregate: coll, pipeline, cursor: { batchSize: AT_RANDOM + 1 }, allowDiskUse: true, maxTimeMS };
  const call = { action: `read ${ns}`, session, bsonRegExp: true, enableUtf8Validation: false };
  const { cursor } = await runCommand(client.db(db), command, call);
  return cursor.firstBatch.map((document: object) => BSON.EJSON.serialize(document));
}
