// Each letter opens to all of it, and with the admin token it can be redriven or discarded.
import { session } from "../session.js";
import { status } from "../status/status.js";
import { counted, isolated, moment, number, shorten } from "../text.js";
import { html, instead, typing } from "../view.js";
import { changeAll, changeOne } from "./actions.js";
import { lettersByGroup } from "./letters.js";

/** @typedef {import("./letters.js").Letters} Letters */
/** @typedef {import("./letters.js").Letter} Letter */

function AdminToken() {
  const keep = typing((text) => {
    session.adminToken = text;
  });
  return html`<label>Admin token<input type="password" autocomplete="off" value=${session.adminToken} onInput=${keep} /></label>`;
}

/** The field comes with the answer, since the one at the top may be far away. @param {{ answer?: import("./letters.js").Answer }} props */
function AnswerView({ answer }) {
  return html`<div class="answer">
    <p class=${answer?.tone} role="status">${answer?.text}</p>
    ${answer?.wantsToken && html`<${AdminToken} />`}
  </div>`;
}

/** @param {Letter} letter */
function badgeOf({ redriving, redrives = 0 }) {
  if (redriving) return html`<span class="state busy">being redriven</span>`;
  return redrives > 0 && html`<span class="state problem">failed again after ${counted(redrives, "redrive")}</span>`;
}

/** @param {{ letters: Letters, letter: Letter }} props */
function LetterView({ letters, letter }) {
  const { id, ns, key = "", records = 1, error, stack = "", attempts, failedAt } = letter;
  const payload = letters.opened.get(id);
  const whole = html`<pre>${error}${"\n"}${stack}</pre>
    <pre>${payload}</pre>
    <div class="buttons">
      <button type="button" onClick=${() => changeOne(letters, "redrive", letter)}>Redrive</button>
      <button type="button" onClick=${() => changeOne(letters, "discard", letter)}>Discard</button>
    </div>`;
  return html`<li>
    <details open=${payload !== undefined}>
      <summary onClick=${instead(() => letters.toggle(id))}>
        <div class="head">
          <b>${isolated(ns ?? id)}</b>
          ${ns && isolated(shorten(key, 60))}
          ${records > 1 && html`<span>and ${counted(records - 1, "more record")}</span>`}
          ${badgeOf(letter)}
        </div>
        <p class="problem">${isolated(shorten(error))}</p>
        <p class="faint small">${ns && `${id}, `}${counted(attempts, "attempt")}, ${moment(failedAt)}</p>
      </summary>
      ${payload !== undefined && whole}
    </details>
    <${AnswerView} answer=${letters.answers.get(id)} />
  </li>`;
}

/** @param {{ letters: Letters }} props */
function GroupView({ letters }) {
  const { group, count, shown, failure, answer } = letters;
  const buttons = html`<span class="buttons">
    <button type="button" onClick=${() => changeAll(letters, "redrive")}>Redrive all</button>
    <button type="button" onClick=${() => changeAll(letters, "discard")}>Discard all</button>
  </span>`;
  return html`<li class="card">
    <div class="head"><b>${group}: ${number(count)}</b>${count > 0 && buttons}</div>
    <${AnswerView} answer=${answer} />
    <p class="problem">${failure}</p>
    <ul>${shown.map((letter) => html`<${LetterView} key=${letter.id} letters=${letters} letter=${letter} />`)}</ul>
    ${letters.canShowMore && html`<button type="button" onClick=${() => letters.showMore()}>Show more</button>`}
  </li>`;
}

export function LettersView() {
  // A group whose last letter is gone stays, to say so.
  const groups = [...lettersByGroup.values()].filter(({ count, answer }) => count > 0 || answer);
  const none = html`<p class="faint">${status.failure ? "Not known at present." : "None."}</p>`;
  return html`<section data-part="letters">
    <h2>Dead letters</h2>
    ${groups.length > 0 ? html`<${AdminToken} />` : none}
    <ul id="dead-letters">${groups.map((letters) => html`<${GroupView} key=${letters.group} letters=${letters} />`)}</ul>
  </section>`;
}
