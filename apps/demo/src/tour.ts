import { listen } from "@kova-feed/listener";
import { startCopy, verifyCopy } from "@kova-feed/postgres";
import { until } from "@kova-feed/testkit";
import { type Order, setStage } from "./stage.ts";
import { startWarehouse } from "./warehouse.ts";

await using warehouse = await startWarehouse(process.argv.includes("--embedded"));
await using stage = await setStage();
const { mongo, config, orders } = stage;
const records: string[] = [];
const reactions: string[] = [];

await using _everything = await listen({
  config,
  group: "everything",
  onChange: (_, { json }) => records.push(json),
});
await using _restock = await listen<Order>({
  config,
  group: "restock",
  when: { ns: "shop.orders", changed: { qty: { from: 1, to: 2 } } },
  onChange: ({ key, after }) => reactions.push(`order ${key} now wants ${after?.qty} × ${after?.sku}: restocking`),
});

async function showNext(label: string, lines: string[]): Promise<void> {
  console.log(`   ${label}${await until(`the next ${label}`, () => lines.shift())}`);
}

console.log("\n1. An order is inserted.");
await orders.insertOne({ _id: "674a1c", sku: "kettle", qty: 1 });
await showNext("record:   ", records);

console.log("\n2. Its qty goes from 1 to 2, which a listener is waiting for.");
await orders.updateOne({ _id: "674a1c" }, { $set: { qty: 2 } });
await showNext("record:   ", records);
await showNext("listener: ", reactions);

console.log("\n3. A transaction sets qty to 99, and is aborted.");
await using session = mongo.client.startSession();
session.startTransaction();
await orders.updateOne({ _id: "674a1c" }, { $set: { qty: 99 } }, { session });
await session.abortTransaction();

console.log("\n4. The order is paid. That is the very next record, so the abort published nothing.");
await orders.updateOne({ _id: "674a1c" }, { $set: { status: "paid" } });
await showNext("record:   ", records);

console.log(`\n5. A copy in ${warehouse.description} loads what exists, and is verified against MongoDB.`);
const { url: to, pool } = warehouse;
const tables = { "shop.orders": { columns: { sku: "text", qty: "integer", status: "text" } } } as const;
const copying = { config: { ...config, copy: [{ name: "warehouse", to, tables }] }, pool };
await using _copy = await startCopy(copying);
const rowWith = async (status: string) =>
  (await pool.query("select id, sku, qty, status from orders where status = $1", [status])).rows[0];
await until("the order is loaded", () => rowWith("paid"));
console.log(`   verify:   the copy is ${(await verifyCopy(copying)).right ? "right" : "NOT right"}`);

console.log("\n6. The order is shipped, and the copy follows.");
await orders.updateOne({ _id: "674a1c" }, { $set: { status: "shipped" } });
await showNext("record:   ", records);
console.log(`   row:      ${JSON.stringify(await until("the copy has it", () => rowWith("shipped")))}`);
