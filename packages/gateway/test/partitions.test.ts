// Clients of a topic with several partitions, as they move between a walk of their own and the shared journal.
import { signAccess } from "@kova-feed/access";
import { rawFeed, seededRandom, until } from "@kova-feed/testkit";
import { owned } from "@kova-feed/testkit/kit";
import { expect, test, vi } from "vitest";
import { readCursor } from "../src/reading/cursor-text.ts";
import { eventsFrom, gatewayKit, headed, record } from "./gateway-kit.ts";
import { apply, dice, randomBearer, randomHistory, recordOf, viewOf } from "./scope-model.ts";

const kit = gatewayKit();
const secret = "a signing secret of enough length";
const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);
const lsnsOf = (items) => items.map(({ lsn }) => lsn).sort((one, other) => one - other);

async function wideFeed(partitions, http) {
  const { config, store } = owned(await rawFeed(kit.iggy, { partitions }));
  await store.ensure();
  const offsets = Array(partitions).fill(0);
  let notices = 0;
  return {
    store,
    serve: () => kit.serve({ ...config, http }),
    async send(partition, ...messages) {
      for (let at = 0; at < messages.length; at += 500)
        await store.records.append(partition, messages.slice(at, at + 500));
      offsets[partition] += messages.length;
    },
    notify: (notice) => store.notices.append(0, [headed({ ...notice, offsets }, ++notices)]),
  };
}

test.each(range(6))("G14: with seed %i, clients that come and go end with exactly their documents", async (seed) => {
  const random = dice(seededRandom(`wide ${seed}`));
  const feed = await wideFeed(4, { token: "reader", signing_secret: secret });
  const history = randomHistory(random, 150);
  let gateway = await feed.serve();
  let data = new Map();
  const clients = [];
  for (const way of ["stream", "stream", "poll", "late poll"]) {
    const bearer = randomBearer(random, { withWhen: false });
    const access = await signAccess({ secret, expiresIn: "1h", scope: bearer.scope });
    const { cursor } = await gateway.changes({ access });
    clients.push({ way, bearer, access, cursor, items: [] });
  }
  const poll = async (client) => {
    const { items, cursor } = await gateway.changes({ access: client.access, after: client.cursor, limit: 3 });
    client.items.push(...items);
    client.cursor = cursor;
    return items.length > 0;
  };
  const leave = (client) => {
    const { stream } = client;
    stream.close();
    client.items.push(...stream.items.slice(0, stream.cursors.findLastIndex(Boolean) + 1));
    Object.assign(client, { cursor: stream.cursor, stream: undefined });
  };
  for (const event of history) {
    const { write, notice } = event;
    data = event.data;
    await (notice ? feed.notify(notice) : feed.send(write.id.charCodeAt(0) % 4, headed(recordOf(write))));
    if (random.chance(0.02)) gateway = await gateway.stop().then(feed.serve);
    for (const client of clients.filter(() => random.chance(0.1))) {
      if (client.way === "poll") await poll(client);
      if (client.way !== "stream") continue;
      if (client.stream) leave(client);
      else client.stream = await eventsFrom(gateway, { access: client.access, after: client.cursor });
    }
  }
  // A new journal begins after the notices, so what is left from before them needs a walk.
  gateway = await gateway.stop().then(feed.serve);
  for (const client of clients) {
    if (client.stream) leave(client);
    while (await poll(client));
    const expected = viewOf(client.bearer, data);
    const view = new Map();
    // At a gap it loads what there is at the end, as a client does that is far behind.
    for (const item of client.items) apply(view, item, () => expected);
    expect(view, client.way).toEqual(expected);
    const told = client.items.filter(({ kind }) => kind !== "gap").map(({ ns, lsn }) => `${ns} ${lsn}`);
    expect(new Set(told).size, client.way).toBe(told.length);
  }
});

test.each(["live", "behind"])(
  "a drop reaches a bearer who is %s once, between the records around it",
  async (standing) => {
    const feed = await wideFeed(4, { token: "reader", signing_secret: secret });
    const access = await signAccess({ secret, expiresIn: "1h", scope: { "db.c": {} } });
    const open = async () => eventsFrom(await feed.serve(), { access, from: "start" });
    const early = standing === "live" ? await open() : undefined;
    await feed.send(3, ...range(700, 1).map((lsn) => headed(record(lsn))));
    await feed.notify({ kind: "drop", ns: "db.c", lsn: 701 });
    await feed.send(0, headed(record(702)));
    const stream = early ?? (await open());
    await until("all have come", () => stream.items.length >= 702);
    expect(stream.items.map(({ lsn }) => lsn)).toEqual(range(702, 1));
  },
);

