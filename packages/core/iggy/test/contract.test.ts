// One suite for the real server and for each version that the stand-in imitates, so that the stand-in cannot drift.

import { settingsOf } from "@kova-feed/config";
import { OutageTracker } from "@kova-feed/runtime";
import {
  hasRealIggy,
  iggyUser,
  memoryLogger,
  overTcp,
  purgeTopic,
  rawFeed,
  startIggy,
  until,
} from "@kova-feed/testkit";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openStore } from "../src/connect.ts";

const standIns = process.env.KOVA_TEST_IGGY === "real" ? [] : ["0.8", "edge", "0.9", "0.10"];
const servers = [
  ...standIns.map((standIn) => ({ name: `the stand-in as ${standIn}`, standIn })),
  ...((await hasRealIggy()) ? [{ name: "real Iggy" }] : []),
];
const message = (text, header) => ({ payload: Buffer.from(text), header });
const texts = (messages) => messages.map(({ payload }) => payload.toString());
// 0.8 shows a topic to others a moment before it is ready. That is BUSY, which the product retries in this way.
const retried = (attempt) => new OutageTracker(memoryLogger(), "").retry(attempt, AbortSignal.timeout(20_000));

describe.each(servers)("$name", ({ standIn }) => {
  let iggy;
  beforeAll(async () => {
    iggy = await startIggy({ standIn });
    return () => iggy[Symbol.asyncDispose]();
  });
  const opened = [];
  const open = async (more) => opened[opened.push(await rawFeed(iggy, more)) - 1].store;
  afterAll(() => Promise.all(opened.map((feed) => feed[Symbol.asyncDispose]())));

  test("creates its stream and durable topics on first use, also when several race", async () => {
    const stores = await Promise.all(
      [1, 2, 3].map(() => open({ stream: "a new/stream é", topic: "a.b c", partitions: 3 })),
    );
    expect(await stores[0].list("group")).toEqual([]);
    expect(await Promise.all(stores.map((store) => retried(() => store.ensure())))).toEqual(
      Array(3).fill({ partitions: 3, durable: true }),
    );
  });

  test("gives back payloads and headers by partition, from an offset, a time or the end", async () => {
    const { records } = await open({ partitions: 2 });
    await records.append(1, [message("a", "1 h 0 1 0 5"), message("é")]);
    const log = records.log(1);
    const [first, second] = await log.poll({ offset: 0 }, 10);
    expect([first, second]).toMatchObject([
      { offset: 0, header: "1 h 0 1 0 5" },
      { offset: 1, header: undefined },
    ]);
    expect(Math.abs(first.stamp - Date.now())).toBeLessThan(3_600_000);
    await until("the clock has moved on", () => Date.now() > second.stamp + 1);
    await records.send(1, [message("c")]);
    expect(texts(await log.poll({ offset: 1 }, 10))).toEqual(["é", "c"]);
    expect(texts(await log.poll({ stamp: second.stamp + 1 }, 10))).toEqual(["c"]);
    expect(await log.poll({ stamp: Date.now() + 60_000 }, 10)).toEqual([]);
    expect(await log.poll({ offset: 3 }, 10)).toEqual([]);
    expect(await log.poll({ offset: 900 }, 10)).toEqual([]);
    expect((await log.last()).offset).toBe(2);
    expect(await log.describe()).toEqual({ currentOffset: 2, messages: 3, durable: true });
    expect(await records.log(0).last()).toBeUndefined();
  });

  test("keeps the second header, and a purge gives offsets out again", async () => {
    const { records } = await open();
    await records.append(0, [message("a"), message("b")]);
    await purgeTopic(iggy, records);
    await records.send(0, [{ ...message("c", "first"), meta: '{"second":1}' }]);
    expect(await records.log(0).poll({ offset: 0 }, 5)).toMatchObject([
      { offset: 0, header: "first", meta: '{"second":1}' },
    ]);
  });

  test("keeps headers of every length that Iggy allows", async () => {
    const { records } = await open();
    const sent = Array.from({ length: 255 }, (_, index) => ({
      header: "h".repeat(index + 1),
      meta: "m".repeat(255 - index),
    }));
    await records.append(
      0,
      sent.map((headers) => ({ ...message("a"), ...headers })),
    );
    expect(await records.poll(0, { offset: 0 }, 300)).toMatchObject(sent);
  });

  test("a missing topic reads as empty and refuses a send", async () => {
    const { records } = await open();
    await records.ensure();
    await records.delete();
    expect(await records.info()).toBeUndefined();
    expect(await records.log(0).poll({ offset: 0 }, 1)).toEqual([]);
    await expect(records.send(0, [message("a")])).rejects.toMatchObject({ code: "NOT_FOUND" });
  });

  test("G5: what was confirmed outlasts kill -9, and the login is renewed", async () => {
    const { records } = await open();
    for (let count = 0; count < 20; count++) await records.append(0, [message(`${count}`)]);
    await iggy.server.kill();
    await expect(records.send(0, [message("x")])).rejects.toMatchObject({ code: "UNREACHABLE", retriable: true });
    await iggy.server.start();
    const log = records.log(0);
    expect(String((await until("Iggy answers", () => log.last())).payload)).toBe("19");
    await records.send(0, [message("next")]);
    expect(texts(await log.poll({ offset: 19 }, 5))).toEqual(["19", "next"]);
  });

  test("a request over the limit is refused as too large", async ({ skip }) => {
    skip(overTcp(), "TCP has no limit of 2 MB");
    const { records } = await open();
    await records.append(0, [message("x".repeat(1_400_000))]);
    await expect(records.send(0, [message("x".repeat(1_510_000))])).rejects.toMatchObject({ code: "TOO_LARGE" });
  });

  test("a poll of large messages stays bounded", async () => {
    const { records } = await open();
    for (let count = 0; count < 20; count++) await records.append(0, [message("x".repeat(1_300_000))]);
    const polled = await records.log(0).poll({ offset: 0 }, 1_000);
    expect(polled[0].offset).toBe(0);
    expect(polled.length).toBeLessThan(13);
  });

  test("G8: of writers that race on a register, one wins each version", async () => {
    const stores = await Promise.all([1, 2, 3, 4].map(() => open({ topic: "race" })));
    const won = [];
    const race = async (register) => {
      while (won.length < 40) {
        const { version, value = 0 } = await register.read();
        if (await retried(() => register.write(version, value + 1))) won.push(value + 1);
      }
    };
    await Promise.all(stores.map((store) => race(store.register(store.group("g", 1).leases, 0, 60_000))));
    expect(won.sort((a, b) => a - b)).toEqual(won.map((_, index) => index + 1));
    const { leases } = stores[0].group("g", 1);
    await leases.send(0, Array(100).fill(message("stray")));
    expect((await stores[0].register(leases, 0).read()).value).toBe(won.length);
    expect(await stores[0].list("group")).toEqual(["g"]);
  });

  test("a wrong password is final, and is not repeated", async () => {
    const error = await (await open({ password: "not-this-one" })).ensure().catch((caught) => caught);
    expect(error).toMatchObject({ code: "LOGIN_REFUSED", retriable: false });
    expect(error.message).not.toContain("not-this-one");
    await expect((await open({ token: "nor-this" })).ensure()).rejects.toMatchObject({ code: "LOGIN_REFUSED" });
  });

  test("the documented permissions are enough, by access token too, and a reader may not send", async () => {
    const reading = ["read_streams", "read_topics", "poll_messages"];
    const { token } = await iggyUser(iggy, "writer", [...reading, "manage_streams", "manage_topics", "send_messages"]);
    const writer = await openStore(settingsOf({ address: iggy.config.address, token, stream: "own" }), memoryLogger());
    await writer.records.append(0, [message("a")]);
    await writer.close();
    const { username, password } = await iggyUser(iggy, "reader", reading);
    const reader = await open({ username, password, stream: "own", topic: "changes" });
    expect(texts(await reader.records.log(0).poll({ offset: 0 }, 1))).toEqual(["a"]);
    await expect(reader.records.send(0, [message("b")])).rejects.toMatchObject({ code: "FORBIDDEN" });
    expect((await reader.broker.describe()).version).toBeUndefined();
    expect(await (await open()).broker.describe()).toEqual(
      overTcp() && !iggy.standIn
        ? { transport: "tcp" }
        : { transport: "http", version: expect.stringMatching(/^0\.|edge/) },
    );
  });
});
