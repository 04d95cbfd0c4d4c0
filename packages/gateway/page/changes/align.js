// Tells which elements of an array stayed, so that one removal does not look like a change of all that follow it.

/** An index is undefined on the side that lacks the element. @typedef {[before: number | undefined, after: number | undefined]} Pair */
/** @typedef {{ text: string, fields: Set<string> }} Element */

/** Past this many comparisons, elements are paired by their index. */
const MOST_CELLS = 10_000;
/** Adding or removing an element costs 1, so a change is always cheaper than both. */
const MOST_CHANGE_COST = 1.5;

/** @param {unknown} value @returns {Element} */
function elementOf(value) {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return { text: JSON.stringify(value), fields: new Set(entries.map((entry) => JSON.stringify(entry))) };
}

/** @param {Element} one @param {Element} other */
function changeCost(one, other) {
  if (one.text === other.text) return 0;
  const shared = [...one.fields].filter((field) => other.fields.has(field)).length;
  return MOST_CHANGE_COST - shared / Math.max(1, one.fields.size, other.fields.size);
}

/** By the least edit distance. @param {Element[]} before @param {Element[]} after */
function cheapestPairs(before, after) {
  // costs[i][j] is that of turning before.slice(i) into after.slice(j).
  const costs = Array.from({ length: before.length + 1 }, (_, i) =>
    Array.from({ length: after.length + 1 }, (_, j) => before.length - i + after.length - j),
  );
  const costOfPairing = (/** @type {number} */ i, /** @type {number} */ j) =>
    changeCost(before[i], after[j]) + costs[i + 1][j + 1];
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--)
      costs[i][j] = Math.min(costOfPairing(i, j), 1 + costs[i + 1][j], 1 + costs[i][j + 1]);
  }
  /** @type {Pair[]} */
  const pairs = [];
  for (let i = 0, j = 0; i < before.length || j < after.length; ) {
    if (i < before.length && j < after.length && costs[i][j] === costOfPairing(i, j)) pairs.push([i++, j++]);
    else if (i < before.length && costs[i][j] === 1 + costs[i + 1][j]) pairs.push([i++, undefined]);
    else pairs.push([undefined, j++]);
  }
  return pairs;
}

/** @param {unknown[]} before @param {unknown[]} after @returns {Pair[]} */
function pairsByIndex(before, after) {
  return Array.from({ length: Math.max(before.length, after.length) }, (_, index) => [
    index < before.length ? index : undefined,
    index < after.length ? index : undefined,
  ]);
}

/**
 * Leaves out the elements at the start and at the end that are the same.
 * @param {unknown[]} before
 * @param {unknown[]} after
 * @returns {Pair[]}
 */
export function align(before, after) {
  const isSame = (/** @type {number} */ index) => JSON.stringify(before.at(index)) === JSON.stringify(after.at(index));
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && isSame(head)) head++;
  let tail = 0;
  while (head + tail < shorter && isSame(-1 - tail)) tail++;
  const old = before.slice(head, before.length - tail);
  const now = after.slice(head, after.length - tail);
  const isSmall = (old.length + 1) * (now.length + 1) <= MOST_CELLS;
  const pairs = isSmall ? cheapestPairs(old.map(elementOf), now.map(elementOf)) : pairsByIndex(old, now);
  const inWhole = (/** @type {number | undefined} */ index) => (index === undefined ? undefined : head + index);
  return pairs.map(([from, to]) => [inWhole(from), inWhole(to)]);
}
