// Folds one collection's changes in a slice to the last row of each document. No I/O.

import { documentKeyOf, hasUnknownIdType, keyOfIdText, twinKeyOf, withoutFields } from "@kova-feed/codec";
import type { Change } from "@kova-feed/delivery";
import type { Json, JsonObject } from "@kova-feed/protocol";
import type { FoundRow, Row } from "./destination.ts";
import { type Facts, isSharded } from "./facts.ts";
import type { Arrival } from "./slices.ts";
import type { Table } from "./state.ts";
import { type Family, familiesIn, familyAfter, hasShardKey } from "./twins.ts";

const NO_FAMILY: Family = new Map();

/** Rows are by their key. A live change replaces a loaded row, and is itself at least as new as a later one. */
export class Folding {
  readonly live = new Map<string, Row>();
  readonly loaded = new Map<string, Row>();
  readonly changes: Change[] = [];
  readonly staleIds: Json[] = [];
  loadedCount = 0;
  hasTwins = false;
  readonly #table: Table;
  readonly #isSharded: boolean;
  readonly #families: Map<string, Family>;

  constructor(table: Table, facts: Facts, found: readonly FoundRow[]) {
    this.#table = table;
    this.#isSharded = isSharded(facts);
    this.#families = familiesIn(found);
  }

  add({ change, json }: Arrival): void {
    const { hidden } = this.#table;
    const key = documentKeyOf(change, json);
    const row = hidden.length > 0 ? { key, change: without(change, hidden), json: undefined } : { key, change, json };
    if (change.snapshot) this.#addLoaded(row);
    else this.#addLive(row);
  }

  #addLoaded(row: Row): void {
    const { key, change } = row;
    const document = change.after as JsonObject;
    const own = hasShardKey(change) ? twinKeyOf(key, document) : key;
    this.loadedCount++;
    if (own !== key) this.#retireLoneRow(row);
    if (this.#isSharded || own !== key) this.#families.set(key, new Map(this.#families.get(key)).set(own, document));
    // What was deleted may have been its twin, which no load had shown yet.
    if ((this.live.get(own)?.change.op ?? "delete") === "delete")
      this.loaded.set(own, own === key ? row : { ...row, key: own });
  }

  /** A change that came before the load has taken its twin for alone. `verify` only counts such a row. */
  #retireLoneRow(row: Row): void {
    const family = new Map(this.#families.get(row.key));
    family.delete(row.key);
    this.#families.set(row.key, family);
    this.hasTwins = true;
    if (this.#table.work.phase !== "comparing") this.#remove(row.key, row.change);
  }

  #addLive(row: Row): void {
    const { change } = row;
    this.changes.push(change);
    const lacksImage = change.op === "delete" ? hasUnknownIdType(change) : !change.after;
    if (lacksImage) this.staleIds.push(change.id);
    // The id may be an ObjectId or a string. Both rows go, and the load brings back one that should have stayed.
    if (lacksImage && change.op === "delete") this.#put({ ...row, key: keyOfIdText(JSON.stringify(change.id)) });
    if (this.#isSharded || hasShardKey(change)) this.#addAmongTwins(row);
    else if (!lacksImage || change.op === "delete") this.#put(row);
  }

  #addAmongTwins(row: Row): void {
    const { key, change } = row;
    const earlier = this.#families.get(key) ?? NO_FAMILY;
    const later = familyAfter(earlier, key, change, this.#table.hidden);
    // Its rows go, and the load brings back those that should have stayed.
    if (!later) this.staleIds.push(change.id);
    const family = later ?? NO_FAMILY;
    this.#families.set(key, family);
    this.hasTwins ||= family.size > 1;
    if (later === earlier) return;
    const isLoneGone = change.op !== "insert" && earlier.size === 0;
    for (const each of isLoneGone ? [key] : earlier.keys()) if (!family.has(each)) this.#remove(each, change);
    for (const [each, after] of family) {
      if (after === change.after) this.#put({ ...row, key: each });
      else if (!earlier.has(each))
        this.#put({ key: each, change: { ...change, op: "update", after } as Change, json: undefined });
    }
  }

  #put(row: Row): void {
    this.loaded.delete(row.key);
    this.live.set(row.key, row);
  }

  #remove(key: string, change: Change): void {
    this.#put({ key, change: { ...change, op: "delete" } as Change, json: undefined });
  }
}

function without(change: Change, hidden: readonly string[]): Change {
  return {
    ...change,
    before: withoutFields(change.before, hidden),
    after: withoutFields(change.after, hidden),
  } as Change;
}
