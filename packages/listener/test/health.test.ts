// A group is healthy only while its work moves, and nothing holds the work up that need not.
import { Child, until } from "@kova-feed/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { UnrecoverableError } from "../src/index.ts";
import { change, groupKit } from "./group-kit.ts";

const kit = groupKit();
const sees = (...expected) => expect.poll(() => kit.seen).toEqual(expected);
const fail = () => Promise.reject(new Error("no carrier"));
const never = () => new Promise(() => {});

test("when only polls of the records fail, status says so, the log says so once, and a standby takes over", async () => {
  const { proxy, config } = await kit.proxied();
  const cutOff = await kit.join({ config });
  await until("it is active", () => cutOff.status().state === "active");
  await kit.feed.send(change("first", 0));
  await sees(0);
  const linesBefore = kit.logger.lines.length;
  proxy.impersonate((line) => (line.includes(`/${config.topic}/messages`) ? { status: 502 } : undefined));
  await expect.poll(kit.report).toMatchObject({ healthy: false, problem: { code: "UNREACHABLE" } });
  await until("it has failed for longer than a renewal takes", () => proxy.interrupted > 8);
  expect(kit.logger.lines.slice(linesBefore)).toEqual([expect.stringContaining("cannot be reached")]);
  await kit.feed.send(change("a", 1));
  const standby = await kit.join();
  await sees(0, 1);
  await expect.poll(kit.report).toMatchObject({ healthy: true, members: [standby.status().member] });
});

test("one call that hangs while others finish is SLOW_HANDLER, with its document", async () => {
  const onChange = ({ id, lsn }) => (id === "hangs" ? never() : kit.seen.push(lsn));
  const listener = await kit.join({ concurrency: 2, leaseMs: 600_000, stopTimeoutMs: 0, onChange });
  await kit.feed.send(change("hangs", 1), change("b", 2));
  await sees(2);
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + 61_000);
  onTestFinished(() => clock.mockRestore());
  await kit.feed.send(change("c", 3));
  await sees(2, 3);
  expect(listener.status().problem).toMatchObject({ code: "SLOW_HANDLER", reason: expect.stringContaining("hangs") });
});

test("a call past timeoutMs has its own signal aborted and counts as an attempt", async () => {
  const signals = [];
  const onChange = ({ id, lsn }, { signal }) =>
    id === "hangs" ? signals.push(signal) && never() : kit.seen.push([lsn, signal.aborted]);
  await kit.feed.send(change("hangs", 1), change("b", 2));
  await kit.join({ timeoutMs: 20, attempts: 2, onChange });
  await sees([2, false]);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
  expect(await kit.deadLetters()).toMatchObject([{ attempts: 2, error: expect.stringContaining("timeoutMs") }]);
});

test.each([0, 1.5, "1s", 2 ** 31])("timeoutMs %j is refused", async (timeoutMs) => {
  await expect(kit.join({ timeoutMs })).rejects.toThrow("timeoutMs is not valid");
});

test("a change that is being retried does not hide that all before it became dead letters", async () => {
  const onChange = ({ lsn }) => {
    throw lsn > 5 ? new Error("away") : new UnrecoverableError("no carrier");
  };
  const listener = await kit.join({ onChange });
  await kit.feed.send(...[1, 2, 3, 4, 5, 6].map((lsn) => change("a", lsn)));
  await expect.poll(() => listener.status().retried).toBeGreaterThan(0);
  expect(listener.status().problem.code).toBe("DEAD_LETTERS");
});

