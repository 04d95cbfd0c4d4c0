// Numbered writes and transactions, each logged with its outcome, in the form that the fault checker's rules read.

import { crc32 } from "node:zlib";
import { lsnAt } from "@kova-feed/change-stream";
import type { Operation } from "@kova-feed/testkit";
import type { Scheduler, SimulatedProcess } from "./machine/scheduler.ts";
import { MAX_REQUEST_BYTES } from "./servers/iggy.ts";
import type { Entry, Step } from "./servers/oplog.ts";
import { NS, type Oplog } from "./servers/oplog.ts";

const LIVE_DOCUMENTS = 8;

export interface SimulatedOperation extends Operation {
  lsn: number;
  /** The last of its oplog entries. */
  entry: Entry | undefined;
}

export interface Command {
  steps: Step[];
  inTransaction: boolean;
}

/** The documented partition of a document. */
export function partitionFor(id: string, partitions: number): number {
  return crc32(`"ns":"${NS}","id":"${id}"`) % partitions;
}

export class Workload {
  readonly operations: SimulatedOperation[] = [];
  paused = false;
  protected readonly scheduler: Scheduler;
  protected readonly oplog: Oplog;
  protected readonly padding = "x".repeat(MAX_REQUEST_BYTES);
  protected number = 0;
  #live: string[] = [];
  #urgent: Command[] = [];

  constructor(scheduler: Scheduler, oplog: Oplog) {
    this.scheduler = scheduler;
    this.oplog = oplog;
  }

  /** Has the process write at about this pace. `perform` may refuse, as a server that is not primary does. */
  runIn(process: SimulatedProcess, perSecond: number, perform: (command: Command) => void, isAsked = () => true): void {
    let dueAtMs = 0;
    const tick = () => {
      if (!isAsked()) return void process.after(20, tick);
      for (const command of this.#urgent.splice(0)) perform(command);
      if (!this.paused && process.now() >= dueAtMs) {
        perform(this.nextCommand());
        dueAtMs = process.now() + process.random.between(0, 2_000 / perSecond);
      }
      process.after(this.paused ? 100 : Math.min(100, dueAtMs - process.now()), tick);
    };
    process.soon(tick);
  }

  /** Has the command performed at once, also while the workload is paused. */
  urge(command: Command): void {
    this.#urgent = [command];
  }

  /** Later writes go to new documents, so that a loss voids only those that were written around it. */
  turnOver(): void {
    this.#live = [];
  }

  /** Has one new document inserted for each partition, and gives their tokens. */
  mark(partitions: number): string[] {
    const [n, steps]: [number, Step[]] = [++this.number, []];
    for (let index = 0; steps.length < partitions; index++) {
      const id = `m${n}-${index}`;
      if (partitionFor(id, partitions) === steps.length) steps.push({ id, after: { _id: id, n } });
    }
    this.urge({ steps, inTransaction: false });
    return steps.map(({ id }) => `${id}#${n}`);
  }

  nextCommand(): Command {
    const { dice } = this.scheduler;
    const n = ++this.number;
    const write = (id: string, n: number): Step => ({
      id,
      after: { _id: id, n, ...(dice.chance(0.01) && { padding: this.padding }) },
    });
    this.#live = this.#live.filter((id) => this.oplog.documents.has(id));
    if (this.#live.length < LIVE_DOCUMENTS && (this.#live.length === 0 || dice.chance(0.5))) {
      const ids = Array.from({ length: dice.whole(1, 4) }, (_, index) => `d${n}-${index}`);
      this.#live.push(...ids);
      return { steps: ids.map((id) => write(id, n)), inTransaction: false };
    }
    const [roll, id] = [dice.fraction(), dice.pick(this.#live)];
    if (roll < 0.15) return { steps: [{ id }], inTransaction: false };
    if (roll < 0.6) return { steps: [write(id, n)], inTransaction: false };
    const ids = [...new Set([id, dice.pick(this.#live), dice.pick(this.#live)])];
    // A step that must never show, and a document that must never exist.
    const passing = `passing-${n}`;
    const steps = [
      ...ids.map((id) => write(id, -n)),
      write(passing, n),
      ...ids.map((id) => write(id, n)),
      { id: passing },
    ];
    return { steps, inTransaction: true };
  }

  /** Writes the command to the oplog. */
  commit(command: Command, wallMs: number): { entries: Entry[]; lsn: number } {
    const entries = this.oplog.write(command.steps, command.inTransaction, wallMs);
    const lsn = lsnAt(this.oplog.now);
    this.operations.push({ ...this.#operationOf(command, "done"), lsn, entry: entries.at(-1) });
    return { entries, lsn };
  }

  abort(command: Command): void {
    const operation = this.#operationOf(command, "failed");
    // Its delete has the token that a later one of that document would have.
    const tokens = operation.tokens.filter((token) => !token.endsWith("#gone"));
    this.operations.push({ ...operation, tokens, lsn: 0, entry: undefined });
  }

  /** Undoes what has not reached a majority. */
  rollBack(): void {
    const undone = new Set(this.oplog.entries.slice(this.oplog.committed));
    for (const operation of this.operations)
      if (operation.entry && undone.has(operation.entry)) operation.outcome = "failed";
    this.oplog.cutAt(this.oplog.committed);
    this.turnOver();
  }

  #operationOf({ steps, inTransaction }: Command, outcome: Operation["outcome"]): Operation {
    const { nowMs } = this.scheduler;
    const lasting = new Map(steps.filter(({ id }) => !id.startsWith("passing")).map((step) => [step.id, step]));
    const tokens = [...lasting.values()].map(({ id, after }) => `${id}#${after?.n ?? "gone"}`);
    return { tokens, outcome, atomic: inTransaction, beganMs: nowMs, endedMs: nowMs };
  }
}
