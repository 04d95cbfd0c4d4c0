import { encodeContext } from "@kova-feed/codec";
import { FeedError } from "@kova-feed/protocol";
import { CONTEXT_COLLECTION, randomText } from "@kova-feed/runtime";
import type { ClientSession, Db } from "mongodb";
import { createOwnCollection, OWN_OPTIONS } from "./own-collection.ts";
import { withActiveTrace } from "./traced-context.ts";

/** By shape, since the caller's driver, such as Mongoose's, need not be our copy. */
type Database = Pick<Db, "databaseName"> & { collection(name: string): unknown };
type Session = Pick<ClientSession, "inTransaction">;

/**
 * Gives each record of the session's open transaction the field `context`, such as who made the change. It may be 4 KB
 * at most. Of several calls in one transaction, the last counts. An active OpenTelemetry span is added as `traceparent`.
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
  await writeContext(db as Db, session as ClientSession, withActiveTrace(context));
}

/** The change stream shows the insert, and the collection keeps nothing. */
async function writeContext(db: Db, session: ClientSession, context: object): Promise<void> {
  await createOwnCollection(db, CONTEXT_COLLECTION, session);
  const collection = db.collection<{ _id: string; context: object }>(CONTEXT_COLLECTION, OWN_OPTIONS);
  // With forceServerObjectId or a pkFactory, the driver may not know the id by which to delete it.
  const _id = randomText(12);
  await collection.insertOne({ _id, context }, { session });
  await collection.deleteOne({ _id }, { session });
}
