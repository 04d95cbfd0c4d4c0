// What one change stream can give at most: raw batches with both images, read ahead and thrown away.
import { type Document, MongoClient, Timestamp } from "mongodb";
import { finish, job, startMeter } from "./meter.ts";

const client = await MongoClient.connect(job.config.relay?.uri ?? "");
const raw = { session: client.startSession(), fieldsAsRaw: { firstBatch: true, nextBatch: true }, promoteLongs: false };
// As narrow as the relay's `include`.
const [db, coll] = job.config.relay?.include?.[0]?.split(".") ?? [];
const collection = coll === "*" ? undefined : coll;
const run = async (command: Document) => (await client.db(db ?? "admin").command(command, raw)).cursor;
const $changeStream = {
  ...(!db && { allChangesForCluster: true }),
  startAtOperationTime: new Timestamp(BigInt(job.start ?? 0)),
  fullDocument: "whenAvailable",
  fullDocumentBeforeChange: "whenAvailable",
};

const read = startMeter();
const { id, firstBatch } = await run({
  aggregate: collection ?? 1,
  pipeline: [{ $changeStream }],
  cursor: { batchSize: 1_000 },
});
let events = firstBatch.length;
// With nothing to do between batches, asking again at once is the whole of reading ahead.
while (events < job.events)
  events += (await run({ getMore: id, collection: collection ?? "$cmd.aggregate", batchSize: 1_000 })).nextBatch.length;
finish(read(events));
