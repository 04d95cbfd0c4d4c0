import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startGateway } from "@kova-feed/gateway";
import { listen } from "@kova-feed/listener";
import { freePort, pick, scratchDirectory } from "@kova-feed/testkit";
import { type Order, setStage } from "./stage.ts";

const { mongo, config, orders } = await setStage();
const gateway = await startGateway({ config: { ...config, http: { address: `127.0.0.1:${await freePort()}` } } });
await listen<Order>({
  config,
  group: "shipping",
  when: { changed: { status: { to: "shipped" } } },
  attempts: 2,
  logger: { info: () => {}, warn: () => {}, error: () => {} },
  onChange: ({ after }) => {
    if (after?.sku === "piano") throw new Error("No carrier takes a piano.");
  },
});

const file = join(scratchDirectory().path, "kova.toml");
const toml = `[feed]
enabled = true
address = "${config.address}"
username = "${config.username}"
password = "${config.password}"

[feed.relay]
uri = "${mongo.uri}"
images = "enable"
`;
writeFileSync(file, toml);

console.log(`
The servers stay up until Ctrl-C, and take their data with them. Sample orders are written to shop.orders.

  Page      ${gateway.url}
  Events    curl -N ${gateway.url}/v1/events
  MongoDB   ${mongo.uri}
  Command   node apps/cli/bin/kova-feed.js tail --config ${file}
`);

for (let number = 1001; ; number++) {
  const _id = `order-${number}`;
  const sku = number % 8 === 2 ? "piano" : pick(Math.random, ["kettle", "toaster", "teapot"]);
  await orders.insertOne({ _id, sku, qty: 1, status: "new" });
  for (const $set of [{ qty: 2 }, { status: "paid" }, { status: "shipped" }]) {
    await sleep(1_500);
    await orders.updateOne({ _id }, { $set });
  }
  await orders.deleteOne({ _id: `order-${number - 2}` });
}
