/**
 * Virtual time. One event runs at a time, under the clock of the process that it belongs to, and every promise that it
 * settles is run to its end before the next. So no real timer, and no speed of the machine, has a say in the order.
 */
import type { Clock, Host, Timer } from "@kova-feed/runtime";
import { useHost } from "@kova-feed/runtime";
import TinyQueue from "tinyqueue";
import type { Dice } from "./dice.ts";

const EPOCH_MS = Date.UTC(2030, 0, 1);
/** Node runs all microtasks between two immediates. Many are queued at once to spare a turn of its loop for each. */
const EVENTS_PER_TURN = 256;

class ScheduledEvent implements Timer {
  readonly atMs: number;
  readonly order: number;
  readonly process: SimulatedProcess;
  callback: (() => void) | undefined;

  constructor(atMs: number, order: number, process: SimulatedProcess, callback: () => void) {
    this.atMs = atMs;
    this.order = order;
    this.process = process;
    this.callback = callback;
  }

  cancel(): void {
    this.callback = undefined;
  }
}

export class Scheduler {
  nowMs = 0;
  /** Differs between two runs unless every event ran at the same time. */
  fingerprint = 0;
  readonly dice: Dice;
  readonly #events = new TinyQueue<ScheduledEvent>([], (a, b) => a.atMs - b.atMs || a.order - b.order);
  #scheduled = 0;

  constructor(dice: Dice) {
    this.dice = dice;
  }

  schedule(process: SimulatedProcess, afterMs: number, callback: () => void): ScheduledEvent {
    const event = new ScheduledEvent(this.nowMs + afterMs, this.#scheduled++, process, callback);
    this.#events.push(event);
    return event;
  }

  /** Runs events until `script` has settled. Only one scheduler can run at a time, since there is one current host. */
  run<T>(script: Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      let running = true;
      const end = () => {
        running = false;
      };
      script.finally(end).then(resolve, reject);
      const step = () => {
        try {
          if (running) this.#step();
        } catch (error) {
          end();
          reject(error);
        }
      };
      const turn = () => {
        for (let count = 0; count < EVENTS_PER_TURN; count++) setImmediate(step);
        setImmediate(() => running && turn());
      };
      turn();
    }).finally(() => useHost());
  }

  #step(): void {
    for (let event = this.#events.pop(); event; event = this.#events.pop()) {
      const { process, callback } = event;
      if (!callback || !process.alive) continue;
      this.nowMs = event.atMs;
      if (process.parked) {
        process.parked.push(() => event.callback?.());
        continue;
      }
      this.fingerprint = (Math.imul(this.fingerprint, 31) + event.atMs * 1_000 + event.order) >>> 0;
      useHost(process);
      callback();
      return;
    }
    throw new Error("Nothing is left to happen, and the run has not ended.");
  }
}

/** A process with a clock of its own. Once killed, none of its timers fires and no reply reaches it. */
export class SimulatedProcess implements Host, Clock {
  alive = true;
  /** Set while it is frozen: what has become due meanwhile. */
  parked: (() => void)[] | undefined;
  readonly processName: string;
  readonly clock = this;
  readonly random: Dice;
  readonly #scheduler: Scheduler;
  readonly #startMs: number;
  readonly #skewMs: number;

  constructor(scheduler: Scheduler, name: string, maxSkewMs = 0) {
    this.processName = name;
    this.random = scheduler.dice;
    this.#scheduler = scheduler;
    this.#startMs = scheduler.nowMs;
    this.#skewMs = scheduler.dice.between(-maxSkewMs, maxSkewMs);
  }

  now(): number {
    return this.#scheduler.nowMs - this.#startMs;
  }

  wallTime(): number {
    return Math.floor(EPOCH_MS + this.#scheduler.nowMs + this.#skewMs);
  }

  /** As in Node, a timer takes at least 1 ms. */
  after(ms: number, callback: () => void): Timer {
    return this.#scheduler.schedule(this, Math.max(1, ms), callback);
  }

  nextTurn(): Promise<void> {
    return new Promise((resolve) => this.soon(resolve));
  }

  /** Runs the callback as this process. */
  soon(callback: () => void, afterMs = 0): void {
    this.#scheduler.schedule(this, afterMs, callback);
  }

  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.soon(resolve, ms));
  }

  freeze(): void {
    this.parked ??= [];
  }

  /** What was due runs in any order, as a real process may see replies before its timers. */
  thaw(): void {
    for (const callback of this.parked ?? []) this.soon(callback, this.random.between(0, 0.5));
    this.parked = undefined;
  }
}
