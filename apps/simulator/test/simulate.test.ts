import { expect, test } from "vitest";
import { Dice } from "../src/machine/dice.ts";
import { planOf } from "../src/plan.ts";
import { FAULT_GROUPS, simulate } from "../src/simulate.ts";

// Of these, 12 runs the bank and 6 its copy. 8 and 14 do the same on shards, and 4 and 22 on a hook with scan.
test.for([1, 2, 3, 4, 6, 8, 12, 14, 22])("every rule holds through the storms of seed %i", async (seed) => {
  const { violations } = await simulate(String(seed));
  expect(violations, `Replay it with: npm run simulate -- --seed ${seed}`).toEqual([]);
});

// A long run meets few of these, so each has a short one of its own.
const RARE = Object.entries({ ...FAULT_GROUPS.loss, ...FAULT_GROUPS.diagnosed });
const SEEDS = Array.from({ length: 1_000 }, (_, index) => String(index + 1));

for (const [name, { needs = () => true }] of RARE) {
  test(`every rule holds through: ${name}`, async () => {
    const seed = SEEDS.find((each) => {
      const plan = planOf(new Dice(each));
      return !plan.isCluster && needs(plan);
    });
    const { faults, violations } = await simulate(seed, { bank: undefined, only: [name, "lose a reply"] });
    expect(faults[name]).toBe(1);
    expect(violations).toEqual([]);
  });
}

test("a seed replays exactly, whatever ran before it", async () => {
  const traceOf = async (seed) => {
    const lines = [];
    const only = Object.keys({ ...FAULT_GROUPS.request, ...FAULT_GROUPS.process });
    const { fingerprint } = await simulate(seed, { only, onLine: (line) => lines.push(line) });
    return { fingerprint, lines };
  };
  const first = await traceOf("3");
  const other = await traceOf("4");
  expect(await traceOf("3")).toEqual(first);
  expect(other.fingerprint).not.toBe(first.fingerprint);
});
