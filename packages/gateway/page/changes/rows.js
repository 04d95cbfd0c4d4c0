// The newest of the rows that a reading has given, and a count of all of them.

/** @typedef {Record<string, any>} Item A record has op, and a notice has kind. */
/** @typedef {{ time: string, partition: number, offset: number, item: Item }} Found */
/** @typedef {[timeMs: number, lsn: number, partition: number, offset: number]} Rank */
/** @typedef {{ key: string, rank: Rank, time: string, item: Item }} Row */

const KEPT_CHANGES = 200;
const KEPT_NOTICES = 500;

/** Negative if `one` happened first. @param {readonly number[]} one @param {readonly number[]} other */
export function compareRanks(one, other) {
  const index = one.findIndex((part, at) => part !== other[at]);
  return index < 0 ? 0 : one[index] - other[index];
}

/** @param {Row} one @param {Row} other */
export const newestFirst = (one, other) => compareRanks(other.rank, one.rank);

/** @param {Row} row */
export const isGap = ({ item }) => item.kind === "gap";

/** @param {Found} found @returns {Row} */
export function rowOf({ time, partition, offset, item }) {
  const timeMs = Date.parse(time);
  if (item.op)
    return { key: `${partition} ${offset} ${time}`, rank: [timeMs, item.lsn, partition, offset], time, item };
  // A notice comes once for each partition, and all its copies get one key.
  const { partition: _, ...notice } = item;
  return { key: JSON.stringify(notice), rank: [timeMs, item.lsn, -1, 0], time, item: notice };
}

/** It is never changed, so a pause only has to hold on to one. */
export class Rows {
  /** Newest first. @type {readonly Row[]} */
  changes = [];
  /** Newest first. No number of changes pushes one out. @type {readonly Row[]} */
  notices = [];
  /** Of changes, with those that were not kept. */
  count = 0;
  hasLostNotices = false;

  /** @param {readonly Row[]} more */
  with(more) {
    if (more.length === 0) return this;
    const changes = more.filter(({ item }) => item.op);
    const notices = [...more.filter(({ item }) => !item.op), ...this.notices];
    const distinct = [...new Map(notices.map((row) => [row.key, row])).values()].sort(newestFirst);
    const gapsFirst = [...distinct.filter(isGap), ...distinct.filter((row) => !isGap(row))];
    const next = new Rows();
    next.changes = [...changes, ...this.changes].sort(newestFirst).slice(0, KEPT_CHANGES);
    next.notices = gapsFirst.slice(0, KEPT_NOTICES).sort(newestFirst);
    next.count = this.count + changes.length;
    next.hasLostNotices = this.hasLostNotices || distinct.length > KEPT_NOTICES;
    return next;
  }
}
