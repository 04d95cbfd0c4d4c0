// Groups with one member each and nothing to handle. Each has a client of its own, as in a process of its own.

import { listen } from "@kova-feed/listener";
import { job, measureUntilStopped } from "./meter.ts";

const { config, groups = 1 } = job;
const listeners = [];
// In turn: creating hundreds of topics at the same moment is a load of its own.
for (let index = 0; index < groups; index++)
  listeners.push(await listen({ config, group: `idle-${index}`, onChange() {} }));
measureUntilStopped(() => 0);
await Promise.all(listeners.map(({ done }) => done));
