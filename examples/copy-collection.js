// Keeps a copy of shop.orders in another MongoDB, starting from what it already holds.
//   COPY_URI=mongodb://127.0.0.1:27017/archive?replicaSet=rs0 node copy-collection.js
//
// Numbers keep their types if the relay has numbers = "exact". Two things are not copied as they are: a subdocument that is
// spelt exactly like a type, such as { $date: "2026-01-31T09:00:00Z" }, becomes that type, and fields whose names are
// whole numbers move to the front.
import { bsonDecoder, listen, readConfig } from "kova-feed/listener";
import { inMongo } from "kova-feed/mongo";
import { BSON, MongoClient } from "mongodb";

const SOURCE = "shop.orders";
const client = new MongoClient(process.env.COPY_URI ?? "");
const copy = client.db().collection("orders");
const decode = bsonDecoder(BSON, { keepNumberTypes: true });

const listener = await listen({
  config: readConfig(),
  group: "orders-copy",
  when: { ns: SOURCE },
  from: "snapshot",
  snapshots: true,
  wholeTransactions: true,
  exactlyOnce: inMongo(client.db()),
  batchSize: 500,
  async onBatch(changes, { tx: session }) {
    const latest = new Map();
    for (const { op, before, after } of changes) {
      const image = op === "delete" ? before : after;
      if (!image) throw new Error(`${SOURCE} keeps no images.`);
      // Decoded here and not by the option decode, which would make a dead letter of a date that JavaScript cannot hold.
      latest.set(JSON.stringify(image._id), { op, document: decode(image) });
    }
    // All leave before any comes back, so that two documents can swap a unique value.
    const last = [...latest.values()];
    const deletes = last.map(({ document }) => ({ deleteOne: { filter: { _id: { $eq: document._id } } } }));
    const inserts = last.flatMap(({ op, document }) => (op === "delete" ? [] : { insertOne: { document } }));
    await copy.bulkWrite([...deletes, ...inserts], { session });
  },
  async onNotice({ kind, ns = SOURCE, to }, { tx: session }) {
    const concernsSource = ns === SOURCE || to === SOURCE || SOURCE.startsWith(`${ns}.`);
    if (kind !== "gap" && !(concernsSource && ["drop", "rename"].includes(kind))) return;
    // None of these says which documents are gone, so the copy starts anew.
    console.error(`The copy is emptied after a ${kind}. Run: kova-feed backfill ${SOURCE} --restart`);
    await copy.deleteMany({}, { session });
  },
});
console.log("listening");
process.once("SIGTERM", () => listener.stop());
await listener.done.finally(() => client.close());
