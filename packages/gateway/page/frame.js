// What is around the three parts of the page: the title, the warnings, the login, and a phone's tabs.
import { changes } from "./changes/changes.js";
import { ChangesView } from "./changes/changes-view.js";
import { LettersView } from "./letters/letters-view.js";
import { canLogOut, logIn, logOut, session } from "./session.js";
import { refreshStatus, status } from "./status/status.js";
import { StatusView } from "./status/status-view.js";
import { troublesIn } from "./status/troubles.js";
import { moment, number } from "./text.js";
import { html, instead, redraw, typing } from "./view.js";

/** @typedef {"changes" | "status" | "letters"} Tab */

/** A wide screen shows all three. @type {Tab} */
let tab = "changes";

function connectionWord() {
  const { run, pause } = changes;
  if (session.state === "locked") return "locked";
  if (status.failure || changes.failure) return "not live";
  if (!run) return changes.queryError ? "not live" : "connecting";
  if (!run.isLive) return "history";
  if (pause) return "paused";
  return run.state === "done" ? "live" : "catching up";
}

function warnings() {
  if (session.state === "locked") return [];
  const { failure, feed, knownAtMs } = status;
  const age = feed ? ` Publishers and groups are shown as they were at ${moment(knownAtMs)}.` : "";
  const logout = session.owesLogout ? ["You are still logged in. The page logs out once the gateway answers."] : [];
  // An outage fails both readings, and one cause is enough.
  if (failure) return [...logout, failure + age];
  return [...logout, changes.failure, feed ? troublesIn(feed) : ""].filter(Boolean);
}

function Login() {
  const submit = instead(async () => (await logIn()) && refreshStatus());
  const keep = typing((text) => {
    session.token = text;
  });
  return html`<form id="login" class="card" onSubmit=${submit}>
    <label>Token<input type="password" autocomplete="current-password" required value=${session.token} onInput=${keep} /></label>
    <button type="submit" class="primary">Log in</button>
    <p id="login-error" class="problem" role="alert">${session.loginError}</p>
  </form>`;
}

/** @param {{ name: Tab, label: string, count?: number }} props */
function TabButton({ name, label, count = 0 }) {
  function choose() {
    tab = name;
    redraw();
    scrollTo(0, 0);
  }
  return html`<button type="button" aria-current=${tab === name} onClick=${choose}>
    ${label}${count > 0 && html` <span class="badge">${number(count)}</span>`}
  </button>`;
}

function Parts() {
  const { relays = [], hooks = [], groups = [] } = status.feed ?? {};
  const unhealthy = [...relays, ...hooks, ...groups].filter(({ healthy }) => !healthy).length;
  const letters = groups.reduce((sum, { deadLetters = 0 }) => sum + deadLetters, 0);
  return html`<main data-tab=${tab}>
      <${ChangesView} />
      <aside class=${status.failure ? "old" : ""}><${StatusView} /><${LettersView} /></aside>
    </main>
    <nav>
      <${TabButton} name="changes" label="Changes" />
      <${TabButton} name="status" label="Status" count=${unhealthy} />
      <${TabButton} name="letters" label="Letters" count=${letters} />
    </nav>`;
}

export function Frame() {
  const word = connectionWord();
  // Changes can be read while the status is still being gathered.
  const isOpen = session.state === "open" || (session.state === "unknown" && changes.run !== undefined);
  return html`<header>
      <h1>Kova Feed</h1>
      <span id="connection" role="status" data-state=${word}>${word}</span>
      ${canLogOut() && html`<button type="button" onClick=${logOut}>Log out</button>`}
    </header>
    <div id="warnings" role="alert">${warnings().map((text) => html`<p key=${text}>${text}</p>`)}</div>
    ${session.state === "locked" && html`<${Login} />`}
    ${isOpen && html`<${Parts} />`}`;
}
