import type { ErrorCode } from "@kova-feed/protocol";
import { isFeedError } from "@kova-feed/protocol";
import { messageOf } from "@kova-feed/runtime";
import type { SimulatedProcess } from "../machine/scheduler.ts";
import type { World } from "../world.ts";
/** Runs a program as the process, until the signal aborts. `isActive` says whether it holds a lease. */
export type Program = (instance: Instance) => Promise<void>;

export interface Instance {
  process: SimulatedProcess;
  slot: number;
  stopping: AbortController;
  /** The program sets these two. */
  ready: boolean;
  isActive(): boolean;
}

/** A few instances of one program. One that ends is started again after a while, as by a supervisor. */
export class Fleet {
  readonly instances: Instance[] = [];
  /** The code of an error with which the program is expected to end. */
  expectedEnd: ErrorCode | undefined;
  readonly #world: World;
  readonly #name: string;
  readonly #program: Program;
  #started = 0;

  constructor(world: World, name: string, program: Program) {
    this.#world = world;
    this.#name = name;
    this.#program = program;
  }

  get ready(): boolean {
    return this.instances.every(({ process, ready, stopping }) => process.alive && ready && !stopping.signal.aborted);
  }

  /** Mostly one that holds a lease. Undefined if none is running. */
  pick(): Instance | undefined {
    const { dice } = this.#world;
    const running = this.instances.filter(({ process }) => process.alive);
    const active = running.filter((instance) => instance.isActive());
    return dice.pick(active.length > 0 && dice.chance(0.8) ? active : running);
  }

  start(slot: number): void {
    const process = this.#world.spawn(`${this.#name}-${++this.#started}`);
    const instance = { process, slot, stopping: new AbortController(), ready: false, isActive: () => false };
    this.instances[slot] = instance;
    const ended = (error: unknown) => {
      // A proxy's page at the very first contact is taken for a wrong address.
      const isExpected = isFeedError(error) && (error.code === "NOT_IGGY" || error.code === this.expectedEnd);
      if (isExpected || error === instance.stopping.signal.reason) return;
      this.#world.complain("no program ends by itself", `${process.processName}: ${messageOf(error)}`);
    };
    process.soon(() =>
      this.#program(instance)
        .catch(ended)
        .finally(() => this.kill(instance)),
    );
  }

  stop({ process, stopping }: Instance): void {
    process.soon(() => stopping.abort());
  }

  kill({ process, slot }: Instance): void {
    if (!process.alive) return;
    const { director, dice } = this.#world;
    process.alive = false;
    this.#world.log(`${process.processName} has ended`);
    director.soon(() => this.start(slot), dice.between(50, dice.pick([500, 4_000])));
  }
}
