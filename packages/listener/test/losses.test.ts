// What is lost gives a gap, and what only seems lost gives none.

import { feedStatus } from "@kova-feed/group";
import { createPublisher } from "@kova-feed/publisher";
import { DENIAL, iggySession, purgeTopic, until } from "@kova-feed/testkit";
import { describe, expect, test } from "vitest";
import { change, groupKit, headed } from "./group-kit.ts";

const at = (lsn, source = "ra 1") => headed(change("a", lsn), `1 ${source} ${lsn} 0 1000`);
const gap = (offsets, reason = "overflow") => headed({ kind: "gap", lsn: 1, reason, offsets });

const fail = () => Promise.reject(new Error("no"));

function answerOnce(proxy, pattern, reply) {
  const before = proxy.interrupted;
  proxy.impersonate((line) => (proxy.interrupted === before && pattern.test(line) ? reply : undefined));
  return until("the proxy has answered", () => proxy.interrupted > before);
}

describe("on any server", () => {
  const kit = groupKit();
  const sees = (...expected) => expect.poll(() => kit.seen).toEqual(expected);
  const purge = (topic = kit.feed.store.records) => purgeTopic(kit.iggy, topic);
  const hook = () => createPublisher({ config: kit.feed.config, role: () => "primary", logger: kit.logger });
  function publish(publisher, ...lsns) {
    for (const lsn of lsns) publisher.committed({ lsn, writes: [change("a", lsn)] });
    return publisher.flush({ timeoutMs: 60_000 });
  }
  const clockMovesOn = (nowMs = Date.now()) => until("the clock has moved on", () => Date.now() > nowMs + 1);

  test.each([
    ["a proxy's 404", { status: 404, body: "<h1>Not found</h1>" }],
    ["a proxy's empty 404", { status: 404 }],
    ["a proxy's 403", { status: 403, body: '{"message":"forbidden"}' }],
    ["a proxy's 200", { status: 200, body: "<h1>Welcome</h1>" }],
    ["a proxy's 413", { status: 413 }],
    ["Iggy's own 404 after a restart", DENIAL],
  ])("%s to every request for a moment is no gap, and stops nothing", async (_, reply) => {
    const { proxy, config } = await kit.proxied();
    await kit.feed.send(at(1), at(2));
    await kit.join({ config });
    await sees(1, 2);
    proxy.impersonate(() => (proxy.interrupted < 6 ? reply : undefined));
    await until("the proxy has answered", () => proxy.interrupted >= 6);
    await kit.feed.send(at(3));
    await sees(1, 2, 3);
  });

  test("G5: a purge after a group joined an empty topic is a gap, though another hook publishes next", async () => {
    await (await kit.join()).stop();
    const first = hook();
    await publish(first, 1, 2, 3, 4, 5);
    await first.close();
    await purge();
    const second = hook();
    await publish(second, 6, 7);
    await second.close();
    await kit.join();
    await sees("wiped", 6, 7);
  });

  test("G5: so is a purge under a hook that goes on, also once the topic is longer than before", async () => {
    await (await kit.join()).stop();
    const publisher = hook();
    await publish(publisher, 1, 2);
    await purge();
    await publish(publisher, 3, 4, 5);
    await publisher.close();
    await kit.join();
    await sees("wiped", 3, 4, 5);
    await kit.join({ group: "new", onNotice: undefined });
    await sees("wiped", 3, 4, 5, 3, 4, 5);
  });

  test("G5: a purge of the records that a group was to start with is a gap, whoever published them", async () => {
    await kit.feed.send(at(1), at(2));
    await (await kit.join({ onChange: fail })).stop();
    await purge();
    await kit.feed.send(at(3));
    await kit.join();
    await sees("wiped", 3);
  });

  test("G5: a restore under an idle hook is a gap where the lost writes were", async () => {
    await (await kit.join()).stop();
    const publisher = hook();
    await publish(publisher, 1);
    await kit.iggy.server.backUp();
    await publish(publisher, 2, 3);
    await kit.iggy.server.restore();
    await until("the hook has noticed", async () => (await kit.feed.notices()).length > 0);
    await publish(publisher, 4);
    await publisher.close();
    await kit.join();
    await sees(1, "wiped", 4);
  });

  test.each([
    ["is no gap if its publisher sends it again", [at(2), at(3)], [3]],
    ["is a gap if its publisher goes on", [at(4)], ["wiped", 4]],
    ["is a gap if a new hook follows", [at(4, "hb 0")], ["wiped", 4]],
    ["is no gap if another shard's relay is first", [at(7, "rb 1"), at(2), at(3)], [7, 3]],
  ])("G5: a tail that a running member has read and Iggy has lost %s", async (_, next, expected) => {
    await kit.feed.send(at(1));
    await kit.join({ leaseMs: 60_000 });
    await sees(1);
    await kit.iggy.server.backUp();
    await until("Iggy takes a record", () => kit.feed.send(at(2)).then(() => true));
    await sees(1, 2);
    await kit.iggy.server.restore();
    await until("Iggy takes records", () => kit.feed.send(...next).then(() => true));
    await sees(1, 2, ...expected);
  });

  test("G5: a restore that takes a dead letter back has its change handled again", async () => {
    const listener = await kit.join({ attempts: 1, onChange: fail });
    await kit.feed.send(at(1));
    await until("it is a dead letter", () => listener.status().deadLettered === 1);
    await kit.iggy.server.backUp();
    await until("Iggy takes a record", () => kit.feed.send(at(2)).then(() => true));
    await until(
      "that is saved too",
      async () => listener.status().deadLettered === 2 && !(await kit.report()).lagRecords,
    );
    await kit.iggy.server.restore();
    await until("Iggy takes it again", () => kit.feed.send(at(2)).then(() => true));
    await expect
      .poll(async () => (await kit.deadLetters()).map(({ payload }) => JSON.parse(payload).lsn))
      .toEqual([1, 2]);
  });

  test("a new group from the start is not stopped by a gap before its first record, but is by a later one", async () => {
    await kit.feed.store.notices.append(0, [gap([0])]);
    await kit.feed.send(at(1));
    await clockMovesOn();
    await kit.feed.store.notices.append(0, [gap([1])]);
    await expect((await kit.join({ onNotice: undefined })).done).rejects.toMatchObject({ code: "GAP" });
    expect(kit.seen).toEqual([1]);
  });

  test("nobody from the start hears of a gap among records that were since deleted", async () => {
    await kit.feed.send(at(1), at(2), at(3));
    await kit.feed.store.notices.append(0, [gap([3])]);
    await kit.feed.store.records.delete();
    await kit.feed.send(at(4));
    await kit.join();
    await sees(4);
    await kit.feed.send(at(5), at(6), at(7));
    await sees(4, 5, 6, 7);
  });

  async function deadLetter(listener, ...lsns) {
    const before = listener.status().deadLettered;
    await kit.feed.send(...lsns.map((lsn) => at(lsn)));
    await until("they are dead letters", () => listener.status().deadLettered === before + lsns.length);
  }

  test("a purge of redriven dead letters hides none of the next ones", async () => {
    let broken = true;
    const listener = await kit.join({ attempts: 1, onChange: ({ lsn }) => (broken ? fail() : kit.seen.push(lsn)) });
    await deadLetter(listener, 1, 2);
    broken = false;
    await (await kit.admin()).redrive();
    await sees(1, 2);
    await purge((await kit.letterTopics())[0]);
    broken = true;
    await deadLetter(listener, 3, 4, 5);
    expect(await kit.deadLetters()).toMatchObject(Array(3).fill({ redriving: false }));
    broken = false;
    await (await kit.admin()).redrive();
    await sees(1, 2, 3, 4, 5);
  });

  test("a redrive skips no letter when Iggy denies their topic for a moment", async () => {
    const first = await kit.join({ attempts: 1, onChange: fail });
    await deadLetter(first, 1, 2);
    await first.stop();
    await (await kit.admin()).redrive();
    const { proxy, config } = await kit.proxied();
    proxy.impersonate((line) => (line.includes(".letters.") && proxy.interrupted < 6 ? DENIAL : undefined));
    await kit.join({ config });
    await sees(1, 2);
  });

  test("one 404 for the list of options does not make new topics less than durable", async () => {
    const { proxy, config } = await kit.proxied();
    await Promise.all([answerOnce(proxy, /options/, { status: 404 }), kit.join({ config })]);
    expect((await kit.feed.store.records.info()).durable).toBe(true);
  });

  test("a stopped group's lag counts partitions that were added, and records at offsets that it had passed", async () => {
    await kit.feed.send(at(1), at(2), at(3));
    const listener = await kit.join();
    await sees(1, 2, 3);
    await listener.stop();
    await purge();
    await kit.feed.send(at(4));
    await (await iggySession(kit.iggy))(`/streams/kova/topics/${kit.feed.config.topic}/partitions`, {
      partitions_count: 1,
    });
    await until("the partition takes records", () => kit.feed.store.records.send(1, [at(5), at(6)]).then(() => true));
    expect(await kit.report()).toMatchObject({
      lagRecords: 3,
      problem: { reason: expect.stringContaining("partitions") },
    });
  });
});

