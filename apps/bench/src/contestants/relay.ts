import { setTimeout as sleep } from "node:timers/promises";
import { startRelay } from "@kova-feed/mongo";
import { finish, job, measureUntilStopped, startMeter } from "./meter.ts";

const relay = startRelay({ config: job.config });
const reaches = async (holds: () => boolean) => {
  while (!holds()) await (relay.status().state === "failed" ? relay.done : sleep(5));
};

if (job.events === 0) {
  await reaches(() => relay.status().state === "publishing");
  measureUntilStopped(() => relay.status().published);
} else {
  // As for the others, the clock starts once it has logged in.
  await reaches(() => relay.status().state !== "starting");
  const read = startMeter();
  await reaches(() => relay.status().published >= job.events);
  finish(read(relay.status().published));
}
