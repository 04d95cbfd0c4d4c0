// What was searched, how far the search has got, and what to try if it found nothing.
import { counted, dated, isolated, number, shorten } from "../text.js";
import { html } from "../view.js";
import { continueSearch, stopSearch } from "./changes.js";
import { QueryLink } from "./query-link.js";

/** @typedef {import("./run.js").Run} Run */

const OFFERED_COLLECTIONS = 8;

/** @param {string} text */
const quoted = (text) => html`<b>${isolated(shorten(text))}</b>`;

/** @param {Run} run */
function subjectOf({ query: { id, ns, when, before }, span, isLive }) {
  const start = span.from === "start" ? "the start of the feed" : dated(span.from);
  return [
    id && html` to the document ${quoted(id)}`,
    ns ? html` in ${quoted(ns)}` : " in any collection",
    when && html` with ${quoted(when)}`,
    isLive ? " so far" : ` from ${start} to ${dated(span.until)}`,
    before && ", older than those shown before",
  ];
}

/** @param {{ run: Run }} props */
function Progress({ run }) {
  const total = run.scanned + run.left;
  const isStopped = run.state === "stopped";
  const act = () => (isStopped ? continueSearch(run) : stopSearch(run));
  return html`<div id="progress" class="head">
    <progress max=${Math.max(1, total)} value=${run.scanned} aria-label="Progress of the search" />
    <span>${isStopped ? "Stopped after" : "Read"} ${number(run.scanned)} of about ${number(total)}, oldest first.</span>
    ${!run.isLive && html`<button type="button" onClick=${act}>${isStopped ? "Continue" : "Stop"}</button>`}
  </div>`;
}

/** @param {{ run: Run }} props */
function OtherCollections({ run }) {
  const { query, nearest, scanned, inCollection, collections } = run;
  const linkTo = (/** @type {string} */ ns) => html`<${QueryLink} query=${{ ...query, ns }}>${isolated(ns)}<//>`;
  const seen = [...collections].sort().slice(0, OFFERED_COLLECTIONS);
  const others = nearest
    ? html`Did you mean ${linkTo(nearest)}?`
    : html`There were changes in ${seen.map((ns, index) => [index > 0 && ", ", linkTo(ns)])}.`;
  return scanned > 0 && inCollection === 0 && html`<p>That collection had no change in this time. ${others}</p>`;
}

/** @param {{ run: Run }} props */
export function OutcomeView({ run }) {
  const { isLive, state, rows, query, scanned } = run;
  const isEmpty = state === "done" && rows.count === 0;
  if (isLive && state === "done" && !isEmpty) return null;
  if (isLive && isEmpty && !query.ns && !query.when)
    return html`<p id="outcome" class="faint">Changes appear here as they are committed. For earlier ones, fill in Since.</p>`;
  const fromStart = { ...query, from: "start", before: "" };
  const found = isEmpty ? "No change" : counted(rows.count, "change");
  const effort = state === "done" && !isLive && ` Searched ${counted(scanned, "change")}.`;
  return html`<div id="outcome">
    <p>${found}${subjectOf(run)}.<span class="faint">${effort}</span></p>
    ${state !== "done" && html`<${Progress} run=${run} />`}
    ${isEmpty && html`<${OtherCollections} run=${run} />`}
    <p class="faint">
      ${!isLive && !isEmpty && "This page's address is a link to these rows. "}
      ${state === "done" && query.from !== "start" && html`<${QueryLink} query=${fromStart}>Search all that the feed holds<//>`}
    </p>
  </div>`;
}