test("a group that makes a dead letter of every change is unhealthy until one succeeds, and its letters are counted", async () => {
  let broken = true;
  await kit.join({ attempts: 1, onChange: ({ lsn }) => (broken ? fail() : kit.seen.push(lsn)) });
  await kit.feed.send(change("a", 1, { after: { pad: "x".repeat(600_000) } }));
  await expect.poll(kit.report).toMatchObject({ healthy: true, deadLetters: 1, lagRecords: 0 });
  await kit.feed.send(...[2, 3, 4, 5].map((lsn) => change("a", lsn)));
  const problem = { code: "DEAD_LETTERS", reason: expect.stringContaining("no carrier") };
  await expect.poll(kit.report).toMatchObject({ healthy: false, deadLetters: 5, problem });
  broken = false;
  await (await kit.admin()).redrive();
  await expect.poll(kit.report).toMatchObject({ healthy: true, deadLetters: 0 });
});

test("a notice that nobody receives does not wait for a document that keeps failing", async () => {
  await kit.feed.store.notices.append(0, [
    { payload: Buffer.from('{"kind":"drop","ns":"db.x","lsn":1,"offsets":[1]}') },
  ]);
  await kit.feed.send(change("bad", 1), change("b", 2));
  await kit.join({
    concurrency: 8,
    onNotice: undefined,
    onChange: ({ id, lsn }) => (id === "bad" ? fail() : kit.seen.push(lsn)),
  });
  await sees(2);
});

/** A member in a process of its own. It dies of the id "poison", hangs on "slow", and prints each call. */
function member(options) {
  const script = `import { listen } from "${new URL("../dist/index.js", import.meta.url)}";
    import { setTimeout as sleep } from "node:timers/promises";
    import { writeSync } from "node:fs";
    async function handle(changes, { attempt }) {
      for (const { id } of changes) writeSync(1, id + " " + attempt + "\\n");
      await sleep(changes.some(({ id }) => id === "slow") ? 1e6 : 5);
      if (changes.some(({ id }) => id === "poison")) process.kill(process.pid, "SIGKILL");
    }
    const options = ${JSON.stringify({ config: kit.feed.config, group: "g", from: "start", leaseMs: 1_000, ...options })};
    const handler = options.batchSize ? { onBatch: handle } : { onChange: (change, context) => handle([change], context) };
    await (await listen({ ...options, ...handler })).done;`;
  const child = new Child(["--input-type=module", "-e", script]);
  onTestFinished(() => child.kill());
  return child;
}

test.each([
  { partitions: 1, concurrency: 4 },
  { partitions: 1, batchSize: 10 },
  { partitions: 2, concurrency: 4 },
])(
  "a change that kills its process becomes a dead letter, and no other does: %j",
  async ({ partitions, ...options }) => {
    await kit.feed.store.broker.createTopic({ name: kit.feed.config.topic, partitions });
    const records = (...ids) => ids.map((id, lsn) => ({ payload: Buffer.from(JSON.stringify(change(id, lsn))) }));
    await until("the topic takes records", () =>
      kit.feed.store.records.send(0, records("a", "b", "poison", "c", "d")).then(() => true),
    );
    if (partitions > 1) await kit.feed.store.records.send(1, records(..."efghijklmnop"));
    const config = { ...kit.feed.config, partitions };
    const isDone = async () => (await kit.report())?.lagRecords === 0;
    let deaths = 0;
    for (; deaths < 8; deaths++) {
      const child = member({ ...options, config, attempts: 3 });
      await until("it dies or is done", async () => !child.running || (child.lines.length > 0 && (await isDone())));
      if (child.running) break;
    }
    expect((await kit.deadLetters()).map(({ payload, error }) => [JSON.parse(payload).id, error])).toEqual([
      ["poison", expect.stringContaining("died 3 times")],
    ]);
  },
);

test("members that are killed for another reason cost the running change none of its attempts", async () => {
  await kit.feed.send(change("slow", 1));
  for (const _ of [1, 2, 3]) {
    const child = member({ attempts: 1 });
    await child.prints("slow 1");
    await child.kill();
  }
  await kit.join({ attempts: 1, onChange: ({ lsn }, { attempt }) => kit.seen.push([lsn, attempt]) });
  await sees([1, 1]);
});
