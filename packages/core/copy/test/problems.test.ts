import { expect, test } from "vitest";
import { requireSameFeed } from "../src/facts.ts";
import { reworded } from "../src/problems.ts";
import { stillUnseen } from "../src/slips.ts";
import { Copy, change, FACTS } from "./harness.ts";

const PRODUCTION = { members: ["mongo:27017"], primary: "p" };
const HEAD = { feed: "kova/changes", source: { id: "id", deployments: [PRODUCTION] } };
const reading = (deployment) => ({ feedId: "other", relays: [{ deployment }] });

test.each([
  ["the same feed, whatever it reads", "kova/changes", { relays: [{ deployment: { members: ["new:1"] } }] }, undefined],
  ["a wiped Iggy with the same primary", "kova/changes", reading(PRODUCTION), undefined],
  ["another Iggy whose relay has yet to start", "kova/changes", { feedId: "other" }, "BUSY"],
  ["staging, with the very same addresses", "kova/changes", reading({ ...PRODUCTION, primary: "s" }), "BAD_CONFIG"],
  ["another topic", "kova/staging", reading(PRODUCTION), "BAD_CONFIG"],
  [
    "a planned move, after a failover",
    "kova/new",
    { ...reading({ ...PRODUCTION, primary: "q" }), isMoved: true },
    undefined,
  ],
  ["staging's own move", "kova/new", { ...reading({ members: ["staging:1"] }), isMoved: true }, "BAD_CONFIG"],
])("the tables meet %s", (_, feed, facts, code) => {
  const meet = async () => requireSameFeed(HEAD, { name: "c", feed }, { ...FACTS, ...facts }, "");
  return expect(meet().catch((error) => error.code)).resolves.toBe(code);
});

test.each([
  { code: "SLOW_HANDLER", reason: "A handler has been running for a.b 1 for 61 s.", fix: "Set timeoutMs." },
  {
    code: "RETRYING",
    reason: "It took longer than timeoutMs (1).",
    fix: "Fix what the handler fails on, or set attempts.",
  },
  { code: "CRASHING", reason: "3 members have died.", fix: "With attempts, it becomes a dead letter." },
  { code: "TOO_LARGE", reason: "The transaction needs more than maxTransactionBytes (1).", fix: "Raise that option." },
  { code: "UNREACHABLE", reason: "The target of exactlyOnce cannot be used.", fix: "Check it." },
])("a copy's $code speaks of no option of a listener", (problem) => {
  expect(JSON.stringify(reworded(problem))).not.toMatch(/handler|attempts|timeoutMs|maxTransactionBytes|exactlyOnce/i);
});

test("a path in a wildcard's section needs a match in only one table", () => {
  const copy = Copy.following({ "a.*": { omit: ["token"] } }, ["a.x", "a.y"]);
  copy.batch(change("insert", 1, { after: { _id: 1, tokens: 1 } }));
  expect(copy.report().problem).toMatchObject({ code: "NO_MATCH", fix: 'Did you mean "tokens"?' });
  copy.batch(change("insert", 1, { ns: "a.y", after: { _id: 1, token: 1 } }));
  expect(copy.report()).toMatchObject({ problem: undefined, warnings: [] });
});

test("a field that the config has a column for is not what another column meant", () => {
  const columns = ["line", "lines"].map((name) => ({ name, path: name, type: "text" }));
  const copy = Copy.following({ "a.x": { columns } });
  copy.batch(change("insert", 1, { after: { _id: 1, lines: 1 } }));
  expect(copy.report()).toMatchObject({ problem: undefined, warnings: [{ code: "NO_MATCH" }] });
});

test("a column's name in omit is taken for a slip for its field's path", () => {
  const slips = [{ key: "omit", name: "card_number" }];
  expect(stillUnseen(slips, [{ card: { number: 1 } }], slips)).toMatchObject([{ nearest: "card.number" }]);
});
