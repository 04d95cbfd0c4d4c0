import { serverCodeOf } from "@kova-feed/change-stream";
import type { ClientSession, Db, MongoClient } from "mongodb";

const NAMESPACE_EXISTS = 48;
const UNAUTHORIZED = 13;
/** A relay of version 0.1.0 refuses to start beside a collection without them. */
const IMAGES = { changeStreamPreAndPostImages: { enabled: true } };

const existing = new WeakMap<MongoClient, Set<string>>();

/** What the driver knows of a session's transaction, and does not declare. */
type Begun = { transaction?: { isStarting: boolean; options: { readConcern?: { level: string } } } };

/**
 * Creates one of Kova Feed's collections unless it exists. A transaction that has begun cannot use a collection that is
 * made beside it, so with such a `session` it is made inside, where MongoDB allows that.
 */
export async function createWithImages(db: Db, name: string, session?: ClientSession): Promise<void> {
  const known = existing.get(db.client) ?? new Set<string>();
  const ns = `${db.databaseName}.${name}`;
  if (known.has(ns)) return;
  const { isStarting = true, options } = (session as Begun | undefined)?.transaction ?? {};
  try {
    const [found] = await db.listCollections({ name }, { nameOnly: true, authorizedCollections: true }).toArray();
    if (!found && !isStarting && (options?.readConcern?.level ?? "local") === "local") {
      await db.createCollection(name, { ...IMAGES, session });
      return;
    }
    if (!found) await db.createCollection(name, IMAGES);
  } catch (error) {
    // A user who may not create it is refused later, at the write, if there is none.
    if (serverCodeOf(error) !== NAMESPACE_EXISTS && serverCodeOf(error) !== UNAUTHORIZED) throw error;
  }
  existing.set(db.client, known.add(ns));
}
