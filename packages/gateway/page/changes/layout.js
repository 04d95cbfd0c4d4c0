// Decides which rows are in the list, and which notices go above it.
import { isGap, newestFirst } from "./rows.js";

/** @typedef {import("./rows.js").Row} Row */
/** @typedef {import("./query.js").Query} Query */

/** A gap that is further down would not be seen. */
const ROWS_IN_SIGHT = 5;

/**
 * A document that was asked for by its id alone is concerned only by the notices of the collections in which it was found.
 * @param {import("./rows.js").Rows} rows
 * @param {Query} query
 */
function noticesOf({ changes, notices }, { id, ns }) {
  if (!id || ns) return notices;
  const homes = new Set(changes.flatMap(({ item }) => [item.ns, item.ns.split(".")[0]]));
  return notices.filter((row) => isGap(row) || homes.has(row.item.ns) || homes.has(row.item.to));
}

/**
 * @param {import("./rows.js").Rows} rows
 * @param {Query} query
 * @param {ReadonlyMap<string, Row>} opened
 */
export function layOut(rows, query, opened) {
  const all = [...opened.values(), ...rows.changes, ...noticesOf(rows, query)];
  const sorted = [...new Map(all.map((row) => [row.key, row])).values()].sort(newestFirst);
  const oldest = rows.count > rows.changes.length ? rows.changes.at(-1) : undefined;
  const isAbove = (/** @type {Row} */ row, /** @type {number} */ index) =>
    !row.item.op && ((isGap(row) && index >= ROWS_IN_SIGHT) || (oldest !== undefined && newestFirst(row, oldest) > 0));
  return {
    above: sorted.filter(isAbove),
    listed: sorted.filter((row, index) => !isAbove(row, index)),
    leftOut: rows.count - sorted.filter(({ item }) => item.op).length,
    /** The last row before those that are left out. */
    oldest,
  };
}
