import { expect, test } from "vitest";
import { complaintsOf } from "../src/check.ts";

test("a long run fails for a fault that met no work, and for a slow takeover", () => {
  const faults = [
    { name: "idle", interrupted: 0 },
    { name: "slow", interrupted: 1, takeover: { maxMs: 1_001, limitMs: 1_000 } },
  ];
  expect(complaintsOf({ violations: [], faults })).toEqual([
    '"idle" never met work in flight',
    '"slow" took 1001 ms to take over',
  ]);
});
