// A hook with nothing but the README's six keys: what `status` and the readers learn when its server dies.
import { feedStatus } from "@kova-feed/group";
import { createPublisher } from "@kova-feed/publisher";
import { Child, memoryLogger, rawFeed, scratchDirectory, startIggy } from "@kova-feed/testkit";
import { finished, owned } from "@kova-feed/testkit/kit";
import { beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";

const PUBLISHER = new URL("../dist/index.js", import.meta.url);

let iggy;
let feed;
beforeAll(async () => {
  iggy = await startIggy();
  return () => iggy[Symbol.asyncDispose]();
});
beforeEach(async () => {
  await iggy.server.start();
  feed = owned(await rawFeed(iggy));
});

const insert = (lsn, after = {}, ns = "db.c") => ({ lsn, writes: [{ op: "insert", ns, id: lsn, after }] });
const lsns = async () => (await feed.records()).map(({ lsn }) => lsn);
const reasons = async () => (await feed.notices()).map(({ reason }) => reason);
const hookStates = async () => (await feedStatus(feed.store)).hooks.map(({ state }) => state);

function open(more, role = () => "primary") {
  const publisher = createPublisher({ config: { ...feed.config, ...more }, role, logger: memoryLogger() });
  onTestFinished(() => publisher.close({ timeoutMs: 0 }));
  return publisher;
}

/** A primary that has published write 1. At SIGUSR2 it commits write 2, and is killed before it can send that. */
async function startServer(more) {
  const script = `import { createPublisher } from "${PUBLISHER}";
    const feed = createPublisher({ config: ${JSON.stringify({ ...feed.config, ...more })}, role: () => "primary" });
    process.on("SIGUSR2", () => {
      feed.committed(${JSON.stringify(insert(2))});
      process.kill(process.pid, "SIGKILL");
    });
    feed.committed(${JSON.stringify(insert(1))});
    await feed.flush({ timeoutMs: 60_000 });
    console.log("flushed");
    setInterval(() => {}, 1_000);`;
  const child = owned(new Child(["--input-type=module", "-e", script]));
  await child.prints("flushed");
  const crash = () => {
    child.process.kill("SIGUSR2");
    return child.ended;
  };
  return { crash };
}

function anotherMachine() {
  const directory = scratchDirectory();
  onTestFinished(() => directory[Symbol.dispose]());
  return { spool_dir: directory.path };
}

test("G5: a crash makes status unhealthy, and the restart reports one gap", async () => {
  const server = await startServer();
  expect(await finished(feed.config, "status")).toMatchObject({ code: 0, stdout: expect.stringContaining("HOOK") });
  await server.crash();
  await expect.poll(hookStates).toEqual(["down"]);
  expect(await finished(feed.config, "status")).toMatchObject({ code: 1, stdout: expect.stringContaining("has died") });
  const restarted = open();
  expect(await restarted.flush({ timeoutMs: 60_000 })).toBe(true);
  expect(await hookStates()).toEqual(["running"]);
  expect(await lsns()).toEqual([1]);
  expect(await feed.notices()).toMatchObject([{ reason: "unclean_stop", fromLsn: 1 }]);
});

test("G5: the next primary reports the gap of a server that had no spool, with no write of its own", async () => {
  await (await startServer({ spool_dir: false })).crash();
  open(anotherMachine());
  await expect.poll(reasons).toEqual(["unclean_stop"]);
  await expect.poll(hookStates).toEqual(["running"]);
});

test("G5: a dead hook is retired with a gap, and a running one is not", async () => {
  const server = await startServer();
  const [{ name }] = (await feedStatus(feed.store)).hooks;
  expect((await finished(feed.config, "hook", "retire", name)).stderr).toContain("is running");
  await server.crash();
  await expect.poll(hookStates).toEqual(["down"]);
  expect((await finished(feed.config, "hook", "retire", name)).code).toBe(0);
  expect(await reasons()).toEqual(["unclean_stop"]);
  expect(await feedStatus(feed.store)).toMatchObject({ healthy: true, hooks: [] });
});

test("a step-down and a clean stop each close the term, with no gap", async () => {
  let role = "follower";
  const publisher = open({}, () => role);
  for (const next of ["primary", "follower", "primary"]) {
    role = next;
    await expect.poll(hookStates).toEqual(role === "primary" ? ["running"] : []);
  }
  publisher.committed(insert(1));
  expect(await publisher.close()).toBe(true);
  expect(await hookStates()).toEqual([]);
  expect(await reasons()).toEqual([]);
});

/** Leaves write 2 in the default spool, and the term open. */
async function stopDuringOutage() {
  const publisher = open();
  publisher.committed(insert(1));
  expect(await publisher.flush({ timeoutMs: 60_000 })).toBe(true);
  await iggy.server.stop();
  publisher.committed(insert(2));
  expect(await publisher.close({ timeoutMs: 0 })).toBe(true);
  await iggy.server.start();
}

test("G5: a server that stopped while Iggy was away goes on with its term, with no gap", async () => {
  await stopDuringOutage();
  expect(await open().close({ timeoutMs: 60_000 })).toBe(true);
  expect(await lsns()).toEqual([1, 2]);
  expect(await reasons()).toEqual([]);
  expect(await hookStates()).toEqual([]);
});

test("G6: a spool that is sent after the next primary's writes is followed by a gap", async () => {
  await stopDuringOutage();
  open(anotherMachine()).committed(insert(3));
  await expect.poll(reasons).toEqual(["unclean_stop"]);
  await expect.poll(lsns).toEqual([1, 3]);
  open({}, () => "follower");
  await expect.poll(feed.notices).toMatchObject([{ offsets: [1] }, { reason: "unclean_stop", offsets: [3] }]);
  expect(await lsns()).toEqual([1, 3, 2]);
});

test("G5: Iggy loses everything while the hook is stopped, and the next start reports it", async () => {
  const first = open();
  first.committed(insert(1));
  expect(await first.close({ timeoutMs: 60_000 })).toBe(true);
  for (const topic of [feed.store.records, feed.store.ends]) await topic.delete();
  const second = open();
  second.committed(insert(2));
  expect(await second.close({ timeoutMs: 60_000 })).toBe(true);
  expect(await reasons()).toEqual(["wiped"]);
});

const SECRET = { pin: 1234, name: "Ada" };
const images = async () => (await feed.records()).map(({ after }) => after);

test("a hook with last week's config applies the rule that another has stored, from its first write", async () => {
  const updated = open({ redact: { "db.c": ["pin"] } });
  updated.committed(insert(1, SECRET));
  expect(await updated.close({ timeoutMs: 60_000 })).toBe(true);
  const outdated = open();
  outdated.committed(insert(2, SECRET));
  expect(await outdated.close({ timeoutMs: 60_000 })).toBe(true);
  expect(await images()).toEqual([{ name: "Ada" }, { name: "Ada" }]);
});

test("a new rule also covers what waits in the spool", async () => {
  await iggy.server.stop();
  const first = open();
  first.committed(insert(1, SECRET));
  await first.close({ timeoutMs: 0 });
  await iggy.server.start();
  expect(await open({ redact: { "db.c": ["pin"] } }).close({ timeoutMs: 60_000 })).toBe(true);
  expect(await images()).toEqual([{ name: "Ada" }]);
});

test("a rule follows a rename, also where the hook has yet to learn of that rule", async () => {
  const updated = open({ redact: { "db.c": ["pin"] } });
  updated.committed(insert(1, SECRET));
  await updated.close({ timeoutMs: 60_000 });
  const outdated = open();
  outdated.notice({ kind: "rename", ns: "db.c", to: "db.old", lsn: 2 });
  outdated.committed(insert(3, SECRET, "db.old"));
  await outdated.close({ timeoutMs: 60_000 });
  const restarted = open();
  restarted.committed(insert(4, SECRET, "db.old"));
  await restarted.close({ timeoutMs: 60_000 });
  expect(await images()).toEqual([{ name: "Ada" }, { name: "Ada" }, { name: "Ada" }]);
});
