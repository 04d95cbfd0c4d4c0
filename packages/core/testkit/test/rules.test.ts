import { expect, test } from "vitest";
import { RULES, violationsIn } from "../src/checker/rules.ts";

const image = (n) => ({ _id: "a", n });
const published = (n, more) => ({
  atMs: n,
  record: {
    op: n > 1 ? "update" : "insert",
    ns: "db.c",
    id: "a",
    before: n > 1 ? image(n - 1) : {},
    after: image(n),
    lsn: n,
    ...more,
  },
});
const operation = (outcome, ...tokens) => ({ tokens, outcome, atomic: tokens.length > 1, beganMs: 0, endedMs: 0 });
const handling = (n, member, beganMs) => ({
  token: `a#${n}`,
  key: "a",
  lsn: n,
  lane: "0",
  member,
  tenure: member,
  beganMs,
  endedMs: beganMs + 5,
});

/** Three writes, one sent twice; a member that died handles the second without saving. */
function soundHistory() {
  const handlings = [handling(1, "died", 0), handling(2, "died", 10), handling(2, "heir", 20), handling(3, "heir", 30)];
  return {
    operations: [
      operation("done", "a#1"),
      operation("done", "a#2"),
      operation("unknown", "a#3"),
      operation("failed", "a#4"),
    ],
    topic: [1, 2, 2, 3].map((n) => published(n)),
    notices: [],
    collection: [image(3)],
    groups: [{ name: "listen", leaseMs: 100, handlings, cleanTenures: new Set(["heir"]), gaps: [], freezes: [] }],
    partitions: 1,
    losses: [],
    health: [],
  };
}

const gap = (reason, atMs) => ({ reason, partition: 0, atMs });

function lose(history, kind) {
  history.losses.push({ kind, fromMs: 21, untilMs: 29, purged: new Set(["a#3"]) });
  return history;
}

/** The last write waits for 20 s, with an answer from `status` at the start, the middle and the end. */
function stall(history, answers) {
  history.groups[0].handlings.splice(3, 1, handling(3, "heir", 20_030));
  history.health = answers.map((healthy, index) => ({ healthy, atMs: index * 10_000 }));
  return history;
}

const BREAKS = [
  ["nothing acknowledged is missing", ({ operations }) => operations.push(operation("done", "a#9"))],
  ["nothing aborted is present", ({ operations }) => operations.splice(2, 1, operation("failed", "a#3"))],
  ["a transaction is whole or absent", ({ operations }) => operations.push(operation("unknown", "a#3", "b#3"))],
  ["each before equals the previous after", ({ topic }) => topic.splice(3, 1, published(3, { before: image(1) }))],
  ["a repeat has the same identity", ({ topic }) => topic.push(published(2, { lsn: 8 }))],
  ["a repeat has the same identity", ({ topic }) => topic.splice(3, 1, published(3, { lsn: 2 }))],
  ["replaying the feed rebuilds the collection", ({ collection }) => collection.splice(0, 1, image(2))],
  ["replaying the feed rebuilds the collection", ({ collection }) => collection.pop()],
  ["no gap is reported unless something may be missing", ({ notices }) => notices.push({ kind: "gap", lsn: 1 })],
  ["no gap is reported unless something may be missing", ({ groups }) => groups[0].gaps.push(gap("wiped", 25))],
  [
    "no gap is reported unless something may be missing",
    (history) => lose(history, "purge").groups[0].gaps.push(gap("wiped", 99)),
  ],
  [
    "no gap is reported unless something may be missing",
    (history) => lose(history, "restore of Iggy").groups[0].gaps.push(gap("wiped", 25)),
  ],
  ["every loss is reported on every partition", (history) => lose(history, "purge")],
  ["every loss is reported on every partition", (history) => lose(history, "restore of MongoDB")],
  ["status is not healthy while work is stuck", (history) => stall(history, [true, true, true])],
  ["each group handled every write, and no other", ({ groups }) => groups[0].handlings.pop()],
  [
    "a write is handled again only after its member died or stalled",
    ({ groups }) => groups[0].cleanTenures.add("died"),
  ],
  [
    "a write is handled again only after its member died or stalled",
    ({ groups }) => groups[0].handlings.push(handling(1, "died", -500)),
  ],
  [
    "a document's changes are handled in order",
    ({ groups }) => groups[0].handlings.splice(0, 1, handling(1, "heir", 40)),
  ],
  [
    "no two members overlap outside a freeze",
    ({ groups }) => groups[0].handlings.splice(2, 1, handling(2, "heir", 12)),
  ],
];

test("a sound history passes, and so does an overlap with a frozen member", () => {
  const history = soundHistory();
  expect(violationsIn(history)).toEqual([]);
  BREAKS.at(-1)[1](history);
  history.groups[0].freezes.push({ member: "died", fromMs: 11, untilMs: 14 });
  expect(violationsIn(history)).toEqual([]);
});

test("a purged write may go unhandled after its gap, and work may wait while status says so", () => {
  const purged = lose(soundHistory(), "purge");
  purged.groups[0].handlings.pop();
  purged.groups[0].gaps.push(gap("wiped", 25));
  expect(violationsIn(purged)).toEqual([]);
  expect(violationsIn(stall(soundHistory(), [true, false, true]))).toEqual([]);
});

test.each(BREAKS)("the rule '%s' catches a history that breaks it", (rule, damage) => {
  const history = soundHistory();
  damage(history);
  expect(violationsIn(history).map((violation) => violation.rule)).toContain(rule);
});

test("every rule has such a history", () => {
  expect([...new Set(BREAKS.map(([rule]) => rule))]).toEqual(Object.keys(RULES));
});
