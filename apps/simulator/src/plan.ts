import type { Dialect } from "@kova-feed/testkit";
import type { Dice } from "./machine/dice.ts";
/** How one run is set up. Runs differ widely, since a fault that is rare in one setup is common in another. */
export interface Plan {
  publisher: "relay" | "hook";
  dialect: Dialect;
  partitions: number;
  latencyMs: number;
  writesPerSecond: number;
  /** Whether a `watch` group runs beside the `listen` group. */
  watches: boolean;
  leaseMs: number;
  concurrency: number;
  /** With more than 1, the handler is `onBatch`. */
  batchSize: number;
  attempts: number;
  switchAfterMs: number | undefined;
  spoolMaxBytes: number;
}

export function planOf(dice: Dice): Plan {
  const publisher = dice.chance(0.6) ? "relay" : "hook";
  return {
    publisher,
    dialect: dice.pick(["0.8", "edge", "0.9", "0.10"] as const),
    partitions: dice.pick([1, 1, 2, 3]),
    latencyMs: dice.pick([2, 8, 20]),
    writesPerSecond: dice.pick([1, 3, 6]),
    watches: publisher === "relay" && dice.chance(0.4),
    leaseMs: dice.pick([1_000, 3_000]),
    concurrency: dice.pick([1, 4]),
    batchSize: dice.pick([1, 1, 5]),
    attempts: dice.pick([Infinity, 1, 3]),
    switchAfterMs: dice.chance(0.2) ? 4_000 : undefined,
    spoolMaxBytes: dice.chance(0.25) ? 8_000 : 2 ** 30,
  };
}
