/** Breaks the feed on purpose, one way at a time, to show that the simulator's rules notice. */
import { test } from "vitest";
import { Scout } from "../../../packages/core/change-stream/src/cluster/scout.ts";
import { TransactionOrder } from "../../../packages/core/change-stream/src/cluster/transaction-order.ts";
import { Redaction } from "../../../packages/core/codec/src/redaction.ts";
import { Caller } from "../../../packages/core/delivery/src/caller.ts";
import { KeyedQueue } from "../../../packages/core/delivery/src/concurrent/keyed-queue.ts";
import { Partition } from "../../../packages/core/delivery/src/partition.ts";
import { Progress } from "../../../packages/core/delivery/src/progress.ts";
import { LoadGate } from "../../../packages/core/group/src/load-gate.ts";
import { Candidate } from "../../../packages/core/lease/src/candidate.ts";
import { HighWaterMarks } from "../../../packages/core/log/src/read/high-water-marks.ts";
import { LogWalker } from "../../../packages/core/log/src/read/log-walker.ts";
import { ConfirmedLog } from "../../../packages/core/log/src/write/confirmed-log.ts";
import { Checkpointer } from "../../../packages/mongo/src/relay/checkpointer.ts";
import { SendQueue } from "../../../packages/mongo/src/relay/send-queue.ts";
import { SilentTerms } from "../../../packages/publisher/src/term/silent-terms.ts";
import { WHOLE_BANK } from "../src/plan.ts";
import { expectCaught } from "./search.ts";

/** `mutant` gets the call's arguments, after a function that makes the real call. */
function replace({ prototype }, method, mutant) {
  const real = prototype[method];
  const own = Object.getOwnPropertyDescriptor(prototype, method);
  prototype[method] = function (...args) {
    return mutant.call(this, (...others) => real.apply(this, others), ...args);
  };
  return { [Symbol.dispose]: () => Object.defineProperty(prototype, method, own) };
}

function replaceGetter({ prototype }, name, value) {
  const own = Object.getOwnPropertyDescriptor(prototype, name);
  Object.defineProperty(prototype, name, { get: () => value, configurable: true });
  return { [Symbol.dispose]: () => Object.defineProperty(prototype, name, own) };
}

const withLoss = (lost) => async (real, options) => {
  const page = await real(options);
  return page.broke ? { ...page, broke: { readOffset: page.broke.readOffset, lost } } : page;
};

const RELAY = { publisher: "relay", watches: false, writesPerSecond: 6 };
const HOOK = { publisher: "hook", watches: false, writesPerSecond: 6 };
const bankOf = (accounts, options = WHOLE_BANK) => ({
  bank: options,
  plan: { ...RELAY, attempts: Infinity, bank: { ...options, accounts, reads: "listen" } },
});
const BOOKS = /total|twice|insert|balance/;

