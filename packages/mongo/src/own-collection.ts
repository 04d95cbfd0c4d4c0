import { serverCodeOf } from "@kova-feed/change-stream";
import type { Db, MongoClient } from "mongodb";

const NAMESPACE_EXISTS = 48;
const UNAUTHORIZED = 13;

const created = new WeakMap<MongoClient, Map<string, Promise<void>>>();

/** Creates one of Kova Feed's collections, once for each client. A relay of version 0.1.0 refuses one without images. */
export function createWithImages(db: Db, name: string): Promise<void> {
  const known = created.get(db.client) ?? new Map<string, Promise<void>>();
  const ns = `${db.databaseName}.${name}`;
  const create = async () => {
    try {
      await db.createCollection(name, { changeStreamPreAndPostImages: { enabled: true } });
    } catch (error) {
      // A user who may not create it can still use one that exists, and is refused later if there is none.
      if (serverCodeOf(error) === NAMESPACE_EXISTS || serverCodeOf(error) === UNAUTHORIZED) return;
      known.delete(ns);
      throw error;
    }
  };
  const creating = known.get(ns) ?? create();
  created.set(db.client, known.set(ns, creating));
  return creating;
}
