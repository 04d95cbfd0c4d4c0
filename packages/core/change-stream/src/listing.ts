// Which collections a copy's patterns match, and what a pattern that matches none may have meant.

import { isFeedError } from "@kova-feed/protocol";
import { nearestName, splitNamespace } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import { isInternal, isOwn } from "./selection.ts";
import { listCollections, listDatabases } from "./server/collections.ts";

interface Listing {
  collections: string[];
  others: Record<string, string>;
  nearest: Record<string, string>;
}

export async function listMatching(
  client: MongoClient,
  patterns: readonly string[],
  signal?: AbortSignal,
): Promise<Listing> {
  const listing: Listing = { collections: [], others: {}, nearest: {} };
  const named = new Set(patterns);
  for (const db of new Set(patterns.map((pattern) => splitNamespace(pattern).db))) {
    const own = patterns.filter((pattern) => pattern.startsWith(`${db}.`));
    const isWhole = named.has(`${db}.*`);
    const listed = listCollections(client, db, {}, signal);
    // A role for single collections may not list them. Their loads then show whether they can be read.
    const found = isWhole ? await listed : await listed.catch(unlessForbidden);
    if (!found) {
      listing.collections.push(...own);
      continue;
    }
    const types = new Map(found.filter(({ ns }) => !isInternal(ns) && !isOwn(ns)).map(({ ns, type }) => [ns, type]));
    for (const [ns, type] of types) {
      if (!isWhole && !named.has(ns)) continue;
      if (type === "collection") listing.collections.push(ns);
      else listing.others[ns] = type;
    }
    const unnamed = [...types.keys()].filter((ns) => !named.has(ns)).map((ns) => splitNamespace(ns).coll);
    const meantDb = found.length === 0 ? await nearestDatabase(client, db, signal) : undefined;
    for (const pattern of own.filter((each) => !types.has(each))) {
      const { coll } = splitNamespace(pattern);
      const meant = coll === "*" ? undefined : nearestName(coll, unnamed);
      if (meant !== undefined) listing.nearest[pattern] = `${db}.${meant}`;
      if (meantDb !== undefined) listing.nearest[pattern] = `${meantDb}.${coll}`;
    }
  }
  listing.collections.sort();
  return listing;
}

async function nearestDatabase(client: MongoClient, db: string, signal?: AbortSignal): Promise<string | undefined> {
  const databases = (await listDatabases(client, signal).catch(unlessForbidden)) ?? [];
  return nearestName(db, databases);
}

function unlessForbidden(error: unknown): undefined {
  if (!isFeedError(error, "FORBIDDEN")) throw error;
  return undefined;
}
