import { once } from "node:events";
import { lsnAt } from "@kova-feed/change-stream";
import type { Write } from "@kova-feed/codec";
import type { Publisher } from "@kova-feed/publisher";
import { createPublisher } from "@kova-feed/publisher";
import { withDependencies } from "@kova-feed/runtime";
import type { CopyWorkload } from "../copy/workload.ts";
import { SimulatedDisk } from "../machine/disk.ts";
import type { SimulatedProcess } from "../machine/scheduler.ts";
import { DB, type Entry, NS } from "../servers/oplog.ts";
import type { Command } from "../workload.ts";
import type { SimulatedLoss, World } from "../world.ts";
import type { Instance } from "./fleet.ts";
import { Fleet } from "./fleet.ts";
import { readsOf, writeFor } from "./hook-data.ts";

/** A successor takes a silent term for dead after 5 s. */
const HANDS_OVER_WITHIN_MS = 3_500;

/** Its disk outlasts its process. */
interface ServerNode {
  disk: SimulatedDisk;
  hook?: Publisher;
  startedAtMs: number;
}

/** A database server that hands its commits to the hook. With `scan` it has two nodes, which hold the same data. */
export class HookServer {
  readonly fleet: Fleet;
  /** That of the node which is not the follower. */
  role: "primary" | "follower" | "unknown" = "primary";
  readonly #world: World;
  readonly #nodes: ServerNode[];
  #primary = 0;

