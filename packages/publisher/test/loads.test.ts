// A hook's loads: first loads, backfills and what a wrong scan does to them.
import { feedStatus } from "@kova-feed/group";
import { listen } from "@kova-feed/listener";
import { createPublisher } from "@kova-feed/publisher";
import { memoryLogger, rawFeed, startIggy } from "@kova-feed/testkit";
import { finished, owned } from "@kova-feed/testkit/kit";
import { ObjectId } from "bson";
import { beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";

const NS = "db.c";
const logger = memoryLogger();

let iggy;
let feed;
beforeAll(async () => {
  iggy = await startIggy();
  return () => iggy[Symbol.asyncDispose]();
});
beforeEach(async () => {
  feed = owned(await rawFeed(iggy, { spool_dir: false }));
});

/** Its ids are given in their order. `node(more)` starts a hook on its data. */
function serverWith(ids) {
  const server = { lsn: 1, documents: new Map(ids.map((_id) => [String(_id), { _id, n: 1 }])), afters: [] };
  server.read = ({ after, limit }) => {
    server.afters.push(after);
    const later = ids.slice(ids.findIndex((id) => String(id) === String(after)) + 1);
    return {
      documents: later.flatMap((id) => server.documents.get(String(id)) ?? []).slice(0, limit),
      lsn: server.lsn,
    };
  };
  server.node = (more) => {
    const node = { role: "primary" };
    const reads = { collections: () => [NS], scan: server.read };
    node.hook = createPublisher({ config: feed.config, role: () => node.role, logger, ...reads, ...more });
    node.write = (id, n) => {
      const before = server.documents.get(String(id));
      const after = n === undefined ? undefined : { _id: id, n };
      server.documents.set(String(id), after);
      const op = !before ? "insert" : after ? "update" : "delete";
      node.hook.committed({ lsn: ++server.lsn, writes: [{ op, ns: NS, id, before, after }] });
    };
    onTestFinished(() => node.hook.close({ timeoutMs: 0 }));
    return node;
  };
  return server;
}

async function summing() {
  const sum = { total: 0, loads: 0, gaps: [] };
  const onChange = ({ before, after }) => {
    sum.total += (after.n ?? 0) - (before.n ?? 0);
  };
  const onNotice = ({ kind, load, message }) => {
    if (kind === "gap") sum.gaps.push(message);
    if (load?.last) sum.loads++;
  };
  owned(
    await listen({ config: feed.config, logger, group: "g", when: { ns: NS }, from: "snapshot", onChange, onNotice }),
  );
  return sum;
}

const upTo = (count) => Array.from({ length: count }, (_, index) => index);
const isRunning = () => expect.poll(async () => (await feedStatus(feed.store)).hooks.length).toBeGreaterThan(0);
const ids = async () => (await feed.records()).map(({ id }) => id);

test("writes that are sent while a scan runs are counted once, and the scan delays none of them", async () => {
  const server = serverWith([1, 2, 3, 4]);
  server.documents.delete("3");
  let answer;
  const scan = (request) => {
    const result = server.read(request);
    return answer ? result : new Promise((resolve) => (answer = () => resolve(result)));
  };
  const node = server.node({ scan });
  node.write(1, 1);
  const sum = await summing();
  await expect.poll(() => answer).toBeDefined();
  node.write(1, 10);
  node.write(2, undefined);
  node.write(3, 100);
  await expect.poll(ids).toEqual([1, 1, 2, 3]);
  answer();
  await expect.poll(() => sum).toEqual({ total: 111, loads: 1, gaps: [] });
});

test("a new primary goes on with a load, from an id of the same type", async () => {
  const order = [7, "b", "f".repeat(24), ...upTo(6).map((n) => new ObjectId(String(n).repeat(24)))];
  const server = serverWith(order);
  const stalling = (request) => (request.after === undefined ? server.read({ limit: 5 }) : new Promise(() => {}));
  const first = server.node({ scan: stalling });
  const second = server.node();
  second.role = "follower";
  const sum = await summing();
  await expect.poll(async () => (await ids()).length).toBe(5);
  for (const id of order) first.write(id, 2);
  first.role = "follower";
  second.role = "primary";
  for (const id of order) second.write(id, 3);
  await expect.poll(() => sum).toEqual({ total: 3 * order.length, loads: 1, gaps: [] });
  expect(server.afters[1]).toEqual(order[4]);
});

test("a backfill publishes no redacted field, and refuses a slip in the name", async () => {
  const server = serverWith(upTo(250));
  server.node({ config: { ...feed.config, redact: { [NS]: ["n"] } }, collections: () => [NS, "db.orders"] });
  await isRunning();
  expect(await finished(feed.config, "backfill", NS)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("250"),
  });
  expect((await feed.records()).map(({ after }) => after)).toEqual(upTo(250).map((_id) => ({ _id })));
  expect((await finished(feed.config, "backfill", "db.Orders")).stderr).toContain('Did you mean "db.orders"?');
});

