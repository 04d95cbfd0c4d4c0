/**
 * Decides which row a change is of, where two shards hold one `_id`. No I/O.
 *
 * A row cannot be named by its shard key: a load does not know which fields that has, they may be hidden, and resharding
 * changes them. So a document that is alone has the key of its `_id`, and a twin has one that follows from its content. A
 * change is of the twin that equals its `before`.
 */

import { contentDigestOf, documentKeyOf, twinKeyOf, withoutFields } from "@kova-feed/codec";
import type { Change } from "@kova-feed/delivery";
import { idempotencyKeyOf, type JsonObject } from "@kova-feed/protocol";
import type { FoundRow, Lookup } from "./destination.ts";
import { type Facts, isSharded } from "./facts.ts";
import type { Arrival } from "./slices.ts";
import { loadReading, type State, type Table } from "./state.ts";

/** The documents of one `_id`, by the key of each one's row. */
export type Family = ReadonlyMap<string, JsonObject>;

/** A live change has it in a collection with a shard key of its own, and a snapshot record if it has a twin. */
export const hasShardKey = (change: Change) => change.idempotencyKey !== idempotencyKeyOf(change);

/** What the destination must be asked before these changes are decided. */
export function lookupsFor(state: State, facts: Facts, arrivals: readonly Arrival[]): Lookup[] {
  const lookups = new Map<string, Lookup>();
  // A document that lacks its shard key shows none, so on a cluster any change may be of a twin.
  const isCluster = isSharded(facts);
  for (const { change, json } of arrivals) {
    if (change.snapshot || !(isCluster || hasShardKey(change))) continue;
    const { ns, op } = change;
    const table = state.tables.get(ns);
    const among = table?.isMade && rowsThatCount(state, table);
    if (!among) continue;
    const lookup = lookups.get(ns) ?? { ns, among, keys: new Map() };
    const key = documentKeyOf(change, json);
    // An update of a document that is alone needs nothing of its row.
    lookup.keys.set(key, lookup.keys.get(key) || op !== "update");
    lookups.set(ns, lookup);
  }
  return [...lookups.values()];
}

/** Undefined where changes are not written at all. */
function rowsThatCount(state: State, { ns, work: { phase } }: Table): Lookup["among"] | undefined {
  const isReading = loadReading(state, ns) !== undefined;
  if (phase === "retired" || (phase === "reloading" && !isReading)) return undefined;
  if (phase === "reloading" || phase === "reloaded") return "entries";
  return phase === "merging" || (isReading && phase !== "filling") ? "entries over table" : "table";
}

/** By the key of their `_id`. */
export function familiesIn(found: readonly FoundRow[]): Map<string, Family> {
  const families = new Map<string, Family>();
  for (const { of, key, document } of found) {
    // The keys of two ids can begin alike.
    if (key === of || key === twinKeyOf(of, document)) families.set(of, new Map(families.get(of)).set(key, document));
  }
  return families;
}

/** `change` is without the hidden fields. Undefined if it cannot be told what the id's documents now are. */
export function familyAfter(family: Family, key: string, change: Change, hidden: string[]): Family | undefined {
  const { op, before, after } = change;
  const hasTwins = [...family.keys()].some((each) => each !== key);
  if (!hasTwins && op === "update") return after ? new Map([[key, after]]) : family;
  const documents = [...family.values()].map((document) => withoutFields(document, hidden) as JsonObject);
  const indexOf = (image: JsonObject | null) =>
    image ? documents.findIndex((document) => contentDigestOf(document) === contentDigestOf(image)) : -1;
  if (!hasTwins && op === "delete")
    return before && documents.length > 0 && indexOf(before) < 0 ? undefined : new Map();
  // Twins that differ only in hidden fields share a row.
  if (hasTwins && family.size === 1) return undefined;
  if (op !== "insert") {
    const index = indexOf(before);
    if (index < 0) return undefined;
    documents.splice(index, 1);
  }
  if (op !== "delete") {
    if (!after || indexOf(after) >= 0) return undefined;
    documents.push(after);
  }
  return new Map(documents.map((document) => [documents.length === 1 ? key : twinKeyOf(key, document), document]));
}
