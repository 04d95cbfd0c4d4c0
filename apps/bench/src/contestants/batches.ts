import { listen } from "@kova-feed/listener";
import { finish, job, startMeter } from "./meter.ts";

const { config, events: expected, wholeTransactions = false } = job;
let events = 0;
let read = startMeter();

const listener = await listen({
  ...{ config, wholeTransactions },
  group: `g${process.pid}`,
  from: "start",
  onBatch({ length }) {
    events += length;
    if (events >= expected) finish(read(events));
  },
});
read = startMeter();
await listener.done;
