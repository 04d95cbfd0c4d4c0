// Keeps a copy of shop.orders in step. Once it runs, `kova-feed backfill shop.orders` adds what was there before.
//   COPY_URI=mongodb://127.0.0.1:27017/archive node copy-collection.js
import { listen, readConfig } from "kova-feed/listener";
import { BSON, MongoClient } from "mongodb";

const SOURCE = "shop.orders";
const client = new MongoClient(process.env.COPY_URI ?? "", { w: "majority" });
const copy = client.db().collection("orders");

const listener = await listen({
  config: readConfig(),
  group: "orders-copy",
  when: { ns: SOURCE },
  snapshots: true,
  batchSize: 500,
  // Not relaxed, which would round a large int64.
  decode: (image) => BSON.EJSON.deserialize(image, { relaxed: false }),
  async onBatch(changes) {
    // In order, and harmless when repeated.
    const writes = changes.map(({ op, before, after }) => {
      const image = op === "delete" ? before : after;
      if (!image) throw new Error(`${SOURCE} keeps no images.`);
      const filter = { _id: image._id };
      return op === "delete" ? { deleteOne: { filter } } : { replaceOne: { filter, replacement: image, upsert: true } };
    });
    await copy.bulkWrite(writes, { ordered: true });
  },
  async onNotice({ kind, ns = SOURCE, to }) {
    const concernsSource = ns === SOURCE || to === SOURCE || SOURCE.startsWith(`${ns}.`);
    if (!concernsSource || !["drop", "rename", "gap"].includes(kind)) return;
    // None of these says which documents are gone, so the copy starts anew. With several partitions a notice comes
    // once for each, so wait for the last of them before the backfill.
    await copy.deleteMany({});
    console.error(`The copy was emptied after a ${kind}. Run: kova-feed backfill ${SOURCE}`);
  },
});
console.log("listening");
process.once("SIGTERM", () => listener.stop());
await listener.done.finally(() => client.close());
