// What an update changed.
import { align } from "./align.js";

/** `added` and `removed` are of an array's element. @typedef {{ kind: "changed" | "added" | "removed", path: string, from?: unknown, to?: unknown }} Difference */

/** @param {unknown} value */
export const textOf = (value) => (value === undefined ? "(absent)" : JSON.stringify(value));

/** Not an Extended JSON value, such as `{$date}`, which reads better whole. @param {any} value */
const isDocument = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !Object.keys(value)[0]?.startsWith("$");

/** @param {any} document @param {string} key */
const fieldOf = (document, key) => (Object.hasOwn(document, key) ? document[key] : undefined);

/** @param {unknown[]} before @param {unknown[]} after @param {string} path @returns {Difference[]} */
function ofArrays(before, after, path) {
  return align(before, after).flatMap(([from, to]) => {
    if (to === undefined) return [{ kind: "removed", path: `${path}.${from}`, from: before[Number(from)] }];
    if (from === undefined) return [{ kind: "added", path: `${path}.${to}`, to: after[to] }];
    return ofValues(before[from], after[to], `${path}.${to}`);
  });
}

/** @param {any} from @param {any} to @param {string} path @returns {Difference[]} */
function ofValues(from, to, path) {
  if (Array.isArray(from) && Array.isArray(to)) return ofArrays(from, to, path);
  if (isDocument(from) && isDocument(to)) return differences(from, to, `${path}.`);
  return textOf(from) === textOf(to) ? [] : [{ kind: "changed", path, from, to }];
}

/** @param {object} before @param {object} after @returns {Difference[]} */
export function differences(before, after, prefix = "") {
  const keys = new Set([...Object.keys(after), ...Object.keys(before)]);
  return [...keys].flatMap((key) => ofValues(fieldOf(before, key), fieldOf(after, key), prefix + (key || '""')));
}
