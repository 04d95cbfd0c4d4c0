// The cards of publishers, groups and dead letters. What cannot be read again stays, marked as old.
import { call, problemText, Refusal, sleep } from "./api.js";
import { byId, element, setChildren, setText } from "./dom.js";
import { Letters } from "./letters.js";
import { showLocked } from "./session.js";
import { setState, warn } from "./warnings.js";

/** @typedef {import("./api.js").Problem} Problem */
/** @typedef {{ name: string, state: string, healthy: boolean, lagRecords: number, lagSeconds: number, problem?: Problem, warnings: Problem[], deadLetters?: number }} Report */

const LAG_SAMPLES = 90;
const READ_EVERY_MS = 2_000;
const SVG = "http://www.w3.org/2000/svg";

class Card {
  #state = element("span", "");
  #lag = element("span", "faint");
  #problem = element("p", "problem");
  #warnings = element("p", "warning");
  #chart = document.createElementNS(SVG, "svg");
  #line = this.#chart.appendChild(document.createElementNS(SVG, "polyline"));
  /** @type {number[]} */
  #lags = [];

  /** @param {string} name */
  constructor(name) {
    const head = element("div", "head", element("b", "", name), this.#state, this.#lag);
    this.card = element("li", "", head, this.#chart, this.#problem, this.#warnings);
    this.#chart.setAttribute("preserveAspectRatio", "none");
  }

  /** @param {Report} report */
  update({ state, healthy, lagRecords, lagSeconds, problem, warnings, deadLetters }) {
    this.#state.className = !healthy ? "problem" : deadLetters ? "warning" : "running";
    setText(this.#state, deadLetters ? `${state}, ${deadLetters} dead letter(s)` : state);
    setText(this.#lag, `${lagRecords} behind, ${lagSeconds} s`);
    setText(this.#problem, problemText(problem));
    setText(this.#warnings, warnings.map(problemText).join(" "));
    this.#lags = [...(this.#lags.length > 0 ? this.#lags : [lagSeconds]), lagSeconds].slice(-LAG_SAMPLES);
    const most = Math.max(...this.#lags);
    this.#line.setAttribute("points", this.#lags.map((lag, index) => `${index},${1 - lag / (most || 1)}`).join(" "));
    this.#chart.setAttribute("viewBox", `0 0 ${this.#lags.length - 1} 1`);
    this.#chart.setAttribute("aria-label", `Lag over time, at most ${most} s`);
  }
}

/**
 * Gives the function that shows reports in a list, with one lasting view for each name.
 * @template {{ card: HTMLElement }} View
 * @param {string} id
 * @param {(name: string) => View} make
 * @param {(view: View, report: Report) => void} update
 */
function listOf(id, make, update) {
  /** @type {Map<string, View>} */
  let views = new Map();
  return (/** @type {Report[]} */ reports) => {
    views = new Map(reports.map(({ name }) => [name, views.get(name) ?? make(name)]));
    for (const report of reports) update(/** @type {View} */ (views.get(report.name)), report);
    setChildren(
      byId(id),
      [...views.values()].map(({ card }) => card),
    );
  };
}

/** @param {string} id */
const cardsOf = (id) =>
  listOf(
    id,
    (name) => new Card(name),
    (card, report) => card.update(report),
  );
const showPublishers = cardsOf("publishers");
const showGroups = cardsOf("groups");
const showLetters = listOf(
  "dead-letters",
  (name) => new Letters(name),
  (view, { deadLetters = 0 }) => view.update(deadLetters),
);
/** @type {Date | undefined} */
let knownAt;

async function read() {
  /** @type {{ problem?: Problem, relays: Report[], hooks: Report[], groups: Report[], nodes?: { address: string, role: string }[], shards?: { name: string, relay: string | null }[] }} */
  const { problem, relays, hooks, groups, nodes = [], shards = [] } = await call("v1/status");
  const publishers = [...relays, ...hooks];
  showLocked(false);
  if (problem && problem.code !== "NO_RELAY" && publishers.length + groups.length === 0)
    throw new Error(problemText(problem));
  knownAt = new Date();
  showPublishers(publishers);
  const named = shards.map(({ name, relay }) => (relay === null ? `${name} (no relay)` : `${name} (relay ${relay})`));
  byId("shards").textContent = named.length > 0 ? `Shards: ${named.join(", ")}` : "";
  showGroups(groups);
  showLetters(groups.filter(({ deadLetters }) => deadLetters));
  const unhealthy = [...publishers, ...groups].flatMap(({ name, state, healthy }) =>
    healthy ? [] : `${name} is ${state}.`,
  );
  const down = nodes.flatMap(({ address, role }) => (role === "down" ? `The Iggy node ${address} is down.` : []));
  warn("status", [problemText(problem), ...unhealthy, ...down].join(" ").trim());
  warn("age", "");
  setState("status", "");
  byId("reports").className = "";
}

/** @param {Error} error */
function markOld(error) {
  const isLocked = error instanceof Refusal && error.status === 401;
  if (isLocked) showLocked(true);
  setState("status", isLocked ? "locked" : "not live");
  warn("status", isLocked ? "" : error.message);
  warn(
    "age",
    knownAt && !isLocked ? `Publishers and groups are shown as they were at ${knownAt.toLocaleTimeString()}.` : "",
  );
  byId("reports").className = knownAt ? "old" : "unknown";
}

export const refreshStatus = () => read().catch(markOld);

export async function followStatus() {
  for (; ; await sleep(READ_EVERY_MS)) await refreshStatus();
}
