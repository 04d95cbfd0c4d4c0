import { endingOf, Redaction, WriteEncoder } from "@kova-feed/codec";
import { Sender } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { OutageTracker } from "@kova-feed/runtime";
import { FaultProxy, memoryLogger, rawFeed, scratchDirectory, startIggy, until } from "@kova-feed/testkit";
import { expect, test, vi } from "vitest";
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

test("a partition that is not found once is no gap, and a topic that another client has made anew is one", async () => {
  await using iggy = await startIggy({ standIn: "0.8" });
  await using feed = await rawFeed(iggy);
  const [send, sender] = [
    vi.spyOn(feed.store.broker, "send"),
    new Sender(feed.store, new OutageTracker(memoryLogger(), "")),
  ];
  const { signal } = new AbortController();
  const sendAfterNotFound = (id) => {
    send.mockRejectedValueOnce(new FeedError("NOT_FOUND", "No partition.", ""));
    const item = new WriteEncoder(new Redaction()).encode({ op: "insert", ns: "db.c", id, after: {} }, endingOf(1));
    return sender.send([{ ...item, kind: "record" }], signal).then(() => sender.verify(signal));
  };
  await sendAfterNotFound("a");
  await sendAfterNotFound("b");
  expect([await feed.records(), await feed.notices()]).toMatchObject([[{ id: "a" }, { id: "b" }], []]);
  await feed.store.records.delete();
  await feed.store.records.ensure();
  await sendAfterNotFound("c");
  expect(await feed.notices()).toMatchObject([{ reason: "wiped", offsets: [0] }]);
});

const insert = (publisher, lsn) =>
  publisher.committed({ lsn, writes: [{ op: "insert", ns: "db.c", id: lsn, after: {} }] });

test.each([
  { status: 200, body: "<h1>Welcome</h1>" },
  { status: 200, body: '{"ok":true}' },
  { status: 201, body: "<h1>Created</h1>" },
  { status: 204 },
  { status: 404 },
])("G5: a proxy's answer %j to a send is an outage, and the write arrives after it", async (reply) => {
  await using iggy = await startIggy();
  await using feed = await rawFeed(iggy);
  await using proxy = await FaultProxy.start(iggy.httpPort);
  const config = { ...feed.config, address: proxy.inFrontOf(iggy.httpUrl) };
  const publisher = createPublisher({ config, role: () => "primary", logger: memoryLogger() });
  insert(publisher, 1);
  expect(await publisher.flush()).toBe(true);
  proxy.impersonate((line) => (/^POST .*messages$/.test(line) ? reply : undefined));
  insert(publisher, 2);
  await expect.poll(() => publisher.status()).toMatchObject({ published: 1, problem: { code: "UNREACHABLE" } });
  expect(await publisher.flush({ timeoutMs: 10 })).toBe(false);
  proxy.heal();
  expect(await publisher.close()).toBe(true);
  expect([await feed.records(), await feed.notices()]).toMatchObject([[{ id: 1 }, { id: 2 }], []]);
});

test("1,500 writes over 64 partitions stay within Iggy's limit on writes in flight, and raise no warning", async () => {
  await using iggy = await startIggy();
  await using feed = await rawFeed(iggy, { partitions: 64 });
  using directory = scratchDirectory();
  await until("the topic is ready", () => feed.store.ensure());
  const [logger, warned] = [memoryLogger(), vi.spyOn(process, "emitWarning")];
  const config = { ...feed.config, spool_dir: directory.path };
  const publisher = createPublisher({ config, role: () => "primary", logger });
  for (let lsn = 0; lsn < 1_500; lsn++) insert(publisher, lsn);
  expect(await publisher.close({ timeoutMs: 60_000 })).toBe(true);
  // The SDK for 0.8 always has its own warning.
  const lines = logger.lines.filter((line) => !line.includes("cannot ask for fsync"));
  expect([lines, warned.mock.calls]).toEqual([[], []]);
  expect(await feed.records()).toHaveLength(1_500);
});

test("senders whose first refused requests differ in size still cut a record into the same parts", async () => {
  await using iggy = await startIggy({ standIn: "0.8" });
  const encoder = new WriteEncoder(new Redaction());
  const recordOf = (id, length) => ({
    ...encoder.encode({ op: "insert", ns: "db.c", id, after: { text: "x".repeat(length) } }, endingOf(1)),
    kind: "record",
  });
  const partsAfter = async (firstLength) => {
    await using feed = await rawFeed(iggy);
    const parts = [];
    const send = feed.store.records.send.bind(feed.store.records);
    vi.spyOn(feed.store.records, "send").mockImplementation(async (partition, messages, options) => {
      const [{ payload }] = messages;
      if (payload.length > 40_000) throw new FeedError("TOO_LARGE", "Too large.", "");
      if (JSON.parse(payload).id === "shared") parts.push(payload.length);
      await send(partition, messages, options);
    });
    const sender = new Sender(feed.store, new OutageTracker(memoryLogger(), ""));
    await sender.send([recordOf("first", firstLength)], new AbortController().signal);
    await sender.send([recordOf("shared", 100_000)], new AbortController().signal);
    return parts;
  };
  const parts = await partsAfter(50_000);
  expect(parts.length).toBeGreaterThan(1);
  expect(await partsAfter(51_000)).toEqual(parts);
});
