// What MongoDB says of the documents that are to be erased.

import { clientFor } from "@kova-feed/change-stream";
import type { RelayConfig } from "@kova-feed/protocol";
import { settlesWithin, splitNamespace } from "@kova-feed/runtime";
import { BSON } from "mongodb";
import { collectionsIn, read } from "../sample/sample.ts";

const IDS_IN_A_READ = 1_000;

/** `ids` are as a copy's column `id` spells them. `stillThere` is one that MongoDB has, in Extended JSON. */
export async function lookInMongo(relay: RelayConfig, ns: string, ids: readonly string[]) {
  const client = clientFor(relay);
  try {
    const collections = await collectionsIn(client, [splitNamespace(ns).db]).catch(() => []);
    for (let at = 0; at < ids.length; at += IDS_IN_A_READ) {
      const $in = ids.slice(at, at + IDS_IN_A_READ).flatMap(valuesOf);
      const [found] = await read(client, ns, [{ $match: { _id: { $in } } }, { $limit: 1 }, { $project: { _id: 1 } }]);
      if (found) return { collections, stillThere: JSON.stringify(found._id) };
    }
    return { collections, stillThere: undefined };
  } finally {
    await settlesWithin(client.close(), 1_000);
  }
}

/** Each `_id` that is spelt so. */
function valuesOf(text: string): unknown[] {
  const readings = [
    () => BSON.ObjectId.createFromHexString(text),
    () => new BSON.UUID(text),
    () => new BSON.Binary(new BSON.UUID(text).buffer, BSON.Binary.SUBTYPE_UUID_OLD),
    () => BSON.Decimal128.fromString(text),
    () => BSON.EJSON.parse(text, { relaxed: false }),
  ];
  const values: unknown[] = [text];
  for (const reading of readings) {
    try {
      values.push(reading());
    } catch {}
  }
  return values;
}