  constructor(world: World) {
    const length = world.plan.bank?.scans ? 2 : 1;
    this.#world = world;
    this.#nodes = Array.from({ length }, () => ({ disk: new SimulatedDisk(), startedAtMs: 0 }));
    this.fleet = new Fleet(world, "hook", (instance) => this.#run(instance));
    for (const slot of this.#nodes.keys()) this.fleet.start(slot);
  }

  get disk(): SimulatedDisk {
    return this.#nodeIn(0).disk;
  }

  /** What the hook says of itself. Until its term is open, `status` cannot know of it. */
  get healthy(): boolean {
    const process = this.fleet.instances[this.#primary]?.process;
    const problem = this.#nodeIn(this.#primary).hook?.status().problem;
    return this.#hasTerm(this.#primary) || (process?.alive === true && !process.parked && !problem);
  }

  /** What is in the spool must outlast a crash, unless the power went too. */
  crash(instance: Instance, powerCut: boolean): void {
    const { disk, startedAtMs } = this.#nodeIn(instance.slot);
    this.fleet.kill(instance);
    if (powerCut) disk.cutPower(this.#world.dice);
    const spool = powerCut ? undefined : disk.contents;
    this.#loseQueue(instance.slot, { exposedFromMs: powerCut ? undefined : startedAtMs, spool });
  }

  /** A gap is excused only if the former primary cannot end its term in good order. */
  async changePrimary(): Promise<void> {
    const world = this.#world;
    const former = this.#primary;
    const hadTerm = this.#hasTerm(former);
    this.#primary = 1 - former;
    const { hook } = this.#nodeIn(former);
    const hasEnded = () => !this.#hasTerm(former) && hook?.status().queued === 0;
    const isGone = () => this.#primary === former || hasEnded();
    if (!hadTerm || !(await world.until(isGone, HANDS_OVER_WITHIN_MS))) world.lose("unclean stop of the hook");
  }

  replace(how: "drop" | "rename", struck: () => void): void {
    const { workload, mongo } = this.#world;
    const { process, ready, stopping } = this.fleet.instances[this.#primary] as Instance;
    const { hook } = this.#nodeIn(this.#primary);
    process.soon(() => {
      if (!hook || !ready || stopping.signal.aborted || !hook.active || this.role !== "primary") return;
      const from = mongo.oplog.entries.length;
      struck();
      (workload as CopyWorkload).replace(how, process.wallTime());
      const entries = mongo.oplog.entries.slice(from).filter(({ isSilent }) => !isSilent);
      const [{ replacement, time }, ...written] = entries as [Entry];
      const ns = `${DB}.${replacement?.collection}`;
      const names = how === "drop" ? { ns } : { ns: `${DB}.next`, to: ns, replaced: true };
      hook.notice({ kind: how, ...names, lsn: lsnAt(time), timeMs: Math.floor(process.wallTime()) });
      this.#handOver(hook, written, lsnAt(mongo.oplog.now));
    });
  }

  #nodeIn(slot: number): ServerNode {
    return this.#nodes[slot] as ServerNode;
  }

  /** Whether Iggy holds a term of the node's latest run. */
  #hasTerm(slot: number): boolean {
    return this.#world.iggy.hookTerms.some(({ name }) => name === this.fleet.instances[slot]?.process.processName);
  }

  #loseQueue(slot: number, loss: Partial<SimulatedLoss> = {}): void {
    const leftNoTrace = !this.#world.plan.spools && !this.#hasTerm(slot);
    this.#world.lose("unclean stop of the hook", { ...loss, leftNoTrace });
  }

  async #run(instance: Instance): Promise<void> {
    const { process, stopping, slot } = instance;
    const world = this.#world;
    const node = this.#nodeIn(slot);
    const { spools, spoolMaxBytes, bank, writesPerSecond } = world.plan;
    const { redact } = world.secrecy;
    const config = { ...world.config, redact, spool_dir: spools && "/spool", spool_max_bytes: spoolMaxBytes };
    const isPrimary = () => slot === this.#primary;
    const role = () => {
      if (!isPrimary()) return "follower";
      if (this.role === "unknown") throw new Error("the election's state cannot be read");
      return this.role;
    };
    const options = { config, role, logger: world.loggerOf(process), ...(bank?.scans && readsOf(world, process)) };
    const dependencies = { openStore: world.iggy.openStoreFor(process), disk: node.disk };
    const hook = createPublisher(withDependencies(options, dependencies));
    node.hook = hook;
    node.startedAtMs = world.scheduler.nowMs;
    instance.ready = true;
    instance.isActive = isPrimary;
    // Order holds only within one run of the hook.
    world.workload.turnOver();
    const perform = (command: Command) => {
      if (hook.status().published > 0) world.secrecy.stored(redact);
      this.#commit(hook, command, process);
    };
    world.workload.runIn(process, writesPerSecond, perform, isPrimary);
    await once(stopping.signal, "abort");
    // Commits go on meanwhile.
    const isSafe = await hook.close({ timeoutMs: world.dice.pick([0, 300, 3_000]) });
    const isTermInherited = spools && !node.disk.hasFailed && this.#nodes.length === 1;
    if (!isSafe) this.#loseQueue(slot);
    // Nothing is missing, but only a sound spool can tell the next run so.
    else if (this.#hasTerm(slot) && !isTermInherited) this.#loseQueue(slot, { exposedFromMs: Infinity });
  }

  #commit(hook: Publisher, command: Command, process: SimulatedProcess): void {
    const world = this.#world;
    const aborts = command.inTransaction && world.dice.chance(0.2);
    const steps = command.steps.map(({ id, after }): Write => ({ op: after ? "update" : "delete", ns: NS, id, after }));
    if (aborts || this.role === "follower") {
      const transaction = hook.begin();
      for (const write of steps) transaction.write(write);
      if (aborts) transaction.abort();
      else transaction.commit(0);
      world.workload.abort(command);
      return;
    }
    const { entries, lsn } = world.workload.commit(command, process.wallTime());
    this.#handOver(hook, entries, lsn);
  }

  #handOver(hook: Publisher, entries: readonly Entry[], lsn: number): void {
    const world = this.#world;
    const { dropped } = hook.status();
    const writes = entries.flatMap(({ write }) => (write ? writeFor(world, write) : []));
    hook.committed({ lsn, writes });
    const exposedFromMs = world.scheduler.nowMs;
    if (this.role === "unknown") world.lose("unknown role", { exposedFromMs });
    else if (hook.status().dropped > dropped) world.lose("full queue", { exposedFromMs });
  }
}