const MISTAKES = [
  {
    name: "the relay saves its checkpoint before Iggy confirms",
    make: () => replace(SendQueue, "afterConfirmation", (_, step) => step()),
    plan: RELAY,
    only: ["kill a relay", "cut a request", "delay a request"],
  },
  {
    name: "a reader keeps repeats",
    seed: 2,
    make: () => replace(HighWaterMarks, "covers", () => false),
    plan: RELAY,
    only: ["lose a reply"],
  },
  {
    name: "a reader reports no gap of its own",
    make: () => replace(LogWalker, "read", withLoss(undefined)),
    plan: RELAY,
    only: ["trim what the group has not read"],
  },
  {
    name: "a reader reports a gap at every break",
    make: () => replace(LogWalker, "read", withLoss("wiped")),
    plan: { ...RELAY, dialect: "edge" },
    only: ["trim what the group has passed", "stop a listener"],
  },
  {
    name: "a lost tail is always taken as explained",
    make: () => replace(HighWaterMarks, "explainLostTail", () => true),
    plan: { ...HOOK, spools: false, partitions: 1, dialect: "edge", switchAfterMs: undefined },
    only: ["Iggy is restored between two runs of a hook with no spool"],
  },
  {
    name: "a publisher does not look for what Iggy lost",
    seed: 2,
    make: () => replace(ConfirmedLog, "findLosses", async () => new Map()),
    plan: HOOK,
    only: ["restore Iggy", "only the polls of records fail"],
  },
  {
    name: "a standby takes a lease that is held",
    make: () => replace(Candidate, "look", async (real) => ({ ...(await real()), owner: null })),
    plan: HOOK,
    only: ["delay a reply", "a handler throws"],
  },
  {
    name: "a group's checkpoint passes unfinished changes",
    make: () => replace(Progress, "open", (real, id, after) => Object.assign(real(id, after), { before: after })),
    plan: HOOK,
    only: ["kill a listener", "stop a listener", "a handler throws"],
  },
  {
    name: "a group passes over a gap",
    make: () =>
      replace(Caller, "onNotice", async (real, notice, ...more) => notice.kind === "gap" || real(notice, ...more)),
    plan: HOOK,
    only: ["purge the records"],
  },
  {
    name: "a document's changes are handled side by side",
    make: () => replace(KeyedQueue, "push", (real, job) => real({ ...job, key: String(job.change.id) })),
    plan: { ...HOOK, concurrency: 4, batchSize: 1, attempts: Infinity },
    only: ["a handler throws", "only the polls of records fail"],
  },
  {
    name: "a member hides what holds it up",
    make: () => replaceGetter(Partition, "problem", undefined),
    plan: { ...HOOK, switchAfterMs: undefined },
    only: ["every handler throws"],
  },
  {
    name: "a publisher ignores the stored redaction rules",
    seed: 2,
    make: () => replace(Redaction, "setOthers", (real) => real([])),
    plan: HOOK,
    only: ["restart a publisher with a redaction rule, or without it"],
    rule: /redacted/,
  },
  {
    name: "the next primary leaves a dead hook's term alone",
    make: () => replace(SilentTerms, "look", () => []),
    plan: { ...HOOK, spools: false },
    only: ["kill the hook"],
  },
  {
    name: "a relay's new settings apply from its checkpoint",
    seed: 16,
    make: () =>
      replace(Checkpointer, "update", function (real, change) {
        return real(change.next ? { next: { ...change.next, after: this.checkpoint.place.through } } : change);
      }),
    ...bankOf(30),
    plan: { ...bankOf(30).plan, writesPerSecond: 30 },
    only: ["restart a relay with another include"],
    rule: BOOKS,
  },
  {
    name: "a covered change is delivered",
    make: () =>
      replace(LoadGate, "pass", (real, entries, before) => {
        for (const { meta } of entries.flatMap(({ change }) => change?.members ?? []))
          meta.loads = meta.loads?.map((mark) => ({ ...mark, covered: false }));
        return real(entries, before);
      }),
    ...bankOf(1_200),
    only: ["delay a reply"],
    rule: BOOKS,
  },
  {
    name: "a dead attempt's chunk is kept",
    make() {
      const snapshots = new WeakMap();
      const broughtBack = (entry) =>
        entry.kind === "checkpoint" && snapshots.has(entry.after)
          ? { ...snapshots.get(entry.after), load: entry.load, ofOwnLoad: true }
          : entry;
      return replace(LoadGate, "pass", (real, entries, before) => {
        for (const entry of entries) if (entry.change?.members[0].record.snapshot) snapshots.set(entry.after, entry);
        return real(entries, before).map(broughtBack);
      });
    },
    ...bankOf(30),
    only: ["kill a relay that has just published snapshots"],
    rule: BOOKS,
  },
  {
    name: "a row's cursor is saved one change short",
    seed: 2,
    make: () => replace(Progress, "reachedAfter", (real, count) => real(Math.max(0, count - 1))),
    ...bankOf(30),
    only: ["kill a listener"],
    rule: BOOKS,
  },
  {
    name: "the probe is ignored",
    make: () => replace(TransactionOrder, "takeProbe", (real, probe) => real({ ...probe, committing: new Map() })),
    ...bankOf(30, { ...WHOLE_BANK, sharded: true }),
    only: ["a shard holds its commits"],
    rule: BOOKS,
  },
  {
    name: "the scout notes no far part",
    make: () => replace(Scout, "see", () => {}),
    bank: { ...WHOLE_BANK, sharded: true },
    plan: { ...bankOf(30, { ...WHOLE_BANK, sharded: true }).plan, mostHeldBytes: 2_000 },
    only: ["a shard holds its commits"],
    rule: BOOKS,
  },
  ...Object.keys(WHOLE_BANK).map((option) => ({
    name: `the bank runs without ${option}`,
    seed: option === "snapshot" ? 1 : 2,
    make: () => ({ run: bankOf(30, { ...WHOLE_BANK, [option]: false }) }),
    ...bankOf(30),
    only: ["kill a listener", "lose the reply to a commit"],
    rule: BOOKS,
  })),
];

for (const mistake of MISTAKES) test(`a rule is broken when ${mistake.name}`, () => expectCaught(mistake));
