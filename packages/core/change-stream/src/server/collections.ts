import type { Document, MongoClient } from "mongodb";
import { runCommand } from "./command.ts";

export interface CollectionInfo {
  ns: string;
  /** "collection", "view" or "timeseries". */
  type: string;
  images: boolean;
}

export async function listCollections(
  client: MongoClient,
  db: string,
  filter: Document,
  signal?: AbortSignal,
): Promise<CollectionInfo[]> {
  await using session = client.startSession();
  const call = { action: `list the collections of ${db}`, signal, session, promoteLongs: false, bsonRegExp: true };
  const found: CollectionInfo[] = [];
  for (let command: Document = { listCollections: 1, filter }; ; ) {
    const { cursor } = await runCommand(client.db(db), command, call);
    for (const { name, type, options } of cursor.firstBatch ?? cursor.nextBatch) {
      found.push({ ns: `${db}.${name}`, type, images: options?.changeStreamPreAndPostImages?.enabled === true });
    }
    if (cursor.id.isZero()) return found;
    command = { getMore: cursor.id, collection: "$cmd.listCollections" };
  }
}

export async function listDatabases(client: MongoClient, signal?: AbortSignal): Promise<string[]> {
  const command = { listDatabases: 1, nameOnly: true, authorizedDatabases: true };
  const { databases } = await runCommand(client.db("admin"), command, { action: "list databases", signal });
  return databases.map(({ name }: Document) => name).filter((name: string) => !/^(admin|config|local)$/.test(name));
}
