// One record or notice: a short summary that opens to all of it.
import { isolated, moment, shorten } from "../text.js";
import { html, instead, redraw } from "../view.js";
import { changes } from "./changes.js";
import { textOf } from "./differences.js";
import { allFields, briefFields } from "./fields-view.js";
import { EVERYTHING } from "./query.js";
import { QueryLink } from "./query-link.js";

/** @typedef {import("./rows.js").Row} Row */
/** @typedef {import("../view.js").View} View */

/** @type {Record<string, string>} */
const MEANINGS = {
  drop: "All its documents are gone, with no delete for each.",
  gap: "Changes may be missing here.",
};

/** A row never changes, and comparing its images is costly. @param {(row: Row) => View} make */
function once(make) {
  /** @type {WeakMap<Row, View>} */
  const made = new WeakMap();
  return (/** @type {Row} */ row) => {
    if (!made.has(row)) made.set(row, make(row));
    return made.get(row);
  };
}

/** @param {unknown} value */
const bare = (value) => (typeof value === "string" && value.trim() === value && value ? value : textOf(value));

/** @param {Row} row */
function documentOf({ item: { ns, id, context } }) {
  // A search under way may go further back than a new one would.
  const query = { ...EVERYTHING, ns, id: bare(id), from: changes.run?.query.from ?? "" };
  const actor = context?.actor;
  return html`<${QueryLink} query=${query} title="This document's history">${isolated(shorten(textOf(id)))}<//>
    ${actor !== undefined && html`<span class="actor">by ${isolated(shorten(bare(actor), 60))}</span>`}`;
}

const fieldsOf = once(({ item }) =>
  item.op ? briefFields(item) : html`<p class="faint">${item.message ?? MEANINGS[item.kind]}</p>`,
);
const wholeOf = once(({ item }) => allFields(item));

/** @param {{ row: Row }} props */
export function RowView({ row }) {
  const { op, kind, ns = "", to } = row.item;
  const isOpen = changes.opened.has(row.key);
  const toggle = instead(() => {
    if (isOpen) changes.opened.delete(row.key);
    else changes.opened.set(row.key, row);
    redraw();
  });
  const click = (/** @type {MouseEvent} */ event) =>
    /** @type {Element} */ (event.target).closest("a") || toggle(event);
  return html`<li class="card" data-kind=${op ?? (kind === "gap" ? "gap" : "notice")}>
    <details open=${isOpen}>
      <summary onClick=${click}>
        <div class="head">
          <b class="kind">${op ?? kind}</b>
          <b>${isolated(ns)}</b>
          ${op ? documentOf(row) : to && html`<span>→ ${isolated(to)}</span>`}
          <time class="faint" datetime=${row.time} title=${row.time}>${moment(row.time)}</time>
        </div>
        ${fieldsOf(row)}
      </summary>
      ${isOpen && wholeOf(row)}
    </details>
  </li>`;
}
