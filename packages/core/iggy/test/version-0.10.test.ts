// Where Iggy 0.10 differs from the versions before it. These run on the model, which follows Iggy's docs and client.
import { settingsOf } from "@kova-feed/config";
import { ClusterModel, IggyModel, rawFeed, startIggyCluster } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { brokerOver } from "../src/connect.ts";

const message = (text) => ({ payload: Buffer.from(text) });
const texts = (messages) => messages.map(({ payload }) => payload.toString());

/** A broker straight on the model. `onRequest` runs once the model has begun to answer. */
function brokerOn(model, hosts, onRequest = () => {}) {
  const transportTo = ({ host }) => ({
    send({ method, path, headers, body }, onReply) {
      const node = hosts.indexOf(host);
      model.answer({ method, path, authorization: headers.authorization, body, node }).then(onReply);
      onRequest(`${method} ${path}`);
      return () => {};
    },
    close: async () => {},
  });
  const address = hosts.map((host) => `http://${host}`);
  return brokerOver(transportTo, settingsOf({ address, username: "iggy", password: "iggy" }));
}

test("a notice is confirmed where fewer than a majority of the nodes store it", async () => {
  await using cluster = await startIggyCluster({ standIn: "0.10", copies: 1 });
  await using feed = await rawFeed(cluster);
  await feed.store.notices.append(0, [message("a")], { untilServed: true });
  expect(texts(await feed.store.notices.log(0).poll({ offset: 0 }, 9))).toEqual(["a"]);
});

test("nodes that do not store a partition are not believed that it is empty", async () => {
  await using cluster = await startIggyCluster({ standIn: "0.10", copies: 1 });
  await using feed = await rawFeed(cluster);
  await feed.send("a");
  await cluster.nodes[0].server.kill();
  await expect(feed.store.records.info()).rejects.toMatchObject({
    code: "UNREACHABLE",
    reason: expect.stringContaining("on 1 of its 3 nodes"),
  });
  await cluster.nodes[0].server.start();
  await expect.poll(async () => (await feed.store.records.info()).partitions[0].messages).toBe(1);
});

test("with two copies, a node that stores nothing may be down", async () => {
  await using cluster = await startIggyCluster({ standIn: "0.10", copies: 2 });
  await using feed = await rawFeed(cluster);
  await feed.store.ensure();
  await cluster.nodes[2].server.kill();
  await feed.store.notices.append(0, [message("a")], { untilServed: true });
  expect((await feed.store.notices.info()).partitions[0].messages).toBe(1);
});

test("nodes that relay polls are not all taken for leaders", async () => {
  const names = ["a:3000", "b:3000", "c:3000"];
  const model = new IggyModel("0.10", undefined, new ClusterModel(["10.0.0.1:1", "10.0.0.2:1", "10.0.0.3:1"]));
  const nodes = await brokerOn(model, names).nodes();
  expect(nodes.map(({ role }) => role)).toEqual(["up", "up", "up"]);
});

test("a poll that cannot be relayed is blamed on the missing leader, not on the nodes that answer", async () => {
  await using cluster = await startIggyCluster({ standIn: "0.10" });
  await using feed = await rawFeed(cluster);
  await feed.send("a");
  await cluster.nodes[0].server.kill();
  await expect(feed.store.records.log(0).last()).rejects.toMatchObject({
    code: "UNREACHABLE",
    reason: expect.stringContaining("is the leader at present"),
  });
});

test.each([
  ["a server", ["a:3000"]],
  ["a cluster", ["a:3000", "b:3000", "c:3000"]],
])("a send to %s whose topic is made anew meanwhile may be repeated, but only after a check", async (_, hosts) => {
  const model = new IggyModel("0.10", undefined, hosts.length > 1 ? new ClusterModel(hosts) : undefined);
  const remake = (request) => {
    if (!request.endsWith("/messages")) return;
    const { partitions } = model.topicsOf("kova").get("t");
    partitions[0].delete();
  };
  const broker = brokerOn(model, hosts, remake);
  await broker.createTopic({ name: "t", partitions: 1 });
  const checkedAt = broker.interruptions;
  await expect(broker.send("t", 0, [message("a")])).rejects.toMatchObject({ retriable: true });
  expect(broker.interruptions).toBeGreaterThan(checkedAt);
});

test("after a proxy's 404, plain polls are tried again once Iggy refuses the others", async () => {
  const model = new IggyModel("0.10");
  let isDenied = /\/messages\?/;
  const proxy = {
    answer: (request) => model.answer(isDenied.test(request.path) ? { ...request, path: "/nothing" } : request),
  };
  const broker = brokerOn(proxy, ["a:3000"]);
  await broker.createTopic({ name: "t", partitions: 1 });
  await broker.send("t", 0, [message("a")]);
  const poll = () => broker.poll("t", 0, { offset: 0 }, 9);
  expect(texts(await poll())).toEqual(["a"]);
  isDenied = /\/deferred/;
  await expect(poll()).rejects.toThrow();
  expect(texts(await poll())).toEqual(["a"]);
});
