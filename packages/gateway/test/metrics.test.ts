import { GroupAdmin } from "@kova-feed/group";
import { listen } from "@kova-feed/listener";
import { FaultProxy } from "@kova-feed/testkit";
import { expect, onTestFinished, test } from "vitest";
import { gatewayKit, record } from "./gateway-kit.ts";

const kit = gatewayKit();

async function metricsOf(gateway) {
  const text = await (await gateway.get("/metrics")).text();
  return Object.fromEntries([...text.matchAll(/^kova_feed_(\S+) (\S+)$/gm)].map(([, name, value]) => [name, +value]));
}

async function joinGroup(more) {
  const member = await listen({ config: kit.feed.config, group: "g", onChange() {}, logger: kit.logger, ...more });
  onTestFinished(member.stop);
  return member;
}

async function gatewayBehindProxy() {
  await kit.feed.store.relay("r").topic.ensure();
  await joinGroup();
  const { address } = kit.feed.config;
  const proxy = await FaultProxy.start(Number(/:(\d+)/.exec(address)[1]));
  onTestFinished(() => proxy[Symbol.asyncDispose]());
  const gateway = await kit.serve({ address: proxy.inFrontOf(address) });
  return { proxy, metrics: () => metricsOf(gateway) };
}

const DOWN = { healthy: 0, 'relay_healthy{name="r"}': 0, 'group_healthy{name="g"}': 0 };

test("an outage before the first scrape keeps every series, unhealthy and with a growing lag", async () => {
  const { proxy, metrics } = await gatewayBehindProxy();
  proxy.break("refuse");
  await expect.poll(async () => (await metrics()).healthy).toBe(0);
  const first = await metrics();
  expect(first).toMatchObject(DOWN);
  for (const lag of ['relay_lag_seconds{name="r"}', 'group_lag_seconds{name="g"}'])
    await expect.poll(async () => (await metrics())[lag]).toBeGreaterThan(first[lag]);
});

test("a scrape is answered before a call to a frozen Iggy has timed out", async () => {
  const { proxy, metrics } = await gatewayBehindProxy();
  proxy.break("hold_replies");
  await expect.poll(async () => (await metrics()).healthy).toBe(0);
  expect(await metrics()).toMatchObject(DOWN);
  expect(JSON.stringify(kit.logger)).not.toContain("no answer in");
  proxy.heal();
});

test("a deleted group leaves no series", async () => {
  await (await joinGroup()).stop();
  const gateway = await kit.serve();
  expect(await metricsOf(gateway)).toHaveProperty(['group_healthy{name="g"}']);
  await (await GroupAdmin.open(kit.feed.store, "g", kit.logger)).delete();
  await expect.poll(() => metricsOf(gateway)).not.toHaveProperty(['group_healthy{name="g"}']);
});

test("a group's dead letters are counted", async () => {
  await joinGroup({ attempts: 1, onChange: () => Promise.reject(new Error("no")) });
  await kit.feed.send(record(1), record(2));
  const gateway = await kit.serve();
  await expect.poll(() => metricsOf(gateway), { timeout: 20_000 }).toHaveProperty(['group_dead_letters{name="g"}'], 2);
});

test("the API's description has dead letters and warnings", async () => {
  const { paths } = await (await (await kit.serve()).get("/openapi.json")).json();
  const { relays, groups } = paths["/v1/status"].get.responses[200].content["application/json"].schema.properties;
  expect(relays.items.required).toContain("warnings");
  expect(groups.items.required).toEqual(expect.arrayContaining(["warnings", "deadLetters"]));
});

test("the feed's gaps are counted once each, also those from before the gateway started", async () => {
  const gap = (major) => ({ payload: Buffer.from('{"kind":"gap","lsn":1}'), header: `1 ra 1 ${major} 0 0` });
  const drop = { payload: Buffer.from('{"kind":"drop","lsn":1}') };
  const gateway = await kit.serve();
  expect(await metricsOf(gateway)).toMatchObject({ gaps_total: 0, last_gap_timestamp_seconds: 0 });
  await kit.feed.store.notices.append(0, [gap(1), gap(1), drop, gap(2)]);
  await expect.poll(() => metricsOf(gateway)).toMatchObject({ gaps_total: 2 });
  const later = await metricsOf(await kit.serve());
  expect(later.gaps_total).toBe(2);
  expect(Date.now() / 1000 - later.last_gap_timestamp_seconds).toBeLessThan(120);
});

test("an HTTP group counts what its workers have acknowledged", async () => {
  const gateway = await kit.serve();
  const post = (path, body) =>
    fetch(`${gateway.url}/v1/groups/w/${path}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  await kit.feed.send(record(1), record(2));
  const { batch } = await (await post("pull", { from: "start", wait: 30 })).json();
  await post("ack", { batch });
  await expect
    .poll(() => metricsOf(gateway))
    .toMatchObject({
      'group_handled_total{name="http-w"}': 2,
      'group_commit_to_handled_seconds_count{name="http-w"}': 2,
      'group_handler_duration_seconds_count{name="http-w"}': 1,
      'group_gaps_total{name="http-w"}': 0,
    });
});
