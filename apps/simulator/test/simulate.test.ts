import { expect, test } from "vitest";
import { FAULT_GROUPS, simulate } from "../src/simulate.ts";

test("every rule holds through 10,000 faults, and until each group of faults has struck", async () => {
  const struck = {};
  const hasStruck = (kinds) => Object.keys(kinds).some((kind) => struck[kind]);
  for (let [seed, faults] = [1, 0]; faults < 10_000 || !Object.values(FAULT_GROUPS).every(hasStruck); seed++) {
    const report = await simulate(String(seed));
    expect(report.violations, `Replay it with: npm run simulate -- --seed ${seed}`).toEqual([]);
    Object.assign(struck, report.faults);
    faults += Object.values(report.faults).reduce((sum, count) => sum + count);
  }
});

test("a seed replays exactly, whatever ran before it", async () => {
  const traceOf = async (seed) => {
    const lines = [];
    const { fingerprint } = await simulate(seed, { onLine: (line) => lines.push(line) });
    return { fingerprint, lines };
  };
  const [first, other, again] = [await traceOf("3"), await traceOf("4"), await traceOf("3")];
  expect(again).toEqual(first);
  expect(other.fingerprint).not.toBe(first.fingerprint);
});
