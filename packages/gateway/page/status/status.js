// What is known of publishers and groups. What cannot be read again stays, marked as old.
import { asRefusal, call, problemText, Refusal, sleep } from "../api.js";
import { followLetters } from "../letters/letters.js";
import { logOut, session, setLocked } from "../session.js";
import { redraw } from "../view.js";

/** @typedef {import("../api.js").Problem} Problem */
/** @typedef {{ doing: string, done: number, total: number, secondsLeft?: number }} Progress A total of 0 is not known. */
/** @typedef {{ at: string, result: "right" | "wrong" | "repaired" | "failed", rows: number }} Verify */
/**
 * @typedef {object} Report
 * @property {string} name
 * @property {string} state
 * @property {boolean} healthy
 * @property {number} lagRecords
 * @property {number} lagSeconds
 * @property {Problem} [problem]
 * @property {Problem[]} warnings
 * @property {number} [deadLetters]
 * @property {Progress} [progress]
 * @property {{ state: "waiting" | "loading" | "reading", ns?: string, published?: number, estimated?: number }} [load]
 * @property {Verify} [lastVerify]
 */
/**
 * @typedef {object} Feed
 * @property {Problem} [problem]
 * @property {Report[]} relays
 * @property {Report[]} hooks
 * @property {Report[]} groups
 * @property {{ address: string, role: string }[]} [nodes]
 * @property {{ name: string, relay: string | null }[]} [shards]
 */
/** @typedef {{ role: "relay" | "hook" | "group", report: Report }} Worker */
/** @typedef {{ atMs: number, seconds: number }} Lag */

const LAG_SAMPLES = 90;
const READ_EVERY_MS = 2_000;

export const status = {
  /** @type {Feed | undefined} */
  feed: undefined,
  knownAtMs: 0,
  /** Why `feed` is old. */
  failure: "",
  /** By `keyOf`, oldest first. @type {Map<string, Lag[]>} */
  lags: new Map(),
};

/** @param {Feed} feed @returns {Worker[]} */
export function workersIn({ relays, hooks, groups }) {
  const as = (/** @type {Worker["role"]} */ role) => (/** @type {Report} */ report) => ({ role, report });
  return [...relays.map(as("relay")), ...hooks.map(as("hook")), ...groups.map(as("group"))];
}

/** @param {Worker} worker */
export const keyOf = ({ role, report }) => `${role} ${report.name}`;

/** @param {Feed} feed */
function keep(feed) {
  const atMs = Date.now();
  const lagsOf = (/** @type {Worker} */ worker) =>
    [...(status.lags.get(keyOf(worker)) ?? []), { atMs, seconds: worker.report.lagSeconds }].slice(-LAG_SAMPLES);
  status.lags = new Map(workersIn(feed).map((worker) => [keyOf(worker), lagsOf(worker)]));
  status.feed = feed;
  status.knownAtMs = atMs;
  followLetters(feed.groups);
}

/** A status that could not be read has a problem in place of its reports. @param {Feed | Refusal} reply */
function failureIn(reply) {
  if (reply instanceof Refusal) return reply.message;
  return reply.problem?.code !== "NO_RELAY" && workersIn(reply).length === 0 ? problemText(reply.problem) : "";
}

export async function refreshStatus() {
  /** @type {Feed | Refusal} */
  const reply = await call("v1/status").catch(asRefusal);
  const isRead = !(reply instanceof Refusal);
  status.failure = failureIn(reply);
  if (isRead || reply.status === 401) setLocked(!isRead);
  if (isRead && !status.failure) keep(reply);
  redraw();
}

export async function followStatus() {
  for (;;) {
    await refreshStatus();
    if (session.owesLogout) await logOut();
    await sleep(READ_EVERY_MS);
  }
}
