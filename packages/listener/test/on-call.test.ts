// What an operator does to a running group: picking among its dead letters, and pausing it.
import { GroupAdmin, groupReports } from "@kova-feed/group";
import { purgeTopic, rawFeed, readTopic } from "@kova-feed/testkit";
import { owned } from "@kova-feed/testkit/kit";
import { expect, test, vi } from "vitest";
import { change, groupKit } from "./group-kit.ts";

const kit = groupKit();

/** A target in memory, whose effects are the lsns that were committed. */
function memoryTarget() {
  const target = {
    row: undefined,
    read: async () => target.row,
    async commit({ expected, version, checkpoint }, work) {
      if (expected !== target.row?.version) return false;
      await work({});
      target.row = { version, checkpoint };
      return true;
    },
  };
  return target;
}

async function withLetters(count, more) {
  const state = { isBroken: true };
  function onChange({ lsn }, { redriven }) {
    if (state.isBroken) throw new Error("a bug");
    kit.seen.push(redriven ? `${lsn} again` : lsn);
  }
  state.join = () => kit.join({ attempts: 1, onChange, ...more });
  state.listener = await state.join();
  if (count > 0) await kit.feed.send(...Array.from({ length: count }, (_, index) => change(index, index)));
  await expect.poll(() => state.listener.status().deadLettered).toBe(count);
  state.isBroken = false;
  state.ids = await waiting();
  return state;
}
const waiting = async () => (await kit.deadLetters()).map(({ id }) => id);

test.each([
  ["plain", () => ({})],
  ["exactlyOnce", () => ({ exactlyOnce: memoryTarget() })],
])("a %s group redrives and discards just the chosen letters, each once", async (_, more) => {
  const state = await withLetters(5, more());
  const { ids } = state;
  const admin = await kit.admin();
  await expect(admin.redrive([ids[1], "0-9"])).rejects.toThrow('no dead letter "0-9"');
  await admin.discard([ids[0]]);
  await admin.redrive([ids[1], ids[3]]);
  await expect.poll(waiting).toEqual([ids[2], ids[4]]);
  expect([kit.seen, (await kit.report()).deadLetters]).toEqual([["1 again", "3 again"], 2]);

  await state.listener.stop();
  await admin.redrive([ids[4]]);
  await admin.discard();
  await state.join();
  await admin.redrive();
  await kit.feed.send(change("last", 9));
  await expect.poll(() => kit.seen).toEqual(["1 again", "3 again", 9]);
  expect([await waiting(), (await kit.report()).deadLetters]).toEqual([[], 0]);
});

test("a letter that fails again keeps its id, and the log and the letter have the stack", async () => {
  const state = await withLetters(2);
  state.isBroken = true;
  await (await kit.admin()).redrive([state.ids[0]]);
  await expect.poll(() => state.listener.status().deadLettered).toBe(3);
  await expect.poll(waiting).toEqual(state.ids.toReversed());
  expect((await kit.deadLetters()).map(({ redrives }) => redrives)).toEqual([undefined, 1]);
  expect((await kit.deadLetters())[0].stack).toMatch(/^ {4}at onChange .*on-call/);
});

test("with exactlyOnce, a letter is still handled after its member died while it failed again", async () => {
  const target = memoryTarget();
  const state = await withLetters(1, { exactlyOnce: target });
  const { commit } = target;
  let decided;
  target.commit = (write, work) => {
    if (write.checkpoint.includes('"givenUp"')) decided ??= { version: write.version, checkpoint: write.checkpoint };
    return commit(write, work);
  };
  state.isBroken = true;
  const admin = await kit.admin();
  await admin.redrive();
  await expect.poll(() => state.listener.status().deadLettered).toBe(2);
  await state.listener.stop();
  // As if it had died between storing the letter and its next commit.
  target.row = decided;
  state.isBroken = false;
  await admin.redrive();
  await state.join();
  await expect.poll(() => kit.seen).toEqual(["0 again"]);
});

test("letters of one offset, from before and after a purge, are told apart", async () => {
  const state = await withLetters(1);
  state.isBroken = true;
  await purgeTopic(kit.iggy, kit.feed.store.records);
  await kit.feed.send(change("later", 7));
  await expect.poll(kit.deadLetters).toMatchObject([{ offset: 0 }, { offset: 0 }]);
  await (await kit.admin()).discard(state.ids);
  expect(await kit.deadLetters()).toMatchObject([{ payload: expect.stringContaining("later") }]);
});

