import { memoryLogger, rawFeed, startIggy } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { createPublisher } from "../src/index.ts";

test("G5: nothing is taken as sent to a topic with no partitions, as Iggy 0.8 shows one that is being created", async () => {
  await using iggy = await startIggy({ standIn: "0.8" });
  await using feed = await rawFeed(iggy);
  const { broker, records } = feed.store;
  await broker.createTopic({ name: records.name, partitions: 0 });
  const publisher = createPublisher({ config: feed.config, role: () => "primary", logger: memoryLogger() });
  publisher.committed({ lsn: 1, writes: [{ op: "insert", ns: "db.c", id: "a", after: {} }] });
  await expect.poll(() => publisher.status().problem ?? publisher.status().published).toBeTruthy();
  expect(publisher.status()).toMatchObject({ published: 0, problem: { code: "BUSY" } });
  expect(await records.info()).toBeUndefined();
  await records.delete();
  expect(await publisher.close()).toBe(true);
  expect(await feed.records()).toMatchObject([{ id: "a" }]);
});
