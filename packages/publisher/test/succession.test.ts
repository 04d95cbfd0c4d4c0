import { expect, test } from "vitest";
import { hasOutlasted, highestAfter, mustWait } from "../src/term/succession.ts";

const term = (more) => ({ id: "a", beat: "1", isPrimary: true, ...more });

test.each([
  ["has not been heard from since", term(), true],
  ["has stepped down and still sends", term({ beat: "2", isPrimary: false }), true],
  ["holds the loads", term({ beat: "2", holdsLoads: true }), true],
  ["goes on as another shard's primary", term({ beat: "2" }), false],
  ["came later", term({ id: "b", isPrimary: false }), false],
])("a new primary and a term that %s", (_, current, waits) => {
  expect(mustWait([term()], [current], true)).toBe(waits);
});

test("a former primary waits for no primary, which may be waiting for it", () => {
  expect(mustWait([term()], [term({ holdsLoads: true })], false)).toBe(false);
});

test("the feed's highest lsn only rises, and shards keep none", () => {
  const stored = { lsn: 5, term: "a" };
  expect(highestAfter(stored, { lsn: 3, term: "b" }, false)).toEqual(stored);
  expect(highestAfter(stored, { lsn: 6, term: "b" }, false)).toEqual({ lsn: 6, term: "b" });
  expect(highestAfter(stored, { lsn: 6, term: "b" }, true)).toBeUndefined();
});

test("a predecessor that is still open after the wait has been primary again, unless it serves another shard", () => {
  expect(hasOutlasted([term()], [term({ beat: "2" })])).toBe(true);
  expect(hasOutlasted([term()], [term({ isShared: true })])).toBe(false);
  expect(hasOutlasted([term()], [term({ id: "b" })])).toBe(false);
});
