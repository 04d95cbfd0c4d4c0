// Groups with one member each and nothing to handle. Each has a client of its own, as in a process of its own.

import { listen } from "@kova-feed/listener";
import { job, measureUntilStopped } from "./meter.ts";

const { config, groups = 1 } = job;
const join = (index: number) => listen({ config, group: `idle-${index}`, onChange() {} });
const listeners = await Promise.all([...Array(groups).keys()].map(join));
measureUntilStopped(() => 0);
await Promise.all(listeners.map(({ done }) => done));
