import type { FeedSection, Logger } from "@kova-feed/protocol";
import type { Loss, LossKind } from "@kova-feed/testkit";
import { SimulatedTarget } from "./bank/target.ts";
import { Tellers } from "./bank/tellers.ts";
import { BankWorkload } from "./bank/workload.ts";
import { Copies } from "./copy/copies.ts";
import { CopyWorkload } from "./copy/workload.ts";
import { Dice } from "./machine/dice.ts";
import { Network } from "./machine/network.ts";
import { Scheduler, SimulatedProcess } from "./machine/scheduler.ts";
import type { BankOptions, Plan } from "./plan.ts";
import { bankPlanOf, planOf } from "./plan.ts";
import type { Fleet } from "./programs/fleet.ts";
import { Group } from "./programs/group.ts";
import { HookServer } from "./programs/hook-server.ts";
import { Operator } from "./programs/operator.ts";
import { Relays } from "./programs/relays.ts";
import { Secrecy } from "./programs/secrecy.ts";
import { SimulatedIggy } from "./servers/iggy.ts";
import { SimulatedMongo } from "./servers/mongo.ts";
import { SimulatedRedis } from "./servers/redis.ts";
import { SimulatedRouter } from "./servers/router.ts";
import { Workload } from "./workload.ts";

// Everything in one run: the servers, the real programs on their simulated processes, and what has happened to them.

/** Clocks need not agree. `status` allows for 2 s. */
const MAX_SKEW_MS = 300;

export interface SimulatedLoss extends Loss {
  /** Writes from before this time are not its to take. */
  exposedFromMs: number;
  /** Nor are those that these bytes hold. */
  spool?: Buffer | undefined;
  /** A hook with no spool died before Iggy had heard of its term, so nothing is left that could tell. */
  leftNoTrace?: boolean;
}

export interface RunOptions {
  /** Gets a trace of the run. */
  onLine?: ((line: string) => void) | undefined;
  /** Runs the bank workload. */
  bank?: BankOptions | undefined;
  /** Makes it a short run: one storm, in which these faults strike and no other. */
  only?: readonly string[] | undefined;
  /** In place of what the seed would decide. */
  plan?: Partial<Plan> | undefined;
}

export class World {
  readonly dice: Dice;
  readonly plan: Plan;
  readonly config: FeedSection;
  readonly scheduler: Scheduler;
  /** The process of the script that strikes and heals. */
  readonly director: SimulatedProcess;
  readonly network: Network;
  readonly iggy: SimulatedIggy;
  readonly mongo: SimulatedMongo;
  readonly redis: SimulatedRedis;
  readonly target: SimulatedTarget;
  readonly workload: Workload;
  readonly secrecy = new Secrecy(this);
  readonly relays: Relays | undefined;
  readonly hook: HookServer | undefined;
  readonly listeners: Group;
  readonly groups: Group[];
  readonly operator: Operator;
  readonly losses: SimulatedLoss[] = [];
  readonly complaints: { rule: string; example: string }[] = [];
  /** The times at which every write had been handled. */
  readonly settledTimesMs: number[] = [];
  readonly troublesAtMs: number[] = [];
  readonly #onLine: ((line: string) => void) | undefined;

  constructor(seed: string, { onLine, bank, plan }: RunOptions) {
    this.#onLine = onLine;
    this.dice = new Dice(seed);
    this.plan = { ...(bank ? bankPlanOf(this.dice, bank) : planOf(this.dice)), ...plan };
    const { partitions, latencyMs, publisher, watches } = this.plan;
    this.scheduler = new Scheduler(this.dice);
    this.director = this.spawn("director");
    this.network = new Network(this.scheduler, latencyMs);
    this.iggy = new SimulatedIggy(this.spawn("iggy"), this.network, this.plan);
    // One address of a cluster leads to the others.
    const address = this.iggy.addresses.slice(this.dice.chance(0.7) ? 0 : -1).map((host) => `http://${host}`);
    this.config = { enabled: true, address, username: "iggy", password: "iggy", partitions };
    this.mongo = new (bank?.sharded ? SimulatedRouter : SimulatedMongo)(this.spawn("mongo"), this.network);
    this.redis = new SimulatedRedis(this.spawn("redis"), this.network);
    this.target = new SimulatedTarget(this.spawn("target"), this.network);
    this.mongo.oplog.hasSavings = bank?.copy === true;
    this.workload = new (bank?.copy ? CopyWorkload : bank ? BankWorkload : Workload)(this.scheduler, this.mongo.oplog);
    this.workload.paused = true;
    if (publisher === "relay") this.relays = new Relays(this);
    else this.hook = new HookServer(this);
    if (bank?.copy) this.listeners = new Copies(this);
    else this.listeners = this.plan.bank ? new Tellers(this, this.plan.bank.reads) : new Group(this, "listen");
    this.groups = [this.listeners, ...(watches && !bank ? [new Group(this, "watch")] : [])];
    this.operator = new Operator(this);
  }

  get settledAtMs(): number {
    return this.settledTimesMs.at(-1) ?? 0;
  }

  get fleets(): Fleet[] {
    return [this.relays, this.hook, ...this.groups].flatMap((each) => each?.fleet ?? []);
  }

  spawn(name: string): SimulatedProcess {
    return new SimulatedProcess(this.scheduler, name, MAX_SKEW_MS);
  }

  sleep(ms: number): Promise<void> {
    return this.director.sleep(ms);
  }

  /** False if it does not come to hold in time. */
  async until(holds: () => unknown, withinMs: number): Promise<boolean> {
    for (const deadlineMs = this.scheduler.nowMs + withinMs; !holds(); await this.sleep(100)) {
      if (this.scheduler.nowMs >= deadlineMs) return false;
    }
    return true;
  }

  /** Notes a fault that may cause a gap. It counts until the feed has settled. */
  lose(kind: LossKind, { exposedFromMs = this.settledAtMs, ...more }: Partial<SimulatedLoss> = {}): void {
    this.log(`a loss: ${kind}`);
    this.losses.push({ kind, fromMs: this.scheduler.nowMs, untilMs: Infinity, exposedFromMs, ...more });
  }

  complain(rule: string, example: string): void {
    this.log(`BROKEN: ${rule}: ${example}`);
    this.complaints.push({ rule, example });
  }

  log(line: string): void {
    this.#onLine?.(`${(this.scheduler.nowMs / 1000).toFixed(3).padStart(8)} ${line}`);
  }

  loggerOf({ processName }: SimulatedProcess): Logger {
    const write = (_: object, message: string) => this.log(`${processName}: ${message}`);
    return { info: write, warn: write, error: write };
  }
}
