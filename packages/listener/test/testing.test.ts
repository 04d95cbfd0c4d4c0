import { EJSON } from "bson";
import { expect, test, vi } from "vitest";
import { UnrecoverableError } from "../src/index.ts";
import { testListener } from "../src/testing.ts";

test("runs the real when, decode and handler, and redelivers under the same key", async () => {
  const seen = [];
  const feed = testListener({
    when: { changed: { qty: true } },
    decode: EJSON.deserialize,
    onChange: (change) => seen.push(change),
  });
  const order = { _id: 1, qty: 1, at: new Date(5) };
  expect(await feed.update("db.orders", order, order)).toBe("skipped");
  expect(await feed.update("db.orders", order, { ...order, qty: 2 })).toBe("handled");
  expect(await feed.redeliver()).toBe("handled");
  expect(seen[0]).toMatchObject({ key: "1", after: { qty: 2, at: new Date(5) } });
  expect(seen[1]).toEqual(seen[0]);
  expect(await feed.snapshot("db.orders", order)).toBe("skipped");
  expect(await feed.update("db.orders", null, order)).toBe("dead-lettered");
});

test.each([
  [new Error("no"), 3],
  [new UnrecoverableError("no"), 1],
])("a handler that throws %s is called %i time(s)", async (error, attempts) => {
  const onChange = vi.fn().mockRejectedValue(error);
  const feed = testListener({ attempts: 3, onChange });
  await feed.insert("db.orders", { _id: 1 });
  expect(onChange).toHaveBeenCalledTimes(attempts);
  expect(feed.deadLetters).toMatchObject([{ reason: "handler", attempts, error }]);
});

test("with unlimited attempts a failing handler fails the test instead of hanging it", async () => {
  await expect(
    testListener({ onChange: () => Promise.reject(new Error("no")) }).insert("db.c", { _id: 1 }),
  ).rejects.toThrow("no");
});

test.each([
  [{ onChange() {}, onBatch() {} }, "exactly one handler"],
  [{ onChange() {}, concurency: 2 }, 'Did you mean "concurrency"?'],
  [{ onChange() {}, attempts: 0 }, "attempts is not valid"],
])("%o is refused", (options, hint) => {
  expect(() => testListener(options)).toThrow(hint);
});

test("delivers a folded transaction with its context and a tx, and sets a failing one aside whole", async () => {
  const [tx, calls] = [{}, []];
  const feed = testListener({
    tx,
    wholeTransactions: true,
    attempts: 1,
    when: { context: { actor: "ada" } },
    onBatch(changes, context) {
      if (changes.some(({ id }) => id === "bad")) throw new Error("no");
      calls.push([context.tx, ...changes.map(({ op, id, transaction }) => `${op} ${id} ${transaction.count}`)]);
    },
  });
  const insert = (ids) => (writes) => {
    for (const _id of ids) writes.insert("db.c", { _id });
    writes.delete("db.c", { _id: ids[0] });
  };
  expect(await feed.transaction(insert("abc"), { actor: "ada" })).toBe("handled");
  expect([await feed.redeliver(), await feed.transaction(insert("abc"))]).toEqual(["skipped", "skipped"]);
  expect(calls).toEqual([[tx, "insert b 2", "insert c 2"]]);
  expect(await feed.transaction(insert(["a", "b", "bad"]), { actor: "ada" })).toBe("dead-lettered");
  expect(feed.deadLetters).toMatchObject([{ records: [{ id: "b" }, { id: "bad" }] }]);
});

test("exactlyOnce without a tx is refused", () => {
  const exactlyOnce = { read() {}, commit() {} };
  expect(() => testListener({ exactlyOnce, onChange() {} })).toThrow("needs a tx");
});

test("the config's redaction and selection apply", async () => {
  const seen = [];
  const config = { redact: { "db.users": ["pin"] }, relay: { exclude: ["db.logs"] } };
  const feed = testListener({ config, onChange: ({ after }) => void seen.push(after) });
  await feed.insert("db.users", { _id: 1, pin: 7 });
  expect(await feed.insert("db.logs", { _id: 2 })).toBe("skipped");
  expect(seen).toEqual([{ _id: 1 }]);
});
