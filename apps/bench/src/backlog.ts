import type { Collection, Document, MongoClient } from "mongodb";
import { orderOf } from "./orders.ts";

export interface Workload {
  name: string;
  documents: number;
  sizeBytes: number;
  /** Each write is in a transaction with three others. */
  transactions?: boolean;
  /** The relay's. Default: everything. */
  include?: string[];
}

export function createOrders(client: MongoClient): Promise<Collection> {
  return client.db("bench").createCollection("orders", { changeStreamPreAndPostImages: { enabled: true } });
}

export async function insertOrders(
  orders: Collection,
  { documents, sizeBytes }: Omit<Workload, "name">,
): Promise<void> {
  const step = Math.ceil(4_000_000 / sizeBytes);
  for (let from = 0; from < documents; from += step) {
    await orders.insertMany(
      Array.from({ length: Math.min(step, documents - from) }, (_, index) => orderOf(from + index, sizeBytes)),
    );
  }
}

/** Inserts, updates and deletes each document: three events for each. Resolves to the cluster time before them. */
export async function writeBacklog(
  client: MongoClient,
  orders: Collection,
  workload: Omit<Workload, "name">,
): Promise<string> {
  const { operationTime } = await client.db("admin").command({ ping: 1 });
  const paid = { $set: { status: "paid" } };
  if (workload.transactions) {
    await using session = client.startSession();
    const atomically = (work: () => Promise<unknown>) => session.withTransaction(work, { writeConcern: { w: 1 } });
    for (let from = 0; from < workload.documents; from += 4) {
      const four = [0, 1, 2, 3].map((index) => orderOf(from + index, workload.sizeBytes));
      const filter: Document = { _id: { $in: four.map(({ _id }) => _id) } };
      await atomically(() => orders.insertMany(four, { session }));
      await atomically(() => orders.updateMany(filter, paid, { session }));
      await atomically(() => orders.deleteMany(filter, { session }));
    }
  } else {
    await insertOrders(orders, workload);
    await orders.updateMany({}, paid);
    await orders.deleteMany({});
  }
  // So that the first contestant does not pay for the checkpoint of these writes.
  await client.db("admin").command({ fsync: 1 });
  return String(operationTime.toBigInt() + 1n);
}
