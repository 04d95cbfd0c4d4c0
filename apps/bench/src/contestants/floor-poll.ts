// The other half of the floor: it polls Iggy every millisecond, and parses.

import { setTimeout as sleep } from "node:timers/promises";
import { settingsOf } from "@kova-feed/config";
import { openStore } from "@kova-feed/iggy";
import { stderrLogger } from "@kova-feed/runtime";
import { BSON } from "mongodb";
import { job, measureUntilStopped, nowMs } from "./meter.ts";

const store = await openStore(settingsOf(job.config), stderrLogger);
await store.ensure();
const latenciesMs: number[] = [];
measureUntilStopped(() => latenciesMs.length, { latenciesMs });
for (let offset = 0; ; ) {
  const messages = await store.records.poll(0, { offset }, 500);
  for (const { payload } of messages) {
    const written = BSON.deserialize(payload).fullDocument;
    if (written?.writtenMs) latenciesMs.push(nowMs() - written.writtenMs);
    if (written?.last) console.error("seen the last");
  }
  offset += messages.length;
  if (messages.length === 0) await sleep(1);
}
