/**
 * The clock and the randomness of the running process. Nearly every class needs them, so they are handed in once, here,
 * and not to each constructor. The simulator hands in those of a simulated process before it lets that process run.
 */
import { randomBytes } from "node:crypto";
import { hostname } from "node:os";

export interface Timer {
  cancel(): void;
}

export interface Clock {
  /** In ms from any start. It never goes back. */
  now(): number;
  /** In ms since 1970. */
  wallTime(): number;
  /** A `background` timer does not keep the process from ending. */
  after(ms: number, callback: () => void, background?: boolean): Timer;
  /** Resolves once the timers and replies that are due have run. */
  nextTurn(): Promise<void>;
}

export interface Randomness {
  /** From 0 up to 1. */
  fraction(): number;
  bytes(count: number): Buffer;
}

export interface Host {
  clock: Clock;
  random: Randomness;
  processName: string;
}

const REAL: Host = {
  clock: {
    now: () => performance.now(),
    wallTime: () => Date.now(),
    after(ms, callback, background) {
      const timeout = setTimeout(callback, ms);
      if (background) timeout.unref();
      return { cancel: () => clearTimeout(timeout) };
    },
    nextTurn: () => new Promise((resolve) => setImmediate(resolve)),
  },
  random: { fraction: () => Math.random(), bytes: randomBytes },
  processName: `${hostname()}:${process.pid}`,
};

export let clock = REAL.clock;
export let random = REAL.random;
export let processName = REAL.processName;

/** Without a host, goes back to the real one. */
export function useHost(host = REAL): void {
  ({ clock, random, processName } = host);
}

export function randomText(bytes: number): string {
  return random.bytes(bytes).toString("base64url");
}
