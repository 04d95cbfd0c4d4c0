import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Child, configFile, FaultProxy, freePort, until } from "@kova-feed/testkit";
import { copyKit } from "@kova-feed/testkit/copy-kit";
import { ROOT } from "@kova-feed/testkit/docs";
import { finished, kovaFeed, owned, publishing } from "@kova-feed/testkit/kit";
import { expect, inject, test } from "vitest";

const kit = copyKit();
const freeAddress = async () => `127.0.0.1:${await freePort()}`;
const get = (address, path) => fetch(`http://${address}${path}`);
const metricsAt = async (address) => (await get(address, "/metrics")).text();
const healthAt = async (address) => {
  const reply = await get(address, "/healthz");
  return { status: reply.status, ...(await reply.json()) };
};

test("copy serves its load and its last verify, which outlasts a restart and a look at one table", async () => {
  await kit.orders.insertMany([{ _id: 1 }, { _id: 2 }, { _id: 3 }]);
  const address = await freeAddress();
  const config = { ...kit.copyConfig(), status_address: address };
  const metrics = () => metricsAt(address);
  const first = owned(kovaFeed(config, "copy"));
  await first.prints("Serving /healthz");
  await expect.poll(metrics).toContain('kova_feed_group_loading{name="copy-c"} 1');
  expect(await metrics()).toContain('kova_feed_group_load_done_documents{name="copy-c"} 0');
  await publishing(kit.config());
  await first.prints('"following"');
  expect(await healthAt(address)).toMatchObject({ status: 200, parts: [{ name: "copy-c", state: "active" }] });
  expect(await metrics()).toContain('kova_feed_group_handled_total{name="copy-c"} 3');
  expect((await kit.report()).lastVerify).toBeUndefined();

  const second = await finished(config, "copy");
  expect(second.code).toBe(1);
  expect(second.stderr).toContain("KOVA_FEED_STATUS_ADDRESS");

  await kit.rows("delete from $.orders where ctid in (select ctid from $.orders limit 2)");
  await kit.verify(config);
  await first.stop();
  await owned(kovaFeed(config, "copy")).prints('"following"');
  await expect.poll(metrics).toContain('kova_feed_copy_last_verify_result{name="copy-c",result="wrong"} 1');
  expect(await metrics()).toContain('kova_feed_copy_last_verify_rows{name="copy-c"} 2');
  expect((await finished(config, "status")).stdout).toMatch(/copy-c .* wrong \(2 row\(s\)\), \d+ s ago/);
  await expect
    .poll(() => finished(config, "status"))
    .toMatchObject({ code: 1, stdout: expect.stringContaining("kova-feed verify c --repair") });

  await kit.verify(config, { repair: true });
  await expect.poll(() => finished(config, "status")).toMatchObject({ code: 0 });
  const { lastVerify } = await kit.report();
  expect(lastVerify).toEqual({ at: expect.stringMatching(/^\d{4}-.*Z$/), result: "repaired", rows: 2 });
  await kit.verify(config, { tables: ["orders"] });
  expect((await kit.report()).lastVerify).toEqual(lastVerify);
});

