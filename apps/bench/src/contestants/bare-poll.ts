// The least that any reader of the topic does: poll, and parse each payload.
import { Store } from "@kova-feed/iggy";
import { settingsOf, stderrLogger } from "@kova-feed/protocol/internal";
import { finish, job, startMeter } from "./meter.ts";

const store = await Store.open(settingsOf(job.config), stderrLogger);
await store.ensure();
const log = store.records.log(0);

const read = startMeter();
let events = 0;
while (events < job.events) {
  for (const { payload } of await log.poll({ offset: events }, 1_000)) if (JSON.parse(payload.toString()).op) events++;
}
finish(read(events));
