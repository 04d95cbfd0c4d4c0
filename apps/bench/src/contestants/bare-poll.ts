// The least that any reader of the topic does: poll, and parse each payload.

import { settingsOf } from "@kova-feed/config";
import { openStore } from "@kova-feed/iggy";
import { stderrLogger } from "@kova-feed/runtime";
import { finish, job, startMeter } from "./meter.ts";

const store = await openStore(settingsOf(job.config), stderrLogger);
await store.ensure();
const log = store.records.log(0);

const read = startMeter();
let events = 0;
while (events < job.events) {
  for (const { payload } of await log.poll({ offset: events }, 1_000)) if (JSON.parse(payload.toString()).op) events++;
}
finish(read(events));
