// The total of docs/guides/totals.md is right, or its listener stops.
import { feedStatus, GroupAdmin } from "@kova-feed/group";
import { listen } from "@kova-feed/listener";
import { inMongo } from "@kova-feed/mongo";
import { memoryLogger } from "@kova-feed/testkit";
import { IMAGES, owned, publishing, relayKit } from "@kova-feed/testkit/kit";
import { expect, test } from "vitest";

const kit = relayKit();
const books = () => kit.mongo.client.db(`books-${kit.name}`);
const total = async () => (await books().collection("revenue").findOne())?.total;

async function summing(group, from) {
  const onChange = ({ before, after }, { tx }) =>
    books()
      .collection("revenue")
      .updateOne(
        { _id: 0 },
        { $inc: { total: (after.total ?? 0) - (before.total ?? 0) } },
        { upsert: true, session: tx },
      );
  const options = { config: kit.config(), when: { ns: kit.ns }, wholeTransactions: true, logger: memoryLogger() };
  return owned(await listen({ ...options, group, from, exactlyOnce: inMongo(books()), onChange }));
}

const WAYS = {
  "a drop": () => kit.orders.drop(),
  $out: () => kit.orders.aggregate([{ $match: { total: 0 } }, { $out: "orders" }]).toArray(),
};

test.each(Object.keys(WAYS))("%s stops a total, also where from is left out later, and the fix works", async (way) => {
  await kit.orders.insertMany(Array.from({ length: 5 }, () => ({ total: 10 })));
  await publishing(kit.config());
  const listener = await summing("revenue", "snapshot");
  await expect.poll(total).toBe(50);
  await WAYS[way]();
  await kit.orders.insertOne({ total: 7 });
  await kit.db.command({ collMod: "orders", ...IMAGES });
  await expect.poll(async () => listener.status().state === "failed" || (await total()) !== 50).toBe(true);
  expect(await total()).toBe(50);
  await expect(listener.done).rejects.toMatchObject({ code: "GAP", fix: expect.stringContaining("new group name") });
  await expect((await summing("revenue", undefined)).done).rejects.toMatchObject({ code: "GAP" });
  expect((await feedStatus(kit.feed.store)).groups).toMatchObject([{ healthy: false, problem: { code: "GAP" } }]);

  await books().collection("revenue").deleteMany();
  await summing("revenue-2", "snapshot");
  await expect.poll(total).toBe(7);
});

test("a total is loaded again only while it is paused, and is then right", async () => {
  await kit.orders.insertMany([{ total: 10 }, { total: 20 }]);
  await publishing(kit.config());
  await summing("revenue", "snapshot");
  await expect.poll(total).toBe(30);
  const admin = await GroupAdmin.open(kit.feed.store, "revenue", memoryLogger());
  await expect(admin.seek("snapshot")).rejects.toThrow("would count each document a second time");
  await admin.pause();
  await books().collection("revenue").deleteMany();
  await kit.orders.insertOne({ total: 1 });
  await admin.seek("snapshot");
  await kit.orders.insertOne({ total: 2 });
  await admin.resume();
  await expect.poll(total).toBe(33);
  await kit.orders.insertOne({ total: 100 });
  await expect.poll(total).toBe(133);
});
