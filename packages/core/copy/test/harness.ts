import { Redaction, SHARED_BY_TWINS } from "@kova-feed/codec";
import { decide } from "../src/engine.ts";
import { orderOf } from "../src/loads.ts";
import { Pace, reportOf } from "../src/report.ts";
import { readState } from "../src/stored-state.ts";
import { lookupsFor } from "../src/twins.ts";

export const NONE = { count: 0, ids: [] };
export const RIGHT = { rows: 0, missing: NONE, extra: NONE, different: { ...NONE, fields: [] }, history: NONE };
export const FACTS = { feedId: "id", isMoved: false, relays: [], redaction: new Redaction() };

export function change(op, id, more = {}) {
  const { ns = "a.x", json = "" } = more;
  const before = op === "insert" ? {} : { _id: id };
  const after = op === "delete" ? {} : { _id: id };
  const idempotencyKey = `${op}:1:${JSON.stringify(ns)}:${JSON.stringify(id)}`;
  return { change: { op, ns, id, before, after, lsn: 1, idempotencyKey, ...more }, json };
}

export function planOf(sections) {
  const named = Object.entries(sections).map(([ns, section]) => [ns, { columns: [], ...section }]);
  return { name: "c", feed: "f", sections: new Map(named) };
}

/** The engine, with a destination that stages nothing and has each step succeed. Each event gives its steps. */
export class Copy {
  state = readState({ head: undefined, tables: [] });
  facts = FACTS;
  /** Gives a step's outcomes in place of the usual ones. */
  answers = {};
  #made = new Set();
  /** The documents that have been written straight to a table, by key. */
  rows = new Map();
  #ids = 0;

  constructor(sections) {
    this.plan = planOf(sections);
  }

  /** After its first loads. */
  static following(sections, collections = Object.keys(sections)) {
    const copy = new Copy(sections);
    copy.start();
    copy.list(collections);
    copy.pause();
    for (const ns of collections) copy.load(ns);
    return copy;
  }

  apply(event) {
    const context = { plan: this.plan, facts: this.facts, newId: () => `L${this.#ids++}.`, lastLsn: () => 0 };
    const { state, steps } = decide(deepFreeze(this.state), event, context);
    this.state = state;
    return steps.flatMap((step) => {
      const outcomes = (this.answers[step.do] ?? this.#answer).call(this, step);
      return [step, ...(outcomes.length > 0 ? this.apply({ kind: "outcomes", outcomes }) : [])];
    });
  }

  #answer(step) {
    if (step.do === "merge") return step.collections.map((ns) => ({ kind: "merged", ns }));
    if (step.do === "count differences") return [{ kind: "counted", ns: step.ns, differences: RIGHT }];
    if (step.do === "write") for (const key of step.deleted) this.rows.delete(key);
    if (step.do === "write" || step.do === "fill")
      for (const { key, change } of step.rows) this.rows.set(key, change.after);
    if (step.do !== "make") return [];
    return step.collections.map((ns, index) => {
      const lacked = this.#made.has(ns) ? [] : ["table", "history"];
      if (lacked.length > 0 && index >= step.mostNew) return { kind: "put off", ns };
      this.#made.add(ns);
      return { kind: "made", ns, storedAs: ns, layout: 1, lacked, hasRows: false };
    });
  }

  start(hasJumped = false) {
    return this.apply({ kind: "prepared", hasJumped });
  }

  pause(request) {
    return this.apply({ kind: "pause", request });
  }

  list(collections, more) {
    const load = this.state.loads.find(({ purpose }) => purpose === "listing");
    const listing = { collections, others: {}, nearest: {}, ...more };
    return this.apply({ kind: "copy notice", notice: { kind: "copy", step: "names", load }, listing });
  }

  batch(...arrivals) {
    const shaping = this.apply({ kind: "sighted", arrivals });
    const found = new Map(lookupsFor(this.state, this.facts, arrivals).map(({ ns, keys }) => [ns, this.#find(keys)]));
    return [...shaping, ...this.apply({ kind: "slice", arrivals, found, later: () => [] })];
  }

  #find(keys) {
    const begunAs = (key) => key.slice(0, SHARED_BY_TWINS);
    const asked = new Map([...keys.keys()].map((key) => [begunAs(key), key]));
    const rows = [...this.rows].map(([key, document]) => ({ of: asked.get(begunAs(key)), key, document }));
    return rows.filter(({ of, key }) => of && (of !== key || keys.get(of)));
  }

  notice(fields, asOfMs = 1_000) {
    return this.apply({ kind: "notice", notice: { lsn: 7, ...fields }, asOfMs });
  }

  loadOf(ns) {
    return this.state.loads.find(({ pending }) => pending.includes(ns));
  }

  orderFor(ns) {
    return orderOf(this.state, this.loadOf(ns), this.plan);
  }

  begin(ns, id = this.loadOf(ns).id) {
    return this.notice({ kind: "backfill_start", ns, load: { id } });
  }

  end(ns, more = {}) {
    return this.notice({ kind: "backfill_end", ns, count: 0, load: { id: this.loadOf(ns)?.id ?? "" }, ...more });
  }

  /** A whole pass, with no document. */
  load(ns) {
    return [...this.begin(ns), ...this.end(ns)];
  }

  phaseOf(ns) {
    return this.state.tables.get(ns)?.work.phase;
  }

  in(phase) {
    return [...this.state.tables.keys()].filter((ns) => this.phaseOf(ns) === phase);
  }

  report(nowMs = 61_000) {
    return reportOf(this.state, this.plan, new Pace(), nowMs);
  }
}

function deepFreeze(value) {
  if (Object.isFrozen(value)) return value;
  for (const inner of value instanceof Map ? value.values() : Object.values(value)) deepFreeze(inner);
  return Object.freeze(value);
}

export const doing = (steps) => steps.map((step) => step.do);
