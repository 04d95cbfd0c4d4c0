// What an operator does to a running group: picking among its dead letters, and pausing it.
import { purgeTopic } from "@kova-feed/testkit";
import { expect, test } from "vitest";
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
  await kit.feed.send(...Array.from({ length: count }, (_, index) => change(index, index)));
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
