// Only the synchronous call is timed, since that is what a commit waits for. The two take turns in small rounds.
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "@kova-feed/listener";
import { createPublisher } from "@kova-feed/publisher";
import { BSON } from "mongodb";
import { orderOf } from "../orders.ts";
import { job, nowMs } from "./meter.ts";

const ROUND = 500;
const WARM_UP_ROUNDS = 10;
const quiet = () => {};
const logger = { info: quiet, warn: quiet, error: console.error };
const { config, isLoading } = job;
let lsn = 0;
let scans = 0;
const feed = createPublisher({
  config,
  role: () => "primary",
  logger,
  collections: () => ["bench.orders"],
  // The collection has no end, so the load lasts as long as the measurement.
  scan({ after = 0, limit }) {
    scans++;
    return {
      documents: writes.slice(0, limit).map((write, index) => ({ ...write.after, _id: after + index + 1 })),
      lsn,
    };
  },
});
const writes = Array.from({ length: ROUND }, (_, index) => {
  const before = orderOf(index, 1_000);
  return { op: "update" as const, ns: "bench.orders", id: before._id, before, after: { ...before, status: "paid" } };
});
// Already in the record's form, so that JSON.stringify calls no toJSON.
const records = writes.map((write, lsn) =>
  JSON.parse(BSON.EJSON.stringify({ ...write, id: write.id.toHexString(), lsn })),
);

if (isLoading) {
  // A first load marks every write. It goes on without its group, which would share this thread.
  const options = {
    config,
    logger,
    group: "g",
    when: { ns: "bench.orders" },
    from: "snapshot",
    onChange: quiet,
  } as const;
  const listener = await listen(options);
  while (scans === 0) await sleep(10);
  await listener.stop();
}

const totals = { hookMs: 0, stringifyMs: 0, events: 0, characters: 0 };
for (let round = -WARM_UP_ROUNDS; totals.events < job.events; round++) {
  const startMs = nowMs();
  for (const write of writes) feed.committed({ lsn: ++lsn, writes: [write] });
  const middleMs = nowMs();
  for (const record of records) totals.characters += JSON.stringify(record).length;
  if (round >= 0) {
    totals.stringifyMs += nowMs() - middleMs;
    totals.hookMs += middleMs - startMs;
    totals.events += ROUND;
  }
  if (!(await feed.flush()) || feed.status().published !== (config.enabled ? lsn : 0))
    throw new Error("The hook did not deliver every write.");
  // So that a chunk is published between any two rounds.
  for (const seen = scans; isLoading && scans === seen; ) await sleep(1);
}
await feed.close();
console.log(JSON.stringify(totals));