test("groups seek loads a group again", async () => {
  serverWith(upTo(3)).node();
  const sum = await summing();
  await expect.poll(() => sum.loads).toBe(1);
  expect(await finished(feed.config, "groups", "seek", "g", "snapshot")).toMatchObject({ code: 0 });
  await expect.poll(() => sum).toEqual({ total: 6, loads: 2, gaps: [] });
});

test.each([
  ["throws", () => Promise.reject(new Error("the index is gone")), "threw: the index is gone"],
  ["goes backwards", () => ({ documents: [], lsn: 1 }), "went backwards, to lsn 1 after 2"],
  ["is out of order", () => ({ documents: [{ _id: "a" }, { _id: 1 }], lsn: 2 }), "out of order"],
  ["ignores after", () => ({ documents: [{ _id: 1 }], lsn: 2 }), "not beyond `after`"],
  [
    "ignores limit",
    () => ({ documents: upTo(101).map((_id) => ({ _id })), lsn: 2 }),
    "101 documents for a limit of 100",
  ],
  ["gives a list", () => [], "did not give documents and an lsn"],
  ["gives no _id", () => ({ documents: [{ id: 1 }], lsn: 2 }), "has no _id"],
])("a scan that %s fails its load with the cause, and commits go on", async (_, scan, cause) => {
  const node = serverWith([]).node({ scan });
  node.write(1, 1);
  const listener = owned(await listen({ config: feed.config, logger, group: "g", snapshots: true, onChange() {} }));
  await expect(listener.load({ ns: NS })).rejects.toThrow(cause);
  node.write("later", 1);
  await expect.poll(ids).toContain("later");
  expect(node.hook.status().problem).toBeUndefined();
});

test("without scan, each load fails at once and says what to add", async () => {
  serverWith([]).node({ scan: undefined, collections: undefined });
  await isRunning();
  const fix = "Pass `scan` and `collections` to createPublisher";
  await expect(summing()).rejects.toThrow(fix);
  expect(await feed.store.list("group")).toEqual([]);
  const listener = owned(await listen({ config: feed.config, logger, group: "g", snapshots: true, onChange() {} }));
  await expect(listener.load({ ns: NS })).rejects.toThrow(fix);
  expect((await finished(feed.config, "backfill", NS)).stderr).toContain(fix);
  expect(() => serverWith([]).node({ collections: undefined })).toThrow("collections is not a function");
});

test("a commit that comes long after a scan that included it is reported with a gap", async () => {
  const server = serverWith([1]);
  const node = server.node({ scan: (request) => ({ ...server.read(request), lsn: 2 }) });
  const sum = await summing();
  await expect.poll(() => sum.loads).toBe(1);
  node.write(1, 5);
  await expect.poll(() => sum.gaps).toEqual([expect.stringContaining("may have counted it twice")]);
});

test("an lsn that goes backwards shows in status, also after a restart", async () => {
  const problems = async () => (await feedStatus(feed.store)).hooks.map(({ problem }) => problem?.reason);
  const server = serverWith([]);
  const first = server.node();
  server.lsn = 99;
  first.write(1, 1);
  await first.hook.close();
  server.lsn = 0;
  const restarted = server.node();
  restarted.write(1, 2);
  await expect.poll(problems).toEqual([expect.stringContaining("from 100 to 1,")]);
  server.lsn = 200;
  restarted.write(1, 3);
  await expect.poll(problems).toEqual([undefined]);
  server.lsn = 150;
  restarted.write(1, 4);
  server.lsn = 300;
  restarted.write(1, 5);
  await expect.poll(problems).toEqual([expect.stringContaining("from 201 to 151,")]);
});
