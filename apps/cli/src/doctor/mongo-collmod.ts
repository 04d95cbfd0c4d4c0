import { randomUUID } from "node:crypto";
import type { Selection } from "@kova-feed/change-stream";
import { NAMESPACE_NOT_FOUND, runCommand, serverCodeOf, survey } from "@kova-feed/change-stream";
import { FeedError } from "@kova-feed/protocol";
import { type Finding, finding, splitNamespace } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";

const FIX =
  'Grant collMod, as docs/reference/configuration.md shows, or turn images on yourself and set images = "require".';

/** An empty name stands for any. */
interface Resource {
  db: string;
  collection: string;
}

/** Whether the relay could turn images on, for the collections that lack them now and for later ones. */
export function checkCollMod(client: MongoClient, selection: Selection): Promise<Finding> {
  return finding("MongoDB collMod", async () => {
    const grants = await grantsOf(client);
    if (!grants) return "needs no right, since there is no login";
    const [lacking, ...more] = await uncovered(client, grants, (await survey(client, selection)).withoutImages);
    if (lacking) {
      const others = more.length > 0 ? ` and ${more.length} more` : "";
      throw new FeedError("FORBIDDEN", `The MongoDB user may not turn on images for ${lacking}${others}.`, FIX);
    }
    const { include } = selection;
    const later = await uncovered(client, grants, include.length > 0 ? include : [`${unusedName()}.*`]);
    if (later.length === 0) return "may turn images on";
    const where = include.length > 0 ? later.join(", ") : "every database";
    return { warning: `The user lacks collMod on ${where}: a collection created later may keep no images.`, fix: FIX };
  });
}

const unusedName = () => `kova-feed-${randomUUID()}`;

/** Undefined with no login, which can only work with access control off. */
async function grantsOf(client: MongoClient): Promise<Resource[] | undefined> {
  const command = { connectionStatus: 1, showPrivileges: true };
  const { authInfo } = await runCommand(client.db("admin"), command, { action: "list its privileges" });
  if (authInfo?.authenticatedUsers?.length === 0) return undefined;
  const privileges: { resource: Resource; actions: string[] }[] = authInfo?.authenticatedUserPrivileges ?? [];
  return privileges.filter(({ actions }) => actions.includes("collMod")).map(({ resource }) => resource);
}

/** Each of `namespaces` is a collection or `db.*`. A real collMod would lock the collection, so none is tried. */
async function uncovered(client: MongoClient, grants: Resource[], namespaces: readonly string[]): Promise<string[]> {
  const unlisted = namespaces.filter((ns) => {
    const { db, coll } = splitNamespace(ns);
    return !grants.some((grant) => [db, ""].includes(grant.db) && [coll, ""].includes(grant.collection));
  });
  const allowed = new Set<string>();
  for (const db of new Set(unlisted.map((ns) => splitNamespace(ns).db))) {
    if (await allowsAnyway(client, db)) allowed.add(db);
  }
  return unlisted.filter((ns) => !allowed.has(splitNamespace(ns).db));
}

/** The list of privileges is not the last word, as with a login while access control is off. */
async function allowsAnyway(client: MongoClient, db: string): Promise<boolean> {
  try {
    // The right is checked before the collection is looked for.
    await runCommand(client.db(db), { collMod: unusedName() }, { action: "run collMod" });
    return true;
  } catch (error) {
    const code = serverCodeOf(error);
    if (code === undefined) throw error;
    return code === NAMESPACE_NOT_FOUND;
  }
}