test("run serves all that the alerts and the dashboard name, and a stuck copy shows on each of its addresses", async () => {
  const proxy = owned(await FaultProxy.start(Number(new URL(kit.postgres.url).port)));
  const to = Object.assign(new URL(kit.postgres.url), { port: proxy.port }).href;
  const addresses = [await freeAddress(), await freeAddress(), await freeAddress()];
  const [address, ofRelay, ofGateway] = addresses;
  const config = {
    ...kit.copyConfig(undefined, { to }),
    ...kit.config({ status_address: ofRelay }),
    status_address: address,
    http: { address: ofGateway },
  };
  const run = owned(kovaFeed(config, "run"));
  await run.prints('"following"');
  await kit.verify(config);
  for (const each of addresses) await expect.poll(async () => (await healthAt(each)).status).toBe(200);
  const examples = ["alerts.yml", "dashboard.json"].map((file) => join(ROOT, "examples/prometheus", file));
  const names = new Set(examples.flatMap((file) => readFileSync(file, "utf8").match(/kova_feed_\w+/g)));
  // Only a cluster has this one, and the test of production.md starts one.
  names.delete("kova_feed_iggy_node_up");
  const served = await metricsAt(address);
  expect(names.size).toBeGreaterThan(15);
  expect([...names].filter((name) => !new RegExp(`^(# TYPE )?${name}[ {]`, "m").test(served))).toEqual([]);

  proxy.break("refuse");
  await kit.orders.insertOne({ _id: "s3cret" });
  for (const each of addresses) {
    const health = await until(`${each} is unhealthy`, async () => {
      const now = await healthAt(each);
      return now.status === 503 && now;
    });
    expect(health.parts.filter(({ healthy }) => !healthy)).toMatchObject([{ name: "copy-c" }]);
    expect(JSON.stringify(health)).not.toContain("s3cret");
  }
});

test("run is unhealthy while a webhook fails, and says which", async () => {
  const address = await freeAddress();
  const refusing = owned(await FaultProxy.start(await freePort()));
  refusing.break("refuse");
  const webhook = [{ name: "w", url: `http://127.0.0.1:${refusing.port}/`, secret: "A".repeat(32) }];
  const config = { ...kit.feed.config, status_address: address, http: { address: "127.0.0.1:0" }, webhook };
  await owned(kovaFeed(config, "run")).prints("Serving on");
  await kit.feed.send({ op: "insert", ns: "db.c", id: "s3cret", before: {}, after: {}, lsn: 1 });
  await expect.poll(() => healthAt(address)).toMatchObject({ status: 503, problem: { code: "RETRYING" } });
  expect(JSON.stringify(await healthAt(address))).not.toContain("s3cret");
  expect(await metricsAt(address)).toMatch(/^kova_feed_group_retried_total\{name="webhook-w"\} [1-9]/m);
});

test("KOVA_FEED_LOG_LEVEL wins over log_level, and a level that does not exist is refused", async () => {
  await kit.feed.store.ensure();
  const file = configFile({ ...kit.feed.config, log_level: "warn" });
  const logOf = async (level) => {
    const args = [inject("bundledCommand"), "tail", "--until", "now", "--config", file];
    const child = owned(new Child(args, { env: { KOVA_FEED_LOG_LEVEL: level } }));
    await child.ended;
    return child.stderr;
  };
  expect(await logOf("")).toBe("");
  expect(await logOf("info")).toContain("Following the topic");
  expect(await logOf("loud")).toContain('It must be "info", "warn" or "error".');
});

test("tail --id prints its own collection's notices and the gaps that may concern it", async () => {
  await kit.feed.send({ op: "insert", ns: "shop.orders", id: 7, before: {}, after: {}, lsn: 1 });
  const notices = [
    { kind: "drop", ns: "shop.carts" },
    { kind: "gap", ns: "shop.carts", reason: "unpublished" },
    { kind: "gap", ns: "shop.carts", reason: "unencodable" },
    { kind: "rename", ns: "shop.orders", to: "shop.old" },
    { kind: "drop", ns: "shop.old" },
    { kind: "drop", ns: "shop" },
    { kind: "drop", ns: "hr" },
  ];
  const payloads = notices.map((notice, lsn) => Buffer.from(JSON.stringify({ ...notice, lsn, offsets: [1] })));
  await kit.feed.store.notices.append(
    0,
    payloads.map((payload) => ({ payload })),
  );
  for (const more of [[], ["--ns", "shop.*"]]) {
    const { lines } = await finished(kit.feed.config, "tail", "--id", "7", "--until", "now", ...more);
    expect(lines.map((line) => JSON.parse(line))).toMatchObject([{ id: 7 }, ...notices.slice(2, 6)]);
  }
});
