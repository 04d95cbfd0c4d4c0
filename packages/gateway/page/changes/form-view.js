import { html, instead, typing } from "../view.js";
import { ask, changes, togglePause } from "./changes.js";
import { EVERYTHING, isLive, USUAL_FROM } from "./query.js";

/** @param {{ name: keyof import("./query.js").Query, label: string, hint: string, list?: string }} props */
function Field({ name, label, hint, list }) {
  const keep = typing((text) => {
    changes.draft[name] = text;
  });
  return html`<label data-field=${name}>
    ${label}
    <input value=${changes.draft[name]} onInput=${keep} placeholder=${hint} list=${list} autocapitalize="off" spellcheck=${false} />
  </label>`;
}

export function FormView() {
  const { draft, run, pause, queryError } = changes;
  const goLive = () => ask({ ...EVERYTHING });
  const other = run?.isLive
    ? html`<button type="button" onClick=${togglePause}>${pause ? "Resume" : "Pause"}</button>`
    : html`<button type="button" onClick=${goLive}>Back to live</button>`;
  return html`<form id="query" class="card" onSubmit=${instead(() => ask(draft))}>
    <${Field} name="id" label="Document id" hint="674a1c…" />
    <${Field} name="ns" label="Collection" hint="shop.orders" list="collections" />
    <${Field} name="from" label="Since" hint=${isLive(draft) ? "such as 2h" : USUAL_FROM} />
    <${Field} name="until" label="Until" hint="now" />
    <${Field} name="when" label="Condition" hint='{"changed": {"status": true}}' />
    <div class="buttons">
      <button type="submit" class="primary">${isLive(draft) ? "Filter" : "Search"}</button>
      ${other}
    </div>
    <p id="query-error" class="problem" role="alert">${queryError}</p>
    <datalist id="collections">${[...(run?.collections ?? [])].map((ns) => html`<option value=${ns} />`)}</datalist>
  </form>`;
}
