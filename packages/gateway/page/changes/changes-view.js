import { counted } from "../text.js";
import { html } from "../view.js";
import { changes, stopAsking } from "./changes.js";
import { FormView } from "./form-view.js";
import { layOut } from "./layout.js";
import { OutcomeView } from "./outcome-view.js";
import { QueryLink } from "./query-link.js";
import { RowView } from "./row-view.js";

/** @typedef {import("./run.js").Run} Run */
/** @typedef {import("./rows.js").Row} Row */

/** @param {readonly Row[]} rows */
const viewsOf = (rows) => rows.map((row) => html`<${RowView} key=${row.key} row=${row} />`);

/** @param {{ run: Run, pause: import("./pause.js").Pause }} props */
function Waiting({ run, pause }) {
  if (pause.isRefiltering) return html`<p id="waiting" class="warning">Paused. The new filter is being applied.</p>`;
  const shown = new Set(pause.rows.notices.map(({ key }) => key));
  const notices = run.rows.notices.filter(({ key }) => !shown.has(key)).length;
  const more = notices > 0 ? ` and ${counted(notices, "notice")}` : "";
  return html`<p id="waiting" class="warning">Paused, with ${counted(run.rows.count - pause.rows.count, "new change")}${more}.</p>`;
}

/** @param {{ run: Run, count: number, oldest: Row }} props */
function LeftOut({ run, count, oldest }) {
  const older = { ...run.query, ...run.span, before: oldest.rank.join("_") };
  return html`<p id="left-out">
    ${counted(count, "older change")} ${count === 1 ? "is" : "are"} left out. <${QueryLink} query=${older}>Show older<//>
  </p>`;
}

/** @param {{ run: Run }} props */
function List({ run }) {
  const { pause, opened } = changes;
  const rows = pause?.rows ?? run.rows;
  const { above, listed, leftOut, oldest } = layOut(rows, run.query, opened);
  return html`${pause && html`<${Waiting} run=${run} pause=${pause} />`}
    ${!pause && html`<${OutcomeView} run=${run} />`}
    <div id="above">
      ${oldest && leftOut > 0 && html`<${LeftOut} run=${run} count=${leftOut} oldest=${oldest} />`}
      ${above.length > 0 && html`<p class="faint">Notices from further down:</p><ol>${viewsOf(above)}</ol>`}
      ${rows.hasLostNotices && html`<p class="warning">There are more notices than are shown. Search a shorter time.</p>`}
    </div>
    <ol id="changes" class=${run.query.id ? "timeline" : ""}>${viewsOf(listed)}</ol>`;
}

function Asking() {
  return html`<div id="asking" class="head">
    <progress aria-label="Progress of the search" />
    <span>Searching. The rows below are from before.</span>
    <button type="button" onClick=${stopAsking}>Stop</button>
  </div>`;
}

export function ChangesView() {
  const { run, asked } = changes;
  return html`<section data-part="changes">
    <h2>${run?.query.id ? "History of a document" : "Changes"}</h2>
    <${FormView} />
    ${asked && html`<${Asking} />`}
    ${run && html`<${List} run=${run} />`}
  </section>`;
}
