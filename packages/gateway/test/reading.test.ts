import { once } from "node:events";
import { get as httpGet } from "node:http";
import { connect } from "node:net";
import { cutIntoParts } from "@kova-feed/log";
import { createPublisher } from "@kova-feed/publisher";
import { purgeTopic, until } from "@kova-feed/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { gatewayKit, headed, record } from "./gateway-kit.ts";

const kit = gatewayKit();
const labels = ({ items }) => items.map(({ kind, reason, lsn }) => reason ?? kind ?? lsn);
const clients = async (gateway) =>
  Number(/^kova_feed_gateway_clients (\d+)/m.exec(await (await gateway.get("/metrics")).text())[1]);

async function stream({ url }, query = "") {
  const request = httpGet(`${url}/v1/events${query}`, { agent: false });
  onTestFinished(() => void request.destroy());
  const [response] = await once(request, "response");
  const opened = { text: "", response };
  response.on("error", () => {}).on("data", (chunk) => Object.assign(opened, { text: opened.text + chunk }));
  return opened;
}

test("a long poll joins parts, drops repeats, puts notices in place, and resumes on another gateway at any item", async () => {
  const parts = [...cutIntoParts(headed(record(2)).payload, 30)].map((part) =>
    headed(record(2, { before: null, after: null, part })),
  );
  await kit.feed.store.notices.append(0, [headed({ kind: "drop", lsn: 1, offsets: [1] })]);
  await kit.feed.send(
    headed(record(1)),
    ...parts,
    headed(record(1)),
    "stray",
    headed(record(3)),
    headed(record(4, { snapshot: true })),
  );
  const all = await (await kit.serve()).changes({ from: "start", snapshots: true });
  expect([labels(all), all.items[2]]).toEqual([[1, "drop", 2, 3, 4], record(2)]);
  let after = "";
  for (const expected of [[1], ["drop"], [2], [3], []]) {
    const gateway = await kit.serve();
    const page = await gateway.changes({ after, from: "start", when: "", limit: 1 });
    expect(labels(page)).toEqual(expected);
    after = page.cursor;
    await gateway.stop();
  }
});

test("a record is the topic's very bytes, and a waiting poll gets the first that matches", async () => {
  // Iggy can refuse a read of a partition that it is still creating.
  await kit.feed.store.ensure();
  await until("it can be read", () => Promise.all([kit.feed.records(), kit.feed.notices()]));
  const gateway = await kit.serve();
  const { items, cursor } = await gateway.changes({});
  const waiting = gateway.get("/v1/changes", { after: cursor, wait: 60, when: '{"op":"insert"}' });
  await expect.poll(() => clients(gateway)).toBe(1);
  const exact = '{"op":"insert","ns":"db.c","id":1,"before":{},"after":{"2":1.0,"1":-0.0},"lsn":4}';
  await kit.feed.send(record(1), exact);
  expect([items, await (await waiting).text()]).toEqual([[], expect.stringContaining(`"items":[${exact}]`)]);
});

test("every partition is read, also of a topic made after the cursor", async () => {
  const gateway = await kit.serve();
  const { cursor } = await gateway.changes({});
  await kit.iggy.server.start();
  await kit.feed.store.broker.createTopic({ name: kit.feed.config.topic, partitions: 3 });
  for (const partition of [0, 1, 2]) await kit.feed.store.records.send(partition, [headed(record(partition))]);
  // Iggy can refuse a read of a partition that it is still creating.
  await expect.poll(async () => labels(await gateway.changes({ after: cursor })).sort()).toEqual([0, 1, 2]);
});

test("G5: an outage is 503 for a poll and a pause for a stream, and a wipe is a gap for both", async () => {
  await kit.feed.send(headed(record(1)), headed(record(2)));
  const gateway = await kit.serve();
  const [{ cursor }, events] = [await gateway.changes({}), await stream(gateway)];
  await kit.iggy.server.kill();
  await expect.poll(async () => (await gateway.get("/healthz")).status).toBe(503);
  expect(await gateway.changes({ after: cursor })).toMatchObject({ code: "UNREACHABLE" });
  await kit.iggy.server.wipe();
  await until("Iggy takes a record", () => kit.feed.send(headed(record(3))).then(() => true));
  await expect.poll(async () => labels(await gateway.changes({ after: cursor }))).toEqual(["wiped", 3]);
  await expect.poll(() => events.text).toMatch(/event: notice\nid: .*\ndata: .*"wiped".*\n\nid: .*\ndata: .*"lsn":3/);
});

