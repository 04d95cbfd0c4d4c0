// Groups with one member each and nothing to handle. Each has a client of its own, as in a process of its own.

import { listen } from "@kova-feed/listener";
import { clock, processName, random, useHost } from "@kova-feed/runtime";
import { job, measureUntilStopped } from "./meter.ts";

const { config, groups = 1, leaseMs, slowdown = 1 } = job;
const real = clock;
const slow: typeof clock = {
  ...real,
  now: () => real.now() / slowdown,
  after: (ms, callback, background) => real.after(ms * slowdown, callback, background),
};
useHost({ clock: slow, random, processName });

const listeners = [];
// In turn: creating hundreds of topics at the same moment is a load of its own.
for (let index = 0; index < groups; index++)
  listeners.push(await listen({ config, group: `idle-${index}`, leaseMs, onChange() {} }));
measureUntilStopped(() => 0);
await Promise.all(listeners.map(({ done }) => done));
