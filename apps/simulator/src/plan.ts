import type { Dialect } from "@kova-feed/testkit";
import type { Dice } from "./machine/dice.ts";
/** How one run is set up. Runs differ widely, since a fault that is rare in one setup is common in another. */
export interface Plan {
  publisher: "relay" | "hook";
  dialect: Dialect;
  /** Whether Iggy has three nodes. */
  isCluster: boolean;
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
  /** Whether the hook has a spool. */
  spools: boolean;
  spoolMaxBytes: number;
  /** Set in a run of the bank workload. */
  bank?: BankOptions & { accounts: number; reads: "listen" | "watch" };
  /** In a run of the copy: how many rows its destination merges in one transaction. */
  mergeLimit?: number;
  /** In a run with shards: how much a relay holds before it sends a scout ahead. */
  mostHeldBytes?: number;
}

/** All three are on, but to show that the rules fail without each. */
export interface BankOptions {
  wholeTransactions: boolean;
  exactlyOnce: boolean;
  snapshot: boolean;
  /** A copy reads the bank, in place of the tellers. */
  copy?: boolean;
  /** The bank lies on two shards, behind a router. */
  sharded?: boolean;
  /** The bank lies in a server of two nodes, whose hooks have `scan`. */
  scans?: boolean;
}

/** Whether the accounts exist before the group, which must load them. */
export function loadsAccounts({ publisher, bank }: Plan): boolean {
  return bank?.reads === "listen" && (publisher === "relay" || bank.scans === true);
}

export const WHOLE_BANK: BankOptions = { wholeTransactions: true, exactlyOnce: true, snapshot: true };
export const COPIED_BANK: BankOptions = { ...WHOLE_BANK, copy: true };

export function bankPlanOf(dice: Dice, options: BankOptions): Plan {
  const drawn = planOf(dice);
  const mostHeldBytes = options.sharded ? dice.pick([2_000, 2 ** 25]) : undefined;
  const publisher = options.scans ? "hook" : options.sharded || options.copy ? "relay" : undefined;
  // The opening of the accounts would overflow a small one.
  const spoolMaxBytes = options.scans ? 2 ** 30 : drawn.spoolMaxBytes;
  const plan: Plan = publisher ? { ...drawn, publisher, watches: false, mostHeldBytes, spoolMaxBytes } : drawn;
  if (options.copy) {
    const bank = { ...options, accounts: dice.pick([30, 120]), reads: "listen" } as const;
    return {
      ...plan,
      attempts: Infinity,
      bank,
      mergeLimit: dice.pick([Infinity, 4]),
    };
  }
  const reads = plan.watches && dice.chance(0.5) ? "watch" : "listen";
  const loads = options.scans || (plan.publisher === "relay" && reads === "listen");
  const accounts = loads ? dice.pick([30, 1_200, 2_300]) : 30;
  return { ...plan, partitions: 4, concurrency: 1, watches: reads === "watch", bank: { ...options, accounts, reads } };
}

export function planOf(dice: Dice): Plan {
  const publisher = dice.chance(0.6) ? "relay" : "hook";
  const dialect = dice.pick(["0.8", "edge", "0.9", "0.10"] as const);
  return {
    publisher,
    dialect,
    isCluster: dialect !== "0.8" && dice.chance(0.3),
    partitions: dice.pick([1, 1, 2, 3]),
    latencyMs: dice.pick([2, 8, 20]),
    writesPerSecond: dice.pick([1, 3, 6]),
    watches: publisher === "relay" && dice.chance(0.4),
    leaseMs: dice.pick([1_000, 3_000]),
    concurrency: dice.pick([1, 4]),
    batchSize: dice.pick([1, 1, 5]),
    attempts: dice.pick([Infinity, 1, 3]),
    switchAfterMs: dice.chance(0.2) ? 4_000 : undefined,
    spools: dice.chance(0.7),
    spoolMaxBytes: dice.chance(0.25) ? 8_000 : 2 ** 30,
  };
}
