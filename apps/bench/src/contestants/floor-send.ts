// Half of the floor: it sends MongoDB's raw events to Iggy as soon as the last send is confirmed, and does nothing else.

import { settingsOf } from "@kova-feed/config";
import { openStore } from "@kova-feed/iggy";
import { stderrLogger } from "@kova-feed/runtime";
import { type Document, MongoClient } from "mongodb";
import { job, measureUntilStopped } from "./meter.ts";

const store = await openStore(settingsOf(job.config), stderrLogger);
await store.ensure();
const client = await MongoClient.connect(job.config.relay?.uri ?? "");
const raw = { session: client.startSession(), fieldsAsRaw: { firstBatch: true, nextBatch: true }, promoteLongs: false };
const run = async (command: Document) => (await client.db("admin").command(command, raw)).cursor;
const images = { fullDocument: "whenAvailable", fullDocumentBeforeChange: "whenAvailable" };
const { id } = await run({
  aggregate: 1,
  pipeline: [{ $changeStream: { allChangesForCluster: true, ...images } }],
  cursor: {},
});

const waiting: { payload: Buffer }[] = [];
let [events, isSending] = [0, false];
async function send(): Promise<void> {
  isSending = true;
  while (waiting.length > 0) await store.records.send(0, waiting.splice(0, 500));
  isSending = false;
}
measureUntilStopped(() => events);
for (;;) {
  const { nextBatch } = await run({ getMore: id, collection: "$cmd.aggregate", maxTimeMS: 1_000 });
  for (const payload of nextBatch) waiting.push({ payload });
  events += nextBatch.length;
  if (!isSending) void send();
}
