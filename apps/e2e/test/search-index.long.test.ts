// The program of docs/guides/search-index.md, against a real Meilisearch.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { Child, configFile, freePort, meilisearchProgram, scratchDirectory } from "@kova-feed/testkit";
import { ROOT } from "@kova-feed/testkit/docs";
import { finished, IMAGES, owned, publishing, relayKit } from "@kova-feed/testkit/kit";
import { expect, onTestFinished, test } from "vitest";
import { install, packed } from "./installing.ts";

const kit = relayKit();
const { path: outside } = scratchDirectory();
const ORDERS = 6_000;

test("an order follows its customer's name, and a rebuild survives a crash", { timeout: 900_000 }, async ({ skip }) => {
  const program = await meilisearchProgram();
  skip(!program, "There is no Meilisearch or micromamba here.");
  const project = join(outside, "project");
  await install(project, await packed());
  cpSync(join(ROOT, "examples"), project, { recursive: true });
  const config = kit.config({ include: ["shop.*"] }, { address: kit.iggy.httpUrl });
  cpSync(configFile(config), join(project, "kova.toml"));
  const address = `127.0.0.1:${await freePort()}`;
  owned(new Child(["--http-addr", address, "--no-analytics", "--log-level", "ERROR"], { program, cwd: outside }));
  const ask = async (path, body) => {
    const request = body && {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    return (await fetch(`http://${address}${path}`, request)).json();
  };
  const count = async (filter) => (await ask("/indexes/orders/documents/fetch", { filter, limit: 0 })).total;
  const found = async (q) => (await ask("/indexes/orders/search", { q })).hits?.map(({ _id }) => _id).sort();
  const currentLoad = async () => (await ask("/indexes/loads/documents/current")).load;
  const startIndexer = () =>
    owned(new Child(["search-index.js"], { cwd: project, env: { MEILI_URL: `http://${address}` } }));
  await expect.poll(() => ask("/health")).toEqual({ status: "available" });

  const shop = kit.mongo.client.db("shop");
  onTestFinished(() => shop.dropDatabase());
  const customers = await shop.createCollection("customers", IMAGES);
  const orders = await shop.createCollection("orders", IMAGES);
  await customers.insertMany([
    { _id: 'a"da', name: "Lovelace" },
    { _id: "bob", name: "Noyce" },
  ]);
  await orders.insertMany(Array.from({ length: ORDERS }, (_, _id) => ({ _id, customerId: _id < 3 ? 'a"da' : "bob" })));
  await publishing(config);
  let indexer = startIndexer();
  await expect.poll(count).toBe(ORDERS);
  await customers.updateOne({ _id: 'a"da' }, { $set: { name: "Byron" } });
  await expect.poll(() => found("Byron")).toEqual([0, 1, 2]);

  // The seek passes over these two writes, so only the rebuild can mend the index.
  const firstLoad = await currentLoad();
  await indexer.stop();
  await orders.deleteOne({ _id: 1 });
  await customers.updateOne({ _id: 'a"da' }, { $set: { name: "King" } });
  await expect.poll(async () => (await kit.feed.records()).at(-1).after.name).toBe("King");
  expect(await finished(config, "groups", "seek", "search", "snapshot")).toMatchObject({ code: 0 });
  indexer = startIndexer();
  await expect.poll(() => count(`load != "${firstLoad}"`)).toBeGreaterThan(0);
  await indexer.kill();
  expect(await count(`load = "${firstLoad}"`)).toBeGreaterThan(1);
  startIndexer();
  await expect.poll(() => count(`load = "${firstLoad}"`)).toBe(0);
  expect(await count()).toBe(ORDERS - 1);
  expect(await found("King")).toEqual([0, 2]);
});
