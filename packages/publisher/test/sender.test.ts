import { FeedError } from "@kova-feed/protocol";
import { Trouble } from "@kova-feed/protocol/internal";
import { memoryLogger, rawFeed, startIggy } from "@kova-feed/testkit";
import { expect, test, vi } from "vitest";
import { createPublisher } from "../src/index.ts";
import { endingOf, Redaction, Sender, WriteEncoder } from "../src/internal.ts";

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

test("a partition that is listed but not found is waited for while new, and is a gap once it has been used", async () => {
  await using iggy = await startIggy({ standIn: "0.8" });
  await using feed = await rawFeed(iggy);
  const [send, sender] = [vi.spyOn(feed.store.broker, "send"), new Sender(feed.store, new Trouble(memoryLogger(), ""))];
  const sendAfterNotFound = (id) => {
    send.mockRejectedValueOnce(new FeedError("NOT_FOUND", "No partition.", ""));
    const item = new WriteEncoder(new Redaction()).encode({ op: "insert", ns: "db.c", id, after: {} }, endingOf(1));
    return sender.send([item], new AbortController().signal);
  };
  await sendAfterNotFound("a");
  expect([await feed.records(), await feed.notices()]).toMatchObject([[{ id: "a" }], []]);
  await sendAfterNotFound("b");
  expect(await feed.notices()).toMatchObject([{ reason: "wiped" }]);
});
