// A record's fields, with those that changed first and marked.
import { isolated, shorten } from "../text.js";
import { html } from "../view.js";
import { differences, textOf } from "./differences.js";

/** @typedef {import("./differences.js").Difference} Difference */
/** @typedef {import("./rows.js").Item} Item */

const SHOWN_FIELDS = 24;
const SHOWN_LENGTH = 120;
const CONTEXT_LENGTH = 20;

/** @param {Item} item */
const differencesIn = ({ op, before, after }) => (op === "update" && before && after ? differences(before, after) : []);

/** @param {Difference["kind"]} kind @param {{ path: string, from: string, to: string }} texts */
function worded(kind, { path, from, to }) {
  if (kind === "changed") return html`${isolated(path)}: ${isolated(from)} → ${isolated(to)}`;
  return html`${isolated(path)}: ${kind} ${isolated(kind === "added" ? to : from)}`;
}

/** Long values are cut around the first place where they differ, and a long path in its middle. @param {Difference} difference */
function briefly({ kind, path, ...values }) {
  const from = textOf(values.from);
  const to = textOf(values.to);
  let same = 0;
  while (same < from.length && from[same] === to[same]) same++;
  const start = Math.max(from.length, to.length) > SHOWN_LENGTH ? Math.max(0, same - CONTEXT_LENGTH) : 0;
  const cut = (/** @type {string} */ text) => (start > 0 ? "…" : "") + shorten(text.slice(start), SHOWN_LENGTH);
  const shortPath = path.length > SHOWN_LENGTH ? `${path.slice(0, 40)}…${path.slice(-80)}` : path;
  return worded(kind, { path: shortPath, from: cut(from), to: cut(to) });
}

/** @param {Item} record */
export function briefFields(record) {
  const { op, before, after } = record;
  const changed = differencesIn(record);
  const isChanged = (/** @type {string} */ key) =>
    changed.some(({ path }) => path === key || path.startsWith(`${key}.`));
  const fields = Object.entries((op === "delete" ? before : after) ?? {}).filter(([key]) => key !== "_id");
  const marked = changed.slice(0, SHOWN_FIELDS);
  const rest = marked.length < SHOWN_FIELDS ? fields.filter(([key]) => !isChanged(key)) : [];
  const plain = rest.slice(0, SHOWN_FIELDS - marked.length);
  const hidden = changed.length - marked.length + rest.length - plain.length;
  return html`<div class="fields">
    ${marked.map((each) => html`<mark>${briefly(each)}</mark>`)}
    ${plain.map(([key, value]) => html`<span>${isolated(shorten(key))}: ${isolated(shorten(textOf(value)))}</span>`)}
    ${hidden > 0 && html`<span>and ${hidden} more</span>`}
    ${!(before && after) && html`<span class="problem">an image was not kept</span>`}
  </div>`;
}

/** @param {Item} item */
export function allFields(item) {
  const lines = differencesIn(item).map(({ kind, path, from, to }) => [
    worded(kind, { path, from: textOf(from), to: textOf(to) }),
    "\n",
  ]);
  return html`${lines.length > 0 && html`<pre>${lines}</pre>`}<pre>${JSON.stringify(item, null, 2)}</pre>`;
}
