// One record or notice: a short summary that opens to all of it.
import { element, opening, shorten } from "./dom.js";

/** @typedef {Record<string, any>} Item A record has op, and a notice has kind. */
/** @typedef {[path: string, from: unknown, to: unknown]} Difference */

const SHOWN_FIELDS = 24;
const CONTEXT_LENGTH = 20;

/** @param {unknown} value */
const textOf = (value) => (value === undefined ? "(absent)" : JSON.stringify(value));
/** Not an Extended JSON value, such as `{$date}`, which reads better whole. @param {any} value */
const hasParts = (value) => typeof value === "object" && value !== null && !Object.keys(value)[0]?.startsWith("$");
/** @param {any} value @param {string} key */
const partOf = (value, key) => (Object.hasOwn(value, key) ? value[key] : undefined);

/** @param {any} before @param {any} after @param {string} path @returns {Difference[]} */
function differences(before, after, path = "") {
  if (path && !(hasParts(before) && hasParts(after) && Array.isArray(before) === Array.isArray(after)))
    return textOf(before) === textOf(after) ? [] : [[path, before, after]];
  return [...new Set([...Object.keys(after), ...Object.keys(before)])].flatMap((key) =>
    differences(partOf(before, key), partOf(after, key), path ? `${path}.${key}` : key || '""'),
  );
}

/** Long values are cut around the first place where they differ, and a long path in its middle. @param {Difference} difference */
function briefly([path, ...values]) {
  const [from = "", to = ""] = values.map(textOf);
  let same = 0;
  while (same < from.length && from[same] === to[same]) same++;
  const start = Math.max(from.length, to.length) > 120 ? Math.max(0, same - CONTEXT_LENGTH) : 0;
  const [old, now] = [from, to].map((text) => (start > 0 ? "…" : "") + shorten(text.slice(start)));
  return `${path.length > 120 ? `${path.slice(0, 40)}…${path.slice(-80)}` : path}: ${old} → ${now}`;
}

/** @param {Item} record @param {Difference[]} changed */
function fieldsOf({ op, before, after }, changed) {
  const isChanged = (/** @type {string} */ key) => changed.some(([path]) => path === key || path.startsWith(`${key}.`));
  const others = Object.entries((op === "delete" ? before : after) ?? {}).filter(([key]) => key !== "_id");
  const marks = changed.slice(0, SHOWN_FIELDS).map((each) => element("mark", "", briefly(each)));
  const rest = marks.length < SHOWN_FIELDS ? others.filter(([key]) => !isChanged(key)) : [];
  const plain = rest.slice(0, SHOWN_FIELDS - marks.length);
  const hidden = changed.length - marks.length + rest.length - plain.length;
  return [
    ...marks,
    ...plain.map(([key, value]) => element("span", "faint", `${shorten(key)}: ${shorten(textOf(value))}`)),
    ...(hidden > 0 ? [element("span", "faint", `and ${hidden} more`)] : []),
    ...(before && after ? [] : [element("span", "problem", "an image was not kept")]),
  ];
}

/** @param {Item} item @param {Date} time */
export function rowOf(item, time) {
  const { op, kind, ns = "", id, to, message = "", before, after } = item;
  const changed = op === "update" && before && after ? differences(before, after) : [];
  const clock = Object.assign(element("time", "faint", time.toLocaleTimeString()), { title: time.toISOString() });
  const head = [
    element("b", op ?? (kind === "gap" ? "gap" : "notice"), op ?? kind),
    element("b", "", ns),
    element("span", "", op ? shorten(textOf(id)) : to ? `→ ${to}` : ""),
    clock,
  ];
  const summary = [
    element("div", "head", ...head),
    element("div", "fields", ...(op ? fieldsOf(item, changed) : [message])),
  ];
  const whole = () => [
    element("pre", "", changed.map(([path, from, to]) => `${path}: ${textOf(from)} → ${textOf(to)}`).join("\n")),
    element("pre", "", JSON.stringify(item, null, 2)),
  ];
  return element("li", "", opening(summary, whole));
}
