// The steps of docs/guides/production.md that no other file runs.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { startGateway } from "@kova-feed/gateway";
import { listen } from "@kova-feed/listener";
import { memoryLogger, onPath, rawFeed, startIggyCluster } from "@kova-feed/testkit";
import { owned, publishing, relayKit } from "@kova-feed/testkit/kit";
import { expect, test } from "vitest";

const kit = relayKit();
const ALERTS = fileURLToPath(new URL("../../../examples/prometheus/alerts.yml", import.meta.url));

test("a node that is down shows in the metrics", async () => {
  const cluster = owned(await startIggyCluster());
  const feed = owned(await rawFeed(cluster, { relay: { uri: kit.mongo.uri, include: [kit.ns] } }));
  const [config, logger] = [{ ...feed.config, http: { address: "127.0.0.1:0" } }, memoryLogger()];
  await publishing(config);
  owned(await listen({ config, group: "idle", onChange() {}, logger }));
  const { url } = owned(await startGateway({ config, logger }));
  const metrics = async () => (await fetch(`${url}/metrics`)).text();
  await expect.poll(metrics).toMatch(/^kova_feed_iggy_node_up\{.* 1$/m);
  const [, , node] = cluster.nodes;
  await node.server.kill();
  await expect.poll(metrics).toContain(`kova_feed_iggy_node_up{name="127.0.0.1:${node.httpPort}"} 0`);
  await expect.poll(metrics).toContain("kova_feed_healthy 1");
});

test("promtool accepts the alert rules", ({ skip }) => {
  skip(!onPath("promtool"), "promtool is not on PATH.");
  expect(execFileSync("promtool", ["check", "rules", ALERTS], { encoding: "utf8" })).toContain("9 rules found");
});
