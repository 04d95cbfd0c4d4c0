/**
 * One run: a few storms, with the feed healed and settled after them, and then the rules. In a storm, faults of requests
 * and of processes overlap freely. Each run uses only some kinds, so that no kind is always masked by another.
 */

import type { Violation } from "@kova-feed/testkit";
import { violationOf } from "@kova-feed/testkit";
import { TARGET_FAULTS, TARGET_REQUEST_FAULTS } from "./bank/faults.ts";
import { judgeBank } from "./bank/rules.ts";
import { BankWorkload } from "./bank/workload.ts";
import { COPY_FAULTS } from "./copy/faults.ts";
import { judgeCopy } from "./copy/rules.ts";
import { DEPLOY_FAULTS } from "./faults/deploys.ts";
import { addPartition, DIAGNOSED_FAULTS } from "./faults/diagnosed.ts";
import type { Fault } from "./faults/fault.ts";
import { LOSS_FAULTS } from "./faults/losses.ts";
import { COMMANDS, PROCESS_FAULTS } from "./faults/processes.ts";
import { PUBLISHER_DEPLOY_FAULTS } from "./faults/publisher-deploys.ts";
import { REQUEST_FAULTS, SLOW_REQUEST_FAULTS } from "./faults/requests.ts";
import { SHARD_FAULTS } from "./faults/shards.ts";
import { type BankOptions, COPIED_BANK, loadsAccounts, type Plan, WHOLE_BANK } from "./plan.ts";
import type { Fleet } from "./programs/fleet.ts";
import { judge } from "./rules.ts";
import { StuckError, settle } from "./settle.ts";
import { type RunOptions, World } from "./world.ts";

const STORMS = 4;
const STORMS_OF_A_COPY = 2;

export interface RunReport {
  seed: string;
  plan: Plan;
  /** How often each kind of fault struck. */
  faults: Record<string, number>;
  writes: number;
  virtualSeconds: number;
  /** The same for two runs only if every event in them came at the same time. */
  fingerprint: number;
  violations: Violation[];
}

export const FAULT_GROUPS = {
  request: { ...REQUEST_FAULTS, ...TARGET_REQUEST_FAULTS },
  process: {
    ...SLOW_REQUEST_FAULTS,
    ...PROCESS_FAULTS,
    ...DEPLOY_FAULTS,
    ...PUBLISHER_DEPLOY_FAULTS,
    ...TARGET_FAULTS,
    ...SHARD_FAULTS,
  },
  copy: COPY_FAULTS,
  loss: LOSS_FAULTS,
  diagnosed: DIAGNOSED_FAULTS,
};

type Named<Kind> = [name: string, fault: Kind];

class Director {
  readonly faults: Record<string, number> = {};
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  async direct({ only }: RunOptions): Promise<void> {
    const world = this.#world;
    const { dice } = world;
    const { bank } = world.plan;
    if (bank) await this.#openBank();
    else {
      for (const group of world.groups) group.start();
      await settle(world);
    }
    if (only) return this.#directShort(only);
    const losses = this.#possible(LOSS_FAULTS);
    for (let left = bank?.copy ? STORMS_OF_A_COPY : STORMS; left > 0; left--) {
      // Most rules of the bank end at a gap, so its losses come late.
      const loss =
        losses.length > 0 && dice.chance(!bank || bank.copy ? 0.45 : left === 1 ? 0.5 : 0)
          ? dice.pick(losses)
          : undefined;
      const spared = loss?.[1].spares?.(world) ?? [];
      if (loss && world.scheduler.nowMs > world.settledAtMs) await settle(world);
      await loss?.[1].prepare?.(world);
      await this.#storm(loss, spared, () => dice.chance(0.7));
      if (loss || left === 1) await settle(world);
    }
    if (bank || !dice.chance(0.15)) return;
    await this.#strikeAlone(dice.pick(this.#possible(DIAGNOSED_FAULTS)));
  }

