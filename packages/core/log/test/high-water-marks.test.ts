import { expect, test } from "vitest";
import { HighWaterMarks } from "../src/read/high-water-marks.ts";

const at = (origin, major) => ({ origin, generation: 0, major, minor: 0 });

test.each([
  { heard: ["ha"], next: at("ha", 5), unflushed: false, explained: true },
  { heard: ["ha"], next: at("ha", 6), unflushed: true, explained: false },
  { heard: ["hb", "ha"], next: at("hb", 6), unflushed: false, explained: false },
  { heard: ["hb", "ha"], next: at("hb", 5), unflushed: false, explained: false },
  { heard: ["hb", "ha"], next: at("hb", 6), unflushed: true, explained: true },
  { heard: ["ha"], next: at("hb", 1), unflushed: true, explained: false },
  { heard: ["ra"], next: at("rb", 1), unflushed: false, explained: true },
  { heard: ["ra"], next: { ...at("ra", 6), generation: 1 }, unflushed: false, explained: true },
  { heard: [], next: at("ra", 1), unflushed: true, explained: false },
])("G5: a lost tail of $heard, then $next.origin at $next.major, unflushed $unflushed", ({ heard, next, ...rest }) => {
  const marks = HighWaterMarks.from(heard.map((origin) => [origin, 0, 5, 0]));
  expect(marks.explainLostTail(next, rest.unflushed)).toBe(rest.explained);
});

test.each([true, false])("G5: a lost tail of snapshots is explained only if it may be unconfirmed: %s", (unflushed) => {
  expect(HighWaterMarks.from([["ra", 0, 5, 2 ** 32]]).explainLostTail(at("ra", 6), unflushed)).toBe(unflushed);
});