describe("on the stand-in, since a test cannot fill a real server's disk or make it trim", () => {
  const kit = groupKit({ standIn: "edge" });
  const tear = (suffix = "") => kit.iggy.standIn.tear("kova", kit.feed.config.topic + suffix);

  test("records that Iggy counts and does not serve are a problem for the member and in status", async () => {
    await kit.feed.send(at(1));
    const listener = await kit.join();
    tear();
    await kit.feed.send(at(2), at(3));
    expect(await feedStatus(kit.feed.store)).toMatchObject({
      healthy: false,
      problem: { code: "DAMAGED", reason: expect.stringMatching(/counts 3 .* only 1/) },
    });
    await expect.poll(() => listener.status().problem?.code).toBe("DAMAGED");
  });

  test("a change is not passed while its dead letter cannot be read back, and is once that topic is deleted", async () => {
    await kit.feed.send(at(1));
    const listener = await kit.join({ attempts: 1, onChange: fail, stopTimeoutMs: 0 });
    await expect.poll(() => listener.status().deadLettered).toBe(1);
    const [topic] = await kit.letterTopics();
    kit.iggy.standIn.tear("kova", topic.name);
    await kit.feed.send(at(2));
    await expect.poll(() => listener.status()).toMatchObject({ deadLettered: 1, problem: { code: "DAMAGED" } });
    await topic.delete();
    await expect.poll(() => listener.status().deadLettered).toBe(2);
    expect(await kit.deadLetters()).toHaveLength(1);
  });

  test("G5: a hook whose records are not served does not flush, and a gap follows the repair", async () => {
    await kit.join();
    tear();
    const publisher = createPublisher({ config: kit.feed.config, role: () => "primary", logger: kit.logger });
    publisher.committed({ lsn: 1, writes: [change("a", 1)] });
    await expect.poll(() => publisher.status().problem?.code).toBe("DAMAGED");
    expect(await publisher.flush({ timeoutMs: 10 })).toBe(false);
    await purgeTopic(kit.iggy, kit.feed.store.records);
    await expect.poll(() => kit.seen).toEqual(["wiped"]);
    expect(await publisher.close()).toBe(true);
  });

  test("G5: a flush or close that ends while damage is still being confirmed is false", async () => {
    await kit.feed.store.ensure();
    tear();
    const publisher = createPublisher({ config: kit.feed.config, role: () => "primary", logger: kit.logger });
    publisher.committed({ lsn: 1, writes: [change("a", 1)] });
    await until(
      "it suspects damage",
      async () => !(await publisher.flush({ timeoutMs: 20 })) && publisher.status().published,
    );
    expect(await publisher.close({ timeoutMs: 0 })).toBe(false);
  });

  test("nobody from the start hears of a gap among records that retention has removed", async () => {
    await kit.feed.send(at(1));
    await kit.feed.store.notices.append(0, [gap([1])]);
    await kit.feed.send(at(2), at(3));
    kit.iggy.standIn.trim("kova", kit.feed.config.topic, 2);
    await kit.join();
    await expect.poll(() => kit.seen).toEqual([3]);
  });
});
