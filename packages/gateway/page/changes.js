/**
 * The list of changes. It long-polls from its cursor, so nothing is missed over an outage. Only the newest records are
 * kept, and it says how many are not. A gap is always kept.
 */
import { call, Refusal, sleep } from "./api.js";
import { byId, setChildren, setText } from "./dom.js";
import { rowOf } from "./row.js";
import { setState, warn } from "./warnings.js";

/** @typedef {{ after: string } | { from: string }} Place */
/** @typedef {{ item: import("./row.js").Item, time: Date, since: Place, row?: HTMLElement }} Entry */

const KEPT = 200;
const LIMIT = 500;
const WAIT_SECONDS = 5;
const REMEMBERED_NOTICES = 1_000;

/** Oldest first. */
class Recent {
  /** @type {Entry[]} */
  entries = [];
  leftOut = 0;

  /** @param {Entry[]} more */
  add(more) {
    const all = [...this.entries, ...more];
    let excess = all.filter(({ item }) => item.kind !== "gap").length - KEPT;
    this.entries = all.filter(({ item }) => item.kind === "gap" || excess-- <= 0);
    this.leftOut += all.length - this.entries.length;
  }
}

let [shown, waiting] = [new Recent(), new Recent()];
let isPaused = false;
/** Where the list begins, and so where a new filter reads from again. @type {Place} */
let start = { from: "now" };
/** @type {Place} */
let place = start;
let filter = new URLSearchParams(location.search).get("when") ?? "";
/** One that the gateway has yet to accept. @type {string | undefined} */
let asked;
let polling = new AbortController();
/** A notice comes once for each partition. @type {Set<string>} */
const notices = new Set();

/** @param {import("./row.js").Item} item */
function isNew({ partition, offsets, ...item }) {
  if (item.op) return true;
  const isFirst = notices.size < notices.add(JSON.stringify(item)).size;
  for (const oldest of notices) if (notices.size > REMEMBERED_NOTICES) notices.delete(oldest);
  return isFirst;
}

function draw() {
  if (!isPaused) {
    shown.add(waiting.entries);
    shown.leftOut += waiting.leftOut;
    waiting = new Recent();
  }
  if (shown.leftOut > 0) start = shown.entries.find(({ item }) => item.op)?.since ?? start;
  for (const entry of shown.entries) entry.row ??= rowOf(entry.item, entry.time);
  setChildren(byId("changes"), shown.entries.flatMap(({ row }) => row ?? []).reverse());
  const leftOut = waiting.leftOut > 0 ? `, and ${waiting.leftOut} older ones were left out` : "";
  setText(byId("waiting"), isPaused ? `Paused: ${waiting.entries.length} wait${leftOut}.` : "");
  setText(
    byId("left-out"),
    shown.leftOut > 0 ? `${shown.leftOut} older changes are not shown. kova-feed tail prints them.` : "",
  );
}

/** @param {string} accepted */
function useFilter(accepted) {
  const kept = new Recent();
  // A gap may lie before the place from which the rest is read again.
  kept.add([...shown.entries, ...waiting.entries].filter(({ item }) => item.kind === "gap"));
  kept.leftOut = shown.leftOut;
  [filter, asked, shown, waiting] = [accepted, undefined, kept, new Recent()];
  notices.clear();
  for (const { item } of kept.entries) isNew(item);
  history.replaceState(null, "", accepted ? `?${new URLSearchParams({ when: accepted })}` : location.pathname);
  setText(byId("filter-error"), "");
}

/** @param {AbortSignal} signal */
async function poll(signal) {
  const [text, since] = asked === undefined ? [filter, place] : [asked, start];
  const when = !text || /^[[{]/.test(text) ? text : JSON.stringify({ ns: text });
  const wait = String(asked === undefined && byId("connection").textContent === "live" ? WAIT_SECONDS : 0);
  const query = { ...since, when, wait, limit: String(LIMIT), times: "true" };
  /** @type {{ items: import("./row.js").Item[], times: (string | null)[], cursor: string }} */
  const { items, times, cursor } = await call("v1/changes", { query, signal, withinMs: (WAIT_SECONDS + 10) * 1000 });
  if (signal.aborted) return;
  const isRefiltered = asked !== undefined;
  if (asked !== undefined) useFilter(asked);
  place = { after: cursor };
  if ("from" in start && start.from === "now") start = place;
  const entries = items.map((item, index) => ({ item, since, time: new Date(times[index] ?? Date.now()) }));
  (isRefiltered ? shown : waiting).add(entries.filter(({ item }) => isNew(item)));
  setState("changes", isPaused ? "paused" : items.length >= LIMIT ? "catching up" : "live");
  warn("changes", "");
  draw();
  if (wait === "0" && items.length === 0) await sleep(250);
}

/** @param {Refusal} refusal @param {number} waitedMs */
async function recover({ status, message, atMs }, waitedMs) {
  if (status === 400 && (asked ?? filter) && !/cursor/i.test(message)) {
    setText(byId("filter-error"), message);
    if (asked === undefined) filter = "";
    asked = undefined;
    return;
  }
  // Where the feed ends is not known, and by the time that it is, more may have been written.
  if ("from" in start && start.from === "now" && status !== 401)
    place = start = { from: new Date(atMs - waitedMs - 1_000).toISOString() };
  setState("changes", "not live");
  warn("changes", status === 401 ? "" : message);
  if (asked !== undefined) setText(byId("filter-error"), "The filter will be applied once changes can be read again.");
  await sleep(1_000);
}

export async function followChanges() {
  byId("when").value = filter;
  byId("filter").addEventListener("submit", (event) => {
    event.preventDefault();
    asked = byId("when").value.trim();
    polling.abort();
  });
  byId("pause").addEventListener("click", () => {
    isPaused = !isPaused;
    setText(byId("pause"), isPaused ? "Resume" : "Pause");
    setState("changes", isPaused ? "paused" : "connecting");
    polling.abort();
    draw();
  });
  for (;;) {
    polling = new AbortController();
    const [{ signal }, beganMs] = [polling, Date.now()];
    await poll(signal).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      return signal.aborted ? undefined : recover(error, Date.now() - beganMs);
    });
  }
}
