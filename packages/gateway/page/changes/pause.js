// What a paused list shows. The reading goes on behind it.
import { compareRanks, newestFirst, Rows } from "./rows.js";

/** @typedef {import("./rows.js").Row} Row */

export class Pause {
  /** The rank of the newest row at the pause. */
  #newest;
  /** Gathered under a new filter, and shown in one step once it is whole. @type {Rows | undefined} */
  #refiltered;

  /** @param {Rows} rows */
  constructor(rows) {
    this.rows = rows;
    this.#newest = [...rows.changes, ...rows.notices].sort(newestFirst)[0]?.rank ?? [-Infinity];
  }

  get isRefiltering() {
    return this.#refiltered !== undefined;
  }

  refilter() {
    this.#refiltered = new Rows();
  }

  /** @param {readonly Row[]} rows @param {boolean} isLast */
  offer(rows, isLast) {
    if (!this.#refiltered) return;
    this.#refiltered = this.#refiltered.with(rows.filter(({ rank }) => compareRanks(rank, this.#newest) <= 0));
    if (!isLast) return;
    this.rows = this.#refiltered;
    this.#refiltered = undefined;
  }
}