test("a notice keeps its place behind a burst that takes the shared reader many pages", async () => {
  await kit.feed.send(headed(record(0)));
  const events = await stream(await kit.serve());
  await kit.feed.send(...Array.from({ length: 4_000 }, (_, index) => headed(record(index + 1))));
  await kit.feed.store.notices.append(0, [headed({ kind: "drop", lsn: 1, offsets: [4_001] })]);
  await until("the notice has come", () => events.text.includes("event: notice"));
  expect(events.text.split("event: notice")[0].split("data: ").length - 1).toBe(4_000);
});

test("500 clients at the live end share one reader", async () => {
  await kit.feed.send(headed(record(1)));
  const gateway = await kit.serve();
  const streams = [];
  while (streams.length < 500) streams.push(...(await Promise.all(Array.from({ length: 100 }, () => stream(gateway)))));
  const polls = vi.spyOn(Object.getPrototypeOf(kit.feed.store.broker), "poll");
  await kit.feed.send(headed(record(2)));
  await until("all have the record", () => streams.every(({ text }) => text.includes('"lsn":2')));
  const replies = await Promise.all(polls.mock.results.map(({ value }) => value.catch(() => [])));
  polls.mockRestore();
  expect(replies.filter((messages) => messages.length === 2)).toHaveLength(1);
});

test("a stream has heartbeats, and a client that stops reading is dropped", async () => {
  const gateway = await kit.serve();
  const [reading, stalled] = [await stream(gateway, '?when={"op":"delete"}'), await stream(gateway)];
  stalled.response.pause();
  for (let lsn = 0; lsn < 20; lsn++)
    await kit.feed.send(headed(record(lsn, { after: { pad: "x".repeat(1_000_000) } })));
  await expect.poll(() => clients(gateway), { interval: 500 }).toBe(1);
  expect(reading.text).toContain(": heartbeat");
});

test.each([
  [{ limit: 1_001 }, 400],
  [{ wait: 61 }, 400],
  [{ wen: "{}" }, 400],
  [{ when: "{" }, 400],
  [{ when: '{"after":{"a":{"$regex":"(a+)+$"}}}' }, 400],
  [{ when: `{"after":${'{"a":'.repeat(600)}1${"}".repeat(601)}` }, 400],
  [{ after: "nonsense" }, 400],
  [{ from: "yesterday" }, 400],
  [{ after: "x".repeat(300_000) }, 413],
])("bad query %# is refused with its reason", async (query, status) => {
  const reply = await (await kit.serve()).get("/v1/changes", query);
  expect([reply.status, await reply.json()]).toEqual([
    status,
    { code: expect.any(String), reason: expect.any(String), fix: expect.any(String) },
  ]);
});

test("a token guards everything but the page, the API's description and /healthz, and buys a cookie", async () => {
  const gateway = await kit.serve({ http: { token: "s3cret" } });
  const statuses = (headers) =>
    Promise.all(
      ["/v1/changes", "/v1/status", "/metrics", "/healthz", "/", "/openapi.json"].map(
        async (path) => (await gateway.get(path, {}, headers)).status,
      ),
    );
  const authorization = "Bearer s3cret";
  const cookie = (await fetch(`${gateway.url}/v1/session`, { method: "POST", headers: { authorization } })).headers.get(
    "set-cookie",
  );
  expect(cookie).toMatch(/HttpOnly; SameSite=Strict/);
  for (const headers of [{ authorization }, { cookie }]) expect(await statuses(headers)).toEqual(Array(6).fill(200));
  for (const headers of [{}, { authorization: "Bearer s3cre" }, { cookie: cookie.replace("=1", "=2") }]) {
    expect(await statuses(headers)).toEqual([401, 401, 401, 200, 200, 200]);
  }
  const { paths } = await (await gateway.get("/openapi.json")).json();
  expect(paths["/v1/changes"].get.parameters.map(({ name }) => name)).toEqual([
    "after",
    "from",
    "when",
    "snapshots",
    "access",
    "limit",
    "wait",
    "times",
  ]);
});

test("without a token, a request under a foreign name is refused", async () => {
  const socket = connect(Number(new URL((await kit.serve()).url).port), "127.0.0.1");
  socket.write("GET /v1/changes HTTP/1.1\r\nhost: rebound.example\r\n\r\n");
  expect(String(await once(socket, "data"))).toMatch(/^HTTP\/1.1 403/);
  socket.destroy();
});

test("G5: a cursor that was taken on an empty topic gets a gap for records that were purged since", async () => {
  const gateway = await kit.serve();
  const { cursor } = await gateway.changes({});
  await gateway.stop();
  const hook = createPublisher({ config: kit.feed.config, role: () => "primary", logger: kit.logger });
  hook.committed({ lsn: 1, writes: [record(1), record(2)] });
  await hook.flush();
  await purgeTopic(kit.iggy, kit.feed.store.records);
  hook.committed({ lsn: 3, writes: [record(3)] });
  await hook.close();
  expect(labels(await (await kit.serve()).changes({ after: cursor }))).toEqual(["wiped", 3]);
});
