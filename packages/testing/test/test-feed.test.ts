import { listen } from "@kova-feed/listener";
import { inMongo } from "@kova-feed/mongo";
import { createPublisher } from "@kova-feed/publisher";
import { startTestFeed } from "@kova-feed/testing";
import { memoryLogger } from "@kova-feed/testkit";
import { owned, relayKit } from "@kova-feed/testkit/kit";
import { expect, onTestFinished, test } from "vitest";

const kit = relayKit();
const logger = memoryLogger();

const onMongo = async (more = {}) => {
  const config = { relay: { include: [`${kit.name}.*`] }, ...more };
  return owned(await startTestFeed({ mongoUri: kit.mongo.uri, config, logger }));
};

async function hearing(feed, options = { group: "g" }) {
  const heard = [];
  const onChange = async (change) => {
    await new Promise((resolve) => setImmediate(resolve));
    heard.push(change);
  };
  owned(await listen({ config: feed.config, logger, onChange, ...options }));
  return heard;
}

function hookOn(feed) {
  const hook = createPublisher({ config: feed.config, role: () => "primary", logger });
  onTestFinished(() => hook.close());
  return hook;
}

const insert = (lsn, after = {}) => ({ lsn, writes: [{ op: "insert", ns: "db.c", id: lsn, after }] });

test("settled waits for a group, for one with no group, and for a transaction's changes", async () => {
  const feed = await onMongo({ partitions: 3 });
  const listeners = [
    await hearing(feed),
    await hearing(feed, {}),
    await hearing(feed, { group: "w", wholeTransactions: true }),
  ];
  for (let round = 1; round <= 3; round++) {
    await kit.transaction((options) => kit.orders.insertMany([{ round }, { round }], options));
    await feed.settled();
    expect(listeners.map(({ length }) => length)).toEqual([2 * round, 2 * round, 2 * round]);
  }
});

test("settled waits for a first load and its commits, and passes writes that match nothing", async () => {
  await kit.orders.insertMany([{ _id: 1 }, { _id: 2 }]);
  const feed = await onMongo();
  const copies = kit.db.collection("copies");
  const onChange = ({ after }, { tx }) => copies.insertOne(after, { session: tx });
  const options = { group: "g", when: { ns: kit.ns }, from: "snapshot", exactlyOnce: inMongo(kit.db), onChange };
  owned(await listen({ config: feed.config, logger, ...options }));
  await feed.settled();
  expect(await copies.countDocuments()).toBe(2);
  await kit.db.collection("other").insertOne({});
  await kit.db.collection("other").drop();
  await feed.settled();
});

test("the first update of a collection that a test has just made has both images", async () => {
  const feed = await onMongo({ redact: { [`${kit.name}.*`]: ["pin"] } });
  const heard = await hearing(feed);
  const fresh = kit.db.collection("fresh");
  // One command, so that the relay cannot come in between.
  const upsert = (n) => ({ updateOne: { filter: { _id: 1 }, update: { $set: { n, pin: 7 } }, upsert: true } });
  await fresh.bulkWrite([upsert(1), upsert(2), upsert(3)]);
  await fresh.deleteOne({ _id: 1 });
  await feed.settled();
  expect(heard.map(({ before, after }) => [before, after])).toEqual([
    [{}, { _id: 1, n: 1 }],
    [
      { _id: 1, n: 1 },
      { _id: 1, n: 2 },
    ],
    [
      { _id: 1, n: 2 },
      { _id: 1, n: 3 },
    ],
    [{ _id: 1, n: 3 }, {}],
  ]);
});

test("two feeds are apart, and each waits for a commit that its hook has only queued", async () => {
  const feeds = [owned(await startTestFeed({ logger })), owned(await startTestFeed({ logger }))];
  const heard = [await hearing(feeds[0]), await hearing(feeds[1])];
  for (const [index, feed] of feeds.entries()) hookOn(feed).committed(insert(index + 1));
  await Promise.all(feeds.map((feed) => feed.settled()));
  expect(heard.map((changes) => changes.map(({ id }) => id))).toEqual([[1], [2]]);
});

test("settled names a handler that keeps failing, and does not wait for a group that has stopped", async () => {
  const feed = owned(await startTestFeed({ logger }));
  const onChange = () => Promise.reject(new Error("no stock"));
  const listener = owned(await listen({ config: feed.config, logger, group: "g", onChange }));
  hookOn(feed).committed(insert(1));
  await expect.poll(() => feed.settled({ timeoutMs: 300 }).catch(String)).toMatch(/"g" is not through.*no stock/);
  await listener.stop();
  await feed.settled();
});

test("it keeps only the latest records, and a reader that needed older ones gets a gap", async () => {
  const feed = owned(await startTestFeed({ logger }));
  const options = { config: feed.config, logger, group: "g", onChange() {} };
  await (await listen(options)).stop();
  const hook = hookOn(feed);
  for (let lsn = 1; lsn <= 80; lsn++) {
    hook.committed(insert(lsn, { text: "x".repeat(2 ** 20) }));
    await hook.flush();
  }
  await expect(owned(await listen(options)).done).rejects.toThrow(/gap/);
});

test("the application's servers are left out of its config, and a mongoUri that is undefined is refused", async () => {
  const webhook = [{ name: "w", url: "https://partner.invalid", secret: `whsec_${"a".repeat(32)}` }];
  const config = { address: "https://iggy.invalid", token: "t", relay: { uri: "mongodb://db.invalid" }, webhook };
  const feed = owned(await startTestFeed({ config, logger }));
  expect(JSON.stringify(feed.config)).not.toContain("invalid");
  await expect(startTestFeed({ mongoUri: undefined })).rejects.toThrow("mongoUri is empty");
});

test("a web page cannot try the broker's login", async () => {
  const feed = owned(await startTestFeed({ logger }));
  const ping = (headers) => fetch(`${feed.config.address}/ping`, { headers }).then(({ status }) => status);
  expect(await ping({})).toBe(200);
  expect(await ping({ origin: "https://example.com" })).toBe(403);
});
