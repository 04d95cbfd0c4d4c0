/**
 * The state of the list of changes. Each query gets a run of its own, which takes over once the gateway has accepted it.
 * So a query that is refused leaves the list as it was, and every count begins at zero.
 */
import { asRefusal, Refusal, sleep } from "../api.js";
import { redraw } from "../view.js";
import { Pause } from "./pause.js";
import { addressOf, completed, EVERYTHING, queryIn } from "./query.js";
import { isGap } from "./rows.js";
import { Run } from "./run.js";

/** @typedef {import("./query.js").Query} Query */
/** @typedef {import("./rows.js").Row} Row */

const RETRY_AFTER_MS = 1_000;
/** Keeps a busy feed, or a search that waits for Iggy, from drawing the page without rest. */
const REST_MS = 100;
/** A new live filter reads again what came since the page was opened, but no more than this. */
const LIVE_PAST_SECONDS = 3_600;

export const changes = {
  /** What the form holds. @type {Query} */
  draft: { ...EVERYTHING },
  /** @type {Run | undefined} */
  run: undefined,
  /** A search whose first reply has yet to come. @type {Run | undefined} */
  asked: undefined,
  /** @type {Pause | undefined} */
  pause: undefined,
  /** The rows that are open. They stay, however old they get. @type {Map<string, Row>} */
  opened: new Map(),
  /** Why the form's query is not the one that is shown. */
  queryError: "",
  /** Why the feed cannot be read. */
  failure: "",
};

const openedAtMs = performance.now();
/** Where the feed ended when it was first followed. */
let firstFrom = "";
let hasFailed = false;
let asking = new AbortController();
let reading = new AbortController();

function liveFrom() {
  const openSeconds = Math.ceil((performance.now() - openedAtMs) / 1000);
  if (firstFrom) return openSeconds > LIVE_PAST_SECONDS ? `${LIVE_PAST_SECONDS}s` : firstFrom;
  // Where the feed ended is not known, and by the time that it is, more may have been written.
  return hasFailed ? `${openSeconds + 1}s` : "now";
}

/** @param {Refusal} refusal */
async function waitOut({ status, message }) {
  // The login says all there is to say about a 401.
  changes.failure = status === 401 ? "" : message;
  hasFailed ||= status !== 401;
  redraw();
  await sleep(RETRY_AFTER_MS);
}

/** @param {Run} run */
async function readToEnd(run) {
  reading.abort();
  reading = new AbortController();
  const { signal } = reading;
  while (!signal.aborted && (run.isLive || run.state === "reading")) {
    const rows = await run.readOn(liveFrom(), signal).catch(asRefusal);
    if (signal.aborted) return;
    if (rows instanceof Refusal) {
      await waitOut(rows);
      continue;
    }
    changes.failure = "";
    changes.pause?.offer(rows, run.state === "done");
    redraw();
    if (run.state === "done" || run.scanned === 0) await sleep(REST_MS);
  }
}

/** @param {Run} run @param {Row[]} rows Of its first reply. */
function takeOver(run, rows) {
  const earlier = changes.run;
  // A gap may lie before the place from which the rest is read again.
  const gaps = run.isLive && earlier?.isLive ? earlier.rows.notices.filter(isGap) : [];
  run.rows = run.rows.with(gaps);
  if (run.isLive) firstFrom ||= run.span.from;
  else changes.pause = undefined;
  changes.pause?.refilter();
  changes.pause?.offer([...rows, ...gaps], run.state === "done");
  if (!earlier || addressOf(earlier.query) !== addressOf(run.query)) changes.opened.clear();
  changes.run = run;
  changes.failure = "";
  redraw();
  void readToEnd(run);
}

/**
 * Gives the run that has taken over, or undefined if the query was refused or another has been asked for.
 * @param {Query} query
 */
async function begin(query) {
  asking.abort();
  asking = new AbortController();
  const { signal } = asking;
  const run = new Run(query);
  changes.draft = { ...query, before: "" };
  changes.queryError = "";
  changes.asked = run.isLive ? undefined : run;
  redraw();
  while (!signal.aborted) {
    const rows = await run.readOn(liveFrom(), signal).catch(asRefusal);
    if (signal.aborted) break;
    changes.asked = undefined;
    if (!(rows instanceof Refusal)) {
      changes.queryError = "";
      takeOver(run, rows);
      return run;
    }
    if (rows.status === 400 || rows.status === 413) {
      changes.queryError = rows.message;
      redraw();
      break;
    }
    if (changes.run) changes.queryError = "This will be applied once changes can be read again.";
    await waitOut(rows);
  }
  return undefined;
}

/** Shows it, and makes the page's address a link to its rows. @param {Query} query */
export async function ask(query) {
  const run = await begin(completed(query));
  const address = run && addressOf(run.lasting);
  if (address && address !== location.pathname + location.search) history.pushState(null, "", address);
}

export function followAddress() {
  async function show() {
    const run = await begin(queryIn(location.search));
    if (run) history.replaceState(null, "", addressOf(run.lasting));
  }
  addEventListener("popstate", show);
  void show();
}

export function togglePause() {
  const { run, pause } = changes;
  changes.pause = pause || !run ? undefined : new Pause(run.rows);
  redraw();
}

export function stopAsking() {
  asking.abort();
  changes.asked = undefined;
  redraw();
}

/** @param {Run} run */
export function stopSearch(run) {
  reading.abort();
  run.state = "stopped";
  changes.failure = "";
  redraw();
}

/** @param {Run} run */
export function continueSearch(run) {
  run.state = "reading";
  redraw();
  void readToEnd(run);
}