test("a stream from further back than the journal gets each record once, and resumes at any of them", async () => {
  const feed = await wideFeed(4);
  const large = (lsn) => headed(record(lsn, { after: { pad: "x".repeat(2_000) } }));
  for (const partition of range(4)) await feed.send(partition, ...range(1_000, partition * 1_000).map(large));
  const gateway = await feed.serve();
  const stream = await eventsFrom(gateway, { from: "start" });
  for (const lsn of range(40, 4_000)) await feed.send(lsn % 4, large(lsn));
  await until("all have come", () => stream.items.length >= 4_040);
  expect(lsnsOf(stream.items)).toEqual(range(4_040));
  for (const index of [10, 2_500, 4_010]) {
    const rest = await eventsFrom(await feed.serve(), { after: stream.cursors[index] });
    await until("the rest has come", () => rest.items.length >= 4_039 - index);
    expect(lsnsOf(rest.items)).toEqual(lsnsOf(stream.items.slice(index + 1)));
  }
});

test("a client keeps its own marks from before the journal, and they drop nothing for anyone else", async () => {
  const feed = await wideFeed(2);
  const ofOther = (lsn) => ({ ...headed(record(lsn)), header: `1 rb 1 ${lsn} 0 0` });
  await feed.send(0, ofOther(1), ...range(4_200, 2).map((lsn) => headed(record(lsn))));
  const first = await eventsFrom(await feed.serve(), { from: "start" });
  await until("it has all", () => first.items.length === 4_201);
  const gateway = await feed.serve();
  const [old, fresh] = [await eventsFrom(gateway, { after: first.cursor }), await eventsFrom(gateway, {})];
  await feed.send(1, headed(record(5_000)));
  await until("both have the next", () => old.items.length + fresh.items.length === 2);
  const { cursor } = old;
  await feed.send(0, ofOther(1), headed(record(5_001)));
  await until("both have the last", () => [old, fresh].every(({ items }) => items.at(-1).lsn === 5_001));
  expect(lsnsOf(old.items)).toEqual([5_000, 5_001]);
  expect(lsnsOf(fresh.items)).toEqual([1, 5_000, 5_001]);
  expect(readCursor(cursor).partitions[0].records.marks).toContainEqual(["rb", 1, 1, 0]);
});

test("polls with a limit of 1 do not leave a partition behind a busy one", async () => {
  const feed = await wideFeed(2);
  await feed.send(0, ...range(5_000).map((lsn) => headed(record(lsn))));
  await feed.send(1, headed(record(9_000)));
  const sentAtMs = Date.now();
  await until("the clock has moved", () => Date.now() > sentAtMs + 1);
  await feed.send(0, ...range(4_500, 10_000).map((lsn) => headed(record(lsn))));
  const gateway = await feed.serve();
  let page = await gateway.changes({ from: new Date(sentAtMs + 1).toISOString(), limit: 1 });
  await feed.send(1, headed(record(20_000)));
  page = await gateway.changes({ after: page.cursor, limit: 1 });
  expect(lsnsOf(page.items)).toEqual([20_000]);
});

test("after a restart, clients that were at the live end come back without a read of Iggy for each", async () => {
  const feed = await wideFeed(8);
  for (const partition of range(8)) await feed.send(partition, ...range(2_000).map((lsn) => headed(record(lsn))));
  const before = await feed.serve();
  const { cursor } = await before.changes({});
  await before.stop();
  for (const partition of range(8)) await feed.send(partition, headed(record(9_000 + partition)));
  const gateway = await feed.serve();
  const polls = vi.spyOn(Object.getPrototypeOf(feed.store.broker), "poll");
  const streams = await Promise.all(range(100).map(() => eventsFrom(gateway, { after: cursor })));
  await until("all have caught up", () => streams.every(({ items }) => items.length === 8));
  const ofRecords = polls.mock.calls.filter(([topic]) => topic === feed.store.records.name).length;
  polls.mockRestore();
  expect(ofRecords).toBeLessThan(100);
});
