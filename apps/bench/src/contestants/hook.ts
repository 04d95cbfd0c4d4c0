// Only the synchronous call is timed, since that is what a commit waits for. The two take turns in small rounds.
import { createPublisher } from "@kova-feed/publisher";
import { BSON } from "mongodb";
import { orderOf } from "../orders.ts";
import { job, nowMs } from "./meter.ts";

const ROUND = 500;
const WARM_UP_ROUNDS = 10;
const quiet = () => {};
const feed = createPublisher({
  config: job.config,
  role: () => "primary",
  logger: { info: quiet, warn: quiet, error: console.error },
});
const writes = Array.from({ length: ROUND }, (_, index) => {
  const before = orderOf(index, 1_000);
  return { op: "update" as const, ns: "bench.orders", id: before._id, before, after: { ...before, status: "paid" } };
});
// Already in the record's form, so that JSON.stringify calls no toJSON.
const records = writes.map((write, lsn) =>
  JSON.parse(BSON.EJSON.stringify({ ...write, id: write.id.toHexString(), lsn })),
);

const totals = { hookMs: 0, stringifyMs: 0, events: 0, characters: 0 };
for (let round = -WARM_UP_ROUNDS, lsn = 0; totals.events < job.events; round++) {
  const startMs = nowMs();
  for (const write of writes) feed.committed({ lsn: ++lsn, writes: [write] });
  const middleMs = nowMs();
  for (const record of records) totals.characters += JSON.stringify(record).length;
  if (round >= 0) {
    totals.stringifyMs += nowMs() - middleMs;
    totals.hookMs += middleMs - startMs;
    totals.events += ROUND;
  }
  if (!(await feed.flush()) || feed.status().published !== lsn)
    throw new Error("The hook did not deliver every write.");
}
await feed.close();
console.log(JSON.stringify(totals));
