// The steps of docs/production.md that no other file runs.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { startGateway } from "@kova-feed/gateway";
import { listen } from "@kova-feed/listener";
import { memoryLogger, onPath, rawFeed, startIggyCluster, until } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { finished, owned, publishing, relayKit } from "./kit.ts";

const kit = relayKit();
const ALERTS = fileURLToPath(new URL("../../../examples/prometheus/alerts.yml", import.meta.url));

test("a feed moves to more partitions under writes, with nothing lost or repeated", async () => {
  const old = kit.config();
  const next = { ...old, topic: `${old.topic}-2`, partitions: 4 };
  const counts = [];
  const join = async (config) => {
    const onChange = ({ after }) => void counts.push(after.count);
    return owned(await listen({ config, group: "counter", from: "start", onChange, logger: memoryLogger() }));
  };
  const [relay, member] = [await publishing(old), await join(old)];
  let [written, isWriting] = [0, true];
  const writing = (async () => {
    while (isWriting) await kit.orders.insertOne({ count: written }).then(() => written++);
  })();
  await until("some are handled", () => counts.length > 20);

  const early = await finished(next, "relay", "continue", old.topic);
  expect([early.code, early.stderr]).toEqual([1, expect.stringContaining("is running, or did not stop cleanly")]);
  await relay.stop();
  const lag = async () => JSON.parse((await finished(old, "groups", "--json")).lines.join("\n"))[0].lagRecords;
  await until("the group has read the old topic", async () => (await lag()) === 0);
  await member.stop();
  expect((await finished(next, "relay", "continue", old.topic)).code).toBe(0);
  const [second] = [await publishing(next), await join(next)];
  isWriting = false;
  await writing;

  await until("all are handled", () => counts.includes(written - 1) && counts.length >= written);
  expect(counts.toSorted((a, b) => a - b)).toEqual([...Array(written).keys()]);
  await second.stop();
  expect((await finished(next, "relay", "continue", old.topic)).stderr).toContain("has already run on");
  expect((await finished(next, "relay", "continue", "no-such")).stderr).toContain("has no relay");
});

test("every metric that an alert names is served, and a node that is down shows", async () => {
  const cluster = owned(await startIggyCluster());
  const feed = owned(await rawFeed(cluster, { relay: { uri: kit.mongo.uri, include: [kit.ns] } }));
  const [config, logger] = [{ ...feed.config, http: { address: "127.0.0.1:0" } }, memoryLogger()];
  await publishing(config);
  owned(await listen({ config, group: "idle", onChange() {}, logger }));
  const { url } = owned(await startGateway({ config, logger }));
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  for (const name of new Set(readFileSync(ALERTS, "utf8").match(/kova_feed_\w+/g))) {
    await expect.poll(metrics).toMatch(new RegExp(`^${name}[ {]`, "m"));
  }
  const [, , node] = cluster.nodes;
  await node.server.kill();
  await expect.poll(metrics).toContain(`kova_feed_iggy_node_up{name="127.0.0.1:${node.httpPort}"} 0`);
  await expect.poll(metrics).toContain("kova_feed_healthy 1");
});

test("promtool accepts the alert rules", ({ skip }) => {
  skip(!onPath("promtool"), "promtool is not on PATH.");
  expect(execFileSync("promtool", ["check", "rules", ALERTS], { encoding: "utf8" })).toContain("6 rules found");
});
