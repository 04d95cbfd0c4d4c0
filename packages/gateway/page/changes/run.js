// One reading of the feed for one query. It goes on from its cursor, so nothing is missed over an outage.
import { call } from "../api.js";
import { isLive } from "./query.js";
import { compareRanks, Rows, rowOf } from "./rows.js";

/** @typedef {import("./query.js").Query} Query */
/**
 * @typedef {object} Reply
 * @property {import("./rows.js").Found[]} rows
 * @property {string} cursor
 * @property {string} [from]
 * @property {string} [until]
 * @property {boolean} done
 * @property {number} left
 * @property {number} scanned
 * @property {number} inCollection
 * @property {string[]} collections
 * @property {string} [nearest]
 */

const LIMIT = 1_000;
const WAIT_SECONDS = 5;
const ANSWER_WITHIN_MS = 20_000;
const KEPT_COLLECTIONS = 1_000;

export class Run {
  /** A live run is done whenever it has caught up, and then reads on. @type {"reading" | "stopped" | "done"} */
  state = "reading";
  rows = new Rows();
  /** Where it begins and ends, in words that mean the same tomorrow. The first reply sets them. */
  span = { from: "", until: "" };
  scanned = 0;
  inCollection = 0;
  left = 0;
  /** @type {Set<string>} */
  collections = new Set();
  /** @type {string | undefined} */
  nearest;
  /** @type {string | undefined} */
  #cursor;
  #before;

  /** @param {Query} query */
  constructor(query) {
    this.query = query;
    this.isLive = isLive(query);
    this.#before = query.before ? query.before.split("_").map(Number) : [Infinity];
  }

  /** The query that gives the same rows to anyone, at any time. @returns {Query} */
  get lasting() {
    return this.isLive ? this.query : { ...this.query, ...this.span };
  }

  /**
   * Takes one reply, and gives the rows that it added. Rejects with a Refusal.
   * @param {string} liveFrom Where a live run begins.
   * @param {AbortSignal} signal
   */
  async readOn(liveFrom, signal) {
    const { id, ns, when, from, until } = this.query;
    const query = {
      id,
      ns,
      when,
      ...(this.#cursor ? { after: this.#cursor } : { from: from || liveFrom }),
      until: this.isLive ? "" : this.span.until || until || "now",
      wait: String(this.state === "done" ? WAIT_SECONDS : 0),
      limit: String(LIMIT),
    };
    /** @type {Reply} */
    const reply = await call("v1/search", { query, signal, withinMs: ANSWER_WITHIN_MS });
    if (signal.aborted) return [];
    this.#noteProgress(reply);
    const rows = reply.rows.map(rowOf).filter(({ rank }) => compareRanks(rank, this.#before) < 0);
    this.rows = this.rows.with(rows);
    return rows;
  }

  /** @param {Reply} reply */
  #noteProgress(reply) {
    if (!this.#cursor) this.span = { from: reply.from ?? "", until: reply.until ?? "" };
    this.#cursor = reply.cursor;
    this.state = reply.done ? "done" : "reading";
    this.left = reply.left;
    this.scanned += reply.scanned;
    this.inCollection += reply.inCollection;
    this.nearest ??= reply.nearest;
    for (const ns of reply.collections) if (this.collections.size < KEPT_COLLECTIONS) this.collections.add(ns);
  }
}
