import { subscribe } from "node:diagnostics_channel";
import type { FeedSection } from "@kova-feed/protocol";

export interface Job {
  config: FeedSection;
  /** The cluster time at which the backlog starts. */
  start?: string;
  events: number;
  /** For a group's member: how long its handler waits. */
  waitMs?: number;
  group?: string;
  /** For the hook: whether it serves a first load meanwhile. */
  isLoading?: boolean;
  leaseMs?: number;
  /** How many idle ones. */
  groups?: number;
  /** Their clock runs so many times slower than the real one. */
  slowdown?: number;
  wholeTransactions?: boolean;
  exactlyOnce?: boolean;
  postgresUrl?: string;
  /** For bare upserts: how many different orders there are, and of what size. */
  documents?: number;
  sizeBytes?: number;
  sendsAs?: "objects" | "text" | "COPY";
}

export interface Measurement {
  events: number;
  seconds: number;
  cpuSeconds: number;
  /** The most that the process ever held. */
  residentMb: number;
  /** To Iggy. */
  requests?: number;
  /** From write to handler, for the documents that carry the time of their write. */
  latenciesMs?: number[];
}

export const job: Job = JSON.parse(process.argv[2] ?? "{}");

export const nowMs = (): number => Number(process.hrtime.bigint()) / 1e6;

let requests = 0;
subscribe("undici:request:create", () => requests++);

/** Starts the clock, and gives the call that reads it. */
export function startMeter(): (events: number) => Measurement {
  const [startMs, startCpu, startRequests] = [nowMs(), process.cpuUsage(), requests];
  return (events) => {
    const { user, system } = process.cpuUsage(startCpu);
    const residentMb = process.resourceUsage().maxRSS / 1024;
    return {
      events,
      seconds: (nowMs() - startMs) / 1000,
      cpuSeconds: (user + system) / 1e6,
      residentMb,
      requests: requests - startRequests,
    };
  };
}

export function finish(measurement: Measurement): void {
  process.stdout.write(`${JSON.stringify(measurement)}\n`, () => process.exit());
}

/** With no events to count, a contestant is measured from SIGUSR2 to SIGTERM. */
export function measureUntilStopped(count: () => number, more: Partial<Measurement> = {}): void {
  let read = startMeter();
  process.on("SIGUSR2", () => {
    read = startMeter();
  });
  process.on("SIGTERM", () => finish({ ...read(count()), ...more }));
  setInterval(() => {}, 60_000);
  console.error("ready");
}
