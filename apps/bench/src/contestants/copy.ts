// A copy, timed from its first row until its load is over, or until it has handled a backlog.

import { setTimeout as sleep } from "node:timers/promises";
import { startCopy } from "@kova-feed/postgres";
import { finish, job, startMeter } from "./meter.ts";

const copy = await startCopy({ config: job.config });
const reaches = async (holds: () => unknown) => {
  while (!holds()) await (copy.status().state === "failed" ? copy.done : sleep(5));
};

// The relay looks for requests every 2 s, which is no part of the rate. One large transaction shows nothing until its end.
const hasBegun = () => copy.status().handled > 0 || copy.status().progress?.total;
await reaches(() => job.events === 0 || job.wholeTransactions || hasBegun());
const read = startMeter();
await reaches(() => copy.status().handled >= job.events && copy.status().warnings && !copy.status().progress);
const measurement = read(copy.status().handled);
await copy.stop();
finish(measurement);
