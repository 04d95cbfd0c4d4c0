import { GroupAdmin, groupReport } from "@kova-feed/group";
import { listen } from "@kova-feed/listener";
import { memoryLogger, until } from "@kova-feed/testkit";
import { kovaFeed, owned, publishing, relayKit } from "@kova-feed/testkit/kit";
import { expect, test, vi } from "vitest";
import { restingFeed } from "../src/admin/resting-feed.ts";

const kit = relayKit();
const logger = memoryLogger();
const reportOf = (group) => groupReport(kit.feed.store, group);
const record = (id, more) => ({ op: "insert", ns: "db.c", id, before: {}, after: {}, lsn: id, ...more });

async function stoppedGroup(config, group, more) {
  const listener = await listen({ config, group, onChange() {}, logger, ...more });
  await until("it has every partition", () => listener.status().partitions.length === (config.partitions ?? 1));
  await listener.stop();
}

/** A relay on three partitions, a stopped group "plain", and a group that can ask for loads of `documents` orders. */
async function feedWith(documents) {
  const config = kit.config({}, { partitions: 3 });
  await kit.orders.insertMany(Array.from({ length: documents }, (_, _id) => ({ _id })));
  await publishing(config);
  await stoppedGroup(config, "plain");
  const loader = owned(await listen({ config, group: "loader", snapshots: true, onChange() {}, logger }));
  return { config, loader };
}

async function messagesInTopic() {
  const { partitions } = await kit.feed.store.records.info();
  return partitions.reduce((sum, { messages }) => sum + messages, 0);
}

test("a small backlog is counted exactly, and snapshots count only for a group that takes them", async () => {
  await stoppedGroup(kit.feed.config, "plain");
  await stoppedGroup(kit.feed.config, "all", { snapshots: true });
  await kit.feed.send(record(1, { snapshot: true }), record(2, { snapshot: true }));
  expect(await reportOf("plain")).toMatchObject({ lagRecords: 0, lagSeconds: 0 });
  await kit.feed.send(record(3), record(4, { snapshot: true }));
  expect((await reportOf("plain")).lagRecords).toBe(1);
  expect((await reportOf("all")).lagRecords).toBe(4);
  await (await GroupAdmin.open(kit.feed.store, "plain", logger)).seek("start");
  expect((await reportOf("plain")).lagRecords).toBe(1);
});

test("a feed does not rest while a group has snapshot records ahead of it", async () => {
  await stoppedGroup(kit.feed.config, "plain");
  await kit.feed.send(record(1, { snapshot: true }));
  await expect(restingFeed(kit.feed.store)).rejects.toThrow("has not read all of it");
});

test("a large backlog leaves out each finished load, without being read", async () => {
  const { loader } = await feedWith(3_000);
  await loader.load({ ns: kit.ns, id: "first" });
  expect((await reportOf("plain")).lagRecords).toBe(1);
  await kit.orders.updateMany({ _id: { $lt: 40 } }, { $set: { paid: true } });
  await loader.load({ ns: kit.ns, id: "second" });
  await expect.poll(messagesInTopic).toBe(6_040);
  await loader.stop();
  const poll = vi.spyOn(kit.feed.store.records, "poll");
  await expect.poll(async () => (await reportOf("plain")).lagRecords).toBe(40);
  expect(Math.max(...poll.mock.calls.map(([, , count]) => count))).toBe(1);
});

test("a running load is left out as far as its publisher has counted it", async () => {
  await feedWith(4_000);
  owned(kovaFeed(kit.config(), "backfill", kit.ns, "--rate", "1000"));
  await until("much of it is published", async () => (await messagesInTopic()) > 1_500);
  await kit.orders.updateMany({ _id: { $lt: 5 } }, { $set: { paid: true } });
  await until(
    "the writes are published",
    async () => (await kit.feed.records()).filter(({ op }) => op === "update")[4],
  );
  const { lagRecords } = await reportOf("plain");
  expect(lagRecords).toBeGreaterThanOrEqual(5);
  expect(lagRecords).toBeLessThan((await messagesInTopic()) / 2);
});