  async #directShort(only: readonly string[]): Promise<void> {
    const world = this.#world;
    const isChosen = ([name]: Named<Fault>) => only.includes(name);
    const diagnosed = this.#possible(DIAGNOSED_FAULTS).find(isChosen);
    if (diagnosed) return this.#strikeAlone(diagnosed);
    const loss = this.#possible(LOSS_FAULTS).find(isChosen);
    await loss?.[1].prepare?.(world);
    await this.#storm(loss, loss?.[1].spares?.(world) ?? [], isChosen);
    await settle(world);
  }

  async #strikeAlone([name, fault]: Named<Fault>): Promise<void> {
    const world = this.#world;
    world.workload.paused = false;
    this.count(name);
    await fault.strike(world, { struck: () => {}, spared: [] });
    await settle(world);
  }

  /** The accounts exist before a group that loads them, and its load meets the first storm. */
  async #openBank(): Promise<void> {
    const world = this.#world;
    const { workload, listeners, plan, mongo } = world;
    if (!(workload instanceof BankWorkload) || !plan.bank) return;
    const open = async () => {
      // The hook's server aborts some transactions.
      for (; mongo.oplog.documents.size === 0; await world.sleep(500))
        workload.urge(workload.opening(plan.bank?.accounts ?? 0));
    };
    const loads = loadsAccounts(plan);
    if (loads) await open();
    await world.until(() => world.relays?.fleet.instances.some((relay) => relay.isActive()) ?? true, Infinity);
    listeners.start();
    await world.until(() => listeners.fleet.ready, Infinity);
    if (!loads) await open();
  }

  count(name: string): void {
    this.#world.log(`FAULT ${name}`);
    if (!(name in FAULT_GROUPS.request)) this.#world.troublesAtMs.push(this.#world.scheduler.nowMs);
    this.faults[name] = (this.faults[name] ?? 0) + 1;
  }

  async #storm(
    loss: Named<Fault> | undefined,
    spared: Fleet[],
    isChosen: (kind: Named<Fault>) => boolean,
  ): Promise<void> {
    const world = this.#world;
    const { dice, scheduler } = world;
    const underWay: unknown[] = [];
    let raging = true;
    const rain = async (faults: Record<string, Fault>, meanMs: number) => {
      const kinds = this.#possible(faults).filter(isChosen);
      while (kinds.length > 0) {
        await world.sleep(dice.between(0, 2 * meanMs));
        if (!raging) return;
        const [name, fault] = dice.pick(kinds);
        underWay.push(fault.strike(world, { struck: () => this.count(name), spared }));
      }
    };
    world.workload.paused = false;
    void rain(FAULT_GROUPS.request, dice.pick([25, 60, 250]));
    void rain(FAULT_GROUPS.process, dice.pick([700, 2_000]));
    void rain(COPY_FAULTS, 5_000);
    void rain(COMMANDS, 4_000);
    const endMs = scheduler.nowMs + dice.between(8_000, 25_000);
    if (loss) {
      await world.sleep(dice.between(0, dice.pick([100, 5_000])));
      this.count(loss[0]);
      await loss[1].strike(world, { struck: () => {}, spared });
    }
    await world.sleep(Math.max(2_000, endMs - scheduler.nowMs));
    raging = false;
    await Promise.all(underWay);
  }

  #possible<Kind extends Fault>(faults: Record<string, Kind>): Named<Kind>[] {
    return Object.entries(faults).filter(([, { needs }]) => needs?.(this.#world.plan) ?? true);
  }
}

/** docs/testing.md has this rule as a table. */
function bankOf(seed: number): BankOptions | undefined {
  const plain = seed % 8 === 6 ? COPIED_BANK : seed % 4 === 0 ? WHOLE_BANK : undefined;
  if (plain && [8, 14].includes(seed % 16)) return { ...plain, sharded: true };
  if (plain && (seed % 16 === 4 || seed % 32 === 22)) return { ...plain, scans: true };
  return plain;
}

export async function simulate(seed: string, options: RunOptions = {}): Promise<RunReport> {
  const world = new World(seed, { bank: bankOf(Number(seed)), ...options });
  const director = new Director(world);
  const script = async () => {
    await world.sleep(0);
    await director.direct(options);
    const leaks = violationOf("no redacted value is published", [...world.secrecy.leaksIn(world.iggy.records)]);
    if (world.plan.bank?.copy) return [...leaks, ...(await judgeCopy(world))];
    if (world.plan.bank) return [...leaks, ...judgeBank(world)];
    const violations = [...leaks, ...judge(world)];
    if (world.dice.chance(0.05)) {
      director.count("add a partition");
      await addPartition(world);
    }
    return violations;
  };
  const judged = await world.scheduler.run(script()).catch((error) => {
    const rule = error instanceof StuckError ? "the feed recovers once the faults end" : "nothing throws";
    return violationOf(rule, [error instanceof StuckError ? error.message : (error?.stack ?? String(error))]);
  });
  return {
    seed,
    plan: world.plan,
    faults: director.faults,
    writes: world.workload.operations.reduce(
      (sum, { tokens, outcome }) => sum + (outcome === "done" ? tokens.length : 0),
      0,
    ),
    virtualSeconds: world.scheduler.nowMs / 1000,
    fingerprint: world.scheduler.fingerprint,
    violations: [...world.complaints.flatMap(({ rule, example }) => violationOf(rule, [example])), ...judged],
  };
}
