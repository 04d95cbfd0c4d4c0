import { encodeContext } from "@kova-feed/codec";
import { FeedError } from "@kova-feed/protocol";
import { CONTEXT_COLLECTION } from "@kova-feed/runtime";
import type { ClientSession, Db } from "mongodb";
import { createWithImages } from "./own-collection.ts";

/** By shape, since the caller's driver, such as Mongoose's, need not be our copy. */
type Database = Pick<Db, "databaseName"> & { collection(name: string): unknown };
type Session = Pick<ClientSession, "inTransaction">;

/**
 * Gives each record of the session's open transaction the field `context`, such as who made the change. It may be 4 KB
 * at most. Of several calls in one transaction, the last counts.
 */
export async function annotate(db: Database, session: Session, context: object): Promise<void> {
  if (typeof db?.collection !== "function") {
    throw new FeedError("BAD_OPTION", "annotate has no database.", "Call it as annotate(db, session, context).");
  }
  if (!session?.inTransaction?.()) {
    const fix = "Call it inside session.withTransaction, with that session.";
    throw new FeedError("BAD_OPTION", "annotate was called outside a transaction.", fix);
  }
  encodeContext(context);
  await createWithImages(db as Db, CONTEXT_COLLECTION, session as ClientSession);
  const [collection, options] = [(db as Db).collection(CONTEXT_COLLECTION), { session: session as ClientSession }];
  const { insertedId } = await collection.insertOne({ context }, { ...options, ignoreUndefined: true });
  await collection.deleteOne({ _id: insertedId }, options);
}
