import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "@kova-feed/listener";
import { finish, job, measureUntilStopped, nowMs, startMeter } from "./meter.ts";

const { config, events: expected, group = `g${process.pid}`, waitMs, leaseMs } = job;
const latenciesMs: number[] = [];
let events = 0;
let read = startMeter();

const listener = await listen({
  config,
  group,
  leaseMs,
  from: expected > 0 ? "start" : "now",
  onChange({ after }) {
    if (typeof after?.writtenMs === "number") latenciesMs.push(nowMs() - after.writtenMs);
    if (++events === expected) finish(read(events));
    if (expected === 0 && after?.last) console.error("seen the last");
    return waitMs && sleep(waitMs);
  },
});
read = startMeter();
if (expected === 0) measureUntilStopped(() => events, { latenciesMs });
await listener.done;
