// What a team would write by hand: the driver's watch() and EJSON.stringify, sending one batch while it reads the next.

import { settingsOf } from "@kova-feed/config";
import { openStore } from "@kova-feed/iggy";
import { type Outgoing, wireBytes } from "@kova-feed/log";
import { stderrLogger } from "@kova-feed/runtime";
import { BSON, type ChangeStreamUpdateDocument, MongoClient, Timestamp } from "mongodb";
import { finish, job, startMeter } from "./meter.ts";

const REQUEST_BYTES = 1_900_000;
const store = await openStore(settingsOf(job.config), stderrLogger);
await store.ensure();
const client = await MongoClient.connect(job.config.relay?.uri ?? "");

const read = startMeter();
const stream = client.watch<object, ChangeStreamUpdateDocument>([{ $unset: "updateDescription" }], {
  startAtOperationTime: new Timestamp(BigInt(job.start ?? 0)),
  fullDocument: "whenAvailable",
  fullDocumentBeforeChange: "whenAvailable",
  batchSize: 1_000,
});
let [events, sizeBytes, sending] = [0, 0, Promise.resolve()];
const batch: Outgoing[] = [];
async function send(): Promise<void> {
  await sending;
  sending = store.records.send(0, batch.splice(0));
  sizeBytes = 0;
}
for await (const {
  operationType: op,
  ns,
  documentKey,
  fullDocumentBeforeChange,
  fullDocument,
  clusterTime,
} of stream) {
  const images = { before: fullDocumentBeforeChange ?? {}, after: fullDocument ?? {} };
  const lsn = (clusterTime?.t ?? 0) * 2 ** 21 + (clusterTime?.i ?? 0);
  const message = {
    payload: Buffer.from(
      BSON.EJSON.stringify({ op, ns: `${ns.db}.${ns.coll}`, id: String(documentKey._id), ...images, lsn }),
    ),
  };
  if (sizeBytes + wireBytes(message) > REQUEST_BYTES) await send();
  sizeBytes += wireBytes(message);
  batch.push(message);
  if (++events === job.events) break;
}
await send();
await sending;
finish(read(events));