test("a paused group gets nothing through a restart, a seek and a redrive, says so, and resumes with nothing lost", async () => {
  const state = await withLetters(1);
  const admin = await kit.admin();
  await admin.pause();
  await kit.feed.send(change("a", 5));
  await admin.redrive();
  await state.listener.stop();
  await admin.seek("start");
  const listener = await state.join();
  await expect.poll(() => listener.status().problem?.code).toBe("PAUSED");
  expect([await kit.report(), kit.seen]).toMatchObject([{ state: "paused", healthy: false, lagRecords: 2 }, []]);
  await admin.resume();
  await expect.poll(() => kit.seen).toEqual(["0 again", 0, 5]);
  await expect.poll(kit.report).toMatchObject({ healthy: true });
});

const storedBytes = async () => {
  const messages = (await Promise.all((await kit.letterTopics()).map(readTopic))).flat();
  return messages.reduce((sum, { payload }) => sum + payload.length, 0);
};

test("the count stays exact through redrives in a paused group, and after all are discarded it is healthy", async () => {
  const { ids } = await withLetters(130);
  const admin = await kit.admin();
  await expect.poll(kit.report).toMatchObject({ state: "stuck", problem: { code: "DEAD_LETTERS" } });
  await admin.pause();
  const before = await storedBytes();
  for (const id of ids.slice(0, 4)) await admin.redrive([id]);
  await admin.discard([ids[9]]);
  expect((await kit.report()).deadLetters).toBe(129);
  expect((await storedBytes()) - before).toBeLessThan(before / 10);
  await admin.discard();
  await admin.resume();
  await expect.poll(kit.report).toMatchObject({ deadLetters: 0, healthy: true });
  expect(kit.seen).toEqual([]);
});

test("a new process reads few letters for a page, a count and one letter by its id", async () => {
  const { ids, listener } = await withLetters(1_100);
  await listener.stop();
  const { store } = owned(await rawFeed(kit.iggy, kit.feed.config));
  const polls = vi.spyOn(store.broker, "poll");
  const admin = await GroupAdmin.open(store, "g", kit.logger);
  const got = [];
  for await (const { id } of admin.deadLetters(undefined, { skip: 500, limit: 20 })) got.push(id);
  for await (const { id } of admin.deadLetters([ids[1_050]])) got.push(id);
  expect(got).toEqual([...ids.slice(500, 520), ids[1_050]]);
  expect(await groupReports(store)).toMatchObject([{ deadLetters: 1_100 }]);
  const replies = await Promise.all(polls.mock.results.map(({ value }) => value.catch(() => [])));
  expect(replies.flat().filter(({ payload }) => payload.includes("a bug")).length).toBeLessThan(70);
});

async function withLargeLetters(more) {
  const state = await withLetters(0, more);
  state.isBroken = true;
  for (let lsn = 0; lsn < 5; lsn++) await kit.feed.send(change(lsn, lsn, { after: { pad: "x".repeat(600_000) } }));
  await expect.poll(() => state.listener.status().deadLettered).toBe(5);
  return Object.assign(state, { isBroken: false, ids: await waiting() });
}

test.each(["redrive", "discard"])(
  "a %s of most letters frees their bytes, and the others stay whole",
  async (action) => {
    const { ids } = await withLargeLetters();
    const before = await storedBytes();
    await (await kit.admin())[action](ids.slice(1, 4));
    await expect.poll(storedBytes).toBeLessThan(before / 2);
    await expect.poll(waiting).toEqual([ids[0], ids[4]]);
    kit.seen.length = 0;
    await (await kit.admin()).redrive();
    await expect.poll(() => kit.seen).toEqual(["0 again", "4 again"]);
  },
);

test("G11: a target that is restored to before a redrive whose letters were freed gets a gap", async () => {
  const target = memoryTarget();
  const state = await withLargeLetters({ exactlyOnce: target });
  const backup = target.row;
  await (await kit.admin()).redrive();
  await expect.poll(storedBytes).toBeLessThan(1_000);
  await state.listener.stop();
  const listener = await state.join();
  await kit.feed.send(change("next", 9));
  await expect.poll(() => kit.seen.slice(5)).toEqual([9]);
  await listener.stop();
  target.row = backup;
  await state.join();
  await expect.poll(() => kit.seen.slice(6)).toEqual(["wiped", 9]);
});

test("a group whose lease was deleted finds its letters again", async () => {
  const state = await withLetters(2);
  await state.listener.stop();
  await kit.feed.store.group("g", 1).leases.delete();
  await kit.join({ from: "now" });
  await (await kit.admin()).redrive([state.ids[1]]);
  await expect.poll(() => kit.seen).toEqual([1]);
  await expect.poll(waiting).toEqual([state.ids[0]]);
});

test("deleting a group deletes its letters' topics", async () => {
  await (await withLetters(1)).listener.stop();
  await (await kit.admin()).delete();
  expect(await kit.letterTopics()).toEqual([]);
});
