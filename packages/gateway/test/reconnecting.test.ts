import { FaultProxy, until } from "@kova-feed/testkit";
import { EventSource } from "eventsource";
import { expect, onTestFinished, test } from "vitest";
import { gatewayKit, headed, record } from "./gateway-kit.ts";

const kit = gatewayKit();

async function proxyTo(address) {
  const proxy = await FaultProxy.start(Number(/:(\d+)/.exec(address)[1]));
  onTestFinished(() => proxy[Symbol.asyncDispose]());
  return proxy;
}

/** Resolves once the client has been given an id, with or without data. */
async function follow(url) {
  const client = { seen: [], text: "", opened: 0 };
  const watching = async (...request) => {
    const reply = await fetch(...request);
    const note = new TransformStream({
      transform(chunk, stream) {
        stream.enqueue(chunk);
        client.text += Buffer.from(chunk);
      },
    });
    return new Response(reply.body.pipeThrough(note), reply);
  };
  const source = new EventSource(`${url}/v1/events`, { fetch: watching });
  onTestFinished(() => source.close());
  source.onopen = () => client.opened++;
  source.onmessage = ({ data }) => client.seen.push(JSON.parse(data).lsn);
  source.addEventListener("notice", ({ data }) => client.seen.push(data));
  await until("the stream has begun", () => client.text.includes("retry"));
  return client;
}

async function seenUpToMarker(client) {
  await kit.feed.send(headed(record(9)));
  await until("the marker has come", () => client.seen.includes(9));
  return client.seen;
}

async function gatewayWithoutIggy() {
  const iggy = await proxyTo(kit.feed.config.address);
  const gateway = await kit.serve({ address: iggy.inFrontOf(kit.feed.config.address) });
  iggy.break("refuse");
  await until("the gateway knows", async () => (await gateway.get("/healthz")).status === 503);
  return { gateway, iggy };
}

test("npm's eventsource loses nothing when it reconnects before the first record", async () => {
  await kit.feed.send(headed(record(1)));
  const { url } = await kit.serve();
  const line = await proxyTo(url);
  const client = await follow(line.inFrontOf(url));
  line.break("refuse");
  await kit.feed.send(headed(record(2)));
  line.heal();
  await until("it is back", () => client.opened === 2);
  expect(await seenUpToMarker(client)).toEqual([2, 9]);
});

test("a stream opened while Iggy is away starts at the time it was opened", async () => {
  await kit.feed.send(headed(record(1)));
  const { gateway, iggy } = await gatewayWithoutIggy();
  const client = await follow(gateway.url);
  await kit.feed.send(headed(record(2)));
  const before = client.text.length;
  iggy.heal();
  await until("the stream has a place", () => client.text.slice(before).includes("id: "));
  expect(await seenUpToMarker(client)).toEqual([2, 9]);
});

test("a stream opened while Iggy is away keeps its start when it reconnects", async () => {
  await kit.feed.send(headed(record(1)));
  const { gateway, iggy } = await gatewayWithoutIggy();
  const line = await proxyTo(gateway.url);
  const client = await follow(line.inFrontOf(gateway.url));
  line.break("refuse");
  await kit.feed.send(headed(record(2)));
  iggy.heal();
  await until("the gateway reads again", async () => (await gateway.get("/healthz")).ok);
  line.heal();
  await until("it is back", () => client.opened === 2);
  expect(await seenUpToMarker(client)).toEqual([2, 9]);
});
