// The cards of publishers and groups.
import { problemText } from "../api.js";
import { counted, duration, moment, number } from "../text.js";
import { html } from "../view.js";
import { LagChart } from "./lag-chart.js";
import { keyOf, status, workersIn } from "./status.js";
import { stateOf } from "./troubles.js";

/** @typedef {import("./status.js").Report} Report */
/** @typedef {import("./status.js").Progress} Progress */
/** @typedef {import("./status.js").Worker} Worker */

/** @param {Report} report @returns {Progress | undefined} */
function progressOf({ progress, load }) {
  if (progress || !load) return progress;
  if (load.state === "waiting") return { doing: "waiting for its first load", done: 0, total: 0 };
  if (load.state === "reading") return { doing: "reading its first load", done: 0, total: 0 };
  return { doing: `loading ${load.ns ?? ""}`, done: load.published ?? 0, total: load.estimated ?? 0 };
}

/** @param {Progress} progress */
function amountOf({ done, total, secondsLeft }) {
  if (total === 0) return done > 0 ? `: ${number(done)} so far` : "";
  const left = secondsLeft === undefined ? "" : `, ${duration(secondsLeft)} left`;
  return `: ${number(done)} of about ${number(total)}${left}`;
}

/** @param {{ progress: Progress }} props */
function ProgressView({ progress }) {
  const { doing, done, total } = progress;
  const bar =
    total > 0
      ? html`<progress key="known" aria-label=${doing} max=${total} value=${done} />`
      : html`<progress key="unknown" aria-label=${doing} />`;
  return html`<div class="load">${bar}<p>${doing}${amountOf(progress)}</p></div>`;
}

/** @param {{ verify: import("./status.js").Verify }} props */
function VerifyView({ verify: { at, result, rows } }) {
  const { tone, words } = {
    right: { tone: "good", words: "the copy was right" },
    wrong: { tone: "problem", words: `${counted(rows, "row")} wrong` },
    repaired: { tone: "warning", words: `${counted(rows, "row")} repaired` },
    failed: { tone: "problem", words: "it did not finish" },
  }[result];
  return html`<p class="verify">Last verify, ${moment(at)}: <span class=${tone}>${words}</span></p>`;
}

/** @param {Report} report */
function toneOf(report) {
  if (stateOf(report) === "loading") return "busy";
  if (!report.healthy) return "problem";
  return report.deadLetters || report.lastVerify?.result === "wrong" ? "warning" : "good";
}

/** @param {{ worker: Worker }} props */
function Card({ worker }) {
  const { name, lagRecords, lagSeconds, problem, warnings, deadLetters, lastVerify } = worker.report;
  const progress = progressOf(worker.report);
  return html`<li class="card">
    <div class="head">
      <b>${name}</b>
      <span class=${`state ${toneOf(worker.report)}`}>${stateOf(worker.report)}</span>
      <span class="faint">${number(lagRecords)} behind, ${duration(lagSeconds)}</span>
    </div>
    ${progress && html`<${ProgressView} progress=${progress} />`}
    ${lastVerify && html`<${VerifyView} verify=${lastVerify} />`}
    <p class="warning">${deadLetters ? counted(deadLetters, "dead letter") : ""}</p>
    <p class=${problem?.code === "LOADING" ? "faint" : "problem"}>${problemText(problem)}</p>
    <p class="warning">${warnings.map(problemText).join(" ")}</p>
    <${LagChart} lags=${status.lags.get(keyOf(worker))} />
  </li>`;
}

/** @param {{ id: string, workers: Worker[], none: string }} props */
function Cards({ id, workers, none }) {
  if (workers.length === 0) return html`<p class="faint">${status.failure ? "Not known at present." : none}</p>`;
  return html`<ul id=${id}>${workers.map((worker) => html`<${Card} key=${keyOf(worker)} worker=${worker} />`)}</ul>`;
}

export function StatusView() {
  const { feed } = status;
  const workers = feed ? workersIn(feed) : [];
  const publishers = workers.filter(({ role }) => role !== "group");
  const groups = workers.filter(({ role }) => role === "group");
  const shards = (feed?.shards ?? []).map(
    ({ name, relay }) => `${name} (${relay === null ? "no relay" : `relay ${relay}`})`,
  );
  return html`<section data-part="status">
    <h2>Relays and hooks</h2>
    <p class="problem">${problemText(feed?.problem)}</p>
    <${Cards} id="publishers" workers=${publishers} none="No relay or hook publishes to this topic." />
    <p id="shards">${shards.length > 0 && `Shards: ${shards.join(", ")}`}</p>
    <h2>Groups</h2>
    <${Cards} id="groups" workers=${groups} none="No group has joined." />
  </section>`;
}
