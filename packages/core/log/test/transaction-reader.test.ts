import { OutageTracker } from "@kova-feed/runtime";
import { memoryLogger } from "@kova-feed/testkit";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { topicCursorAt } from "../src/transactions/topic-cursor.ts";
import { storedTopicCursor, TransactionReader } from "../src/transactions/transaction-reader.ts";
import { MemoryLog } from "./memory-log.ts";

const MINUTE_MS = 60_000;
const pass = (ms) => vi.advanceTimersByTimeAsync(ms);

let logs;
let relays;
beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance", "Date"] });
  const notices = new MemoryLog();
  logs = [0, 1].map(() => ({ records: new MemoryLog(), notices }));
  relays = ["ra", "rb"];
});
afterEach(() => void vi.useRealTimers());

function append(log, payload, header, meta) {
  log.messages.push({
    offset: log.next++,
    stamp: Date.now(),
    payload: Buffer.from(JSON.stringify(payload)),
    header,
    meta,
  });
}

/** "ra5.0/2" is the first of two records of relay a's transaction at lsn 5, and "ra6" is a write outside any. */
function send(partition, id, { generation = 0, padding, ...meta } = {}) {
  const [, origin, lsn, index = 0, count] = /^(\D+)(\d+)(?:\.(\d+))?(?:\/(\d+))?$/.exec(id);
  const [major, minor] = origin.startsWith("r") ? [lsn, index] : [Number(lsn) + Number(index), 0];
  const record = { op: "insert", ns: "db.c", id, before: {}, after: { padding }, lsn: Number(lsn) };
  const txn = count && [`${origin}${lsn}`, Number(index), Number(count)];
  append(
    logs[partition].records,
    record,
    `1 ${origin} ${generation} ${major} ${minor} 0`,
    JSON.stringify({ txn, ...meta }),
  );
}

/** `seen` has the ids of each transaction, and the reason of each gap. */
async function reading(from) {
  const stopping = new AbortController();
  const outages = new OutageTracker(memoryLogger(), "");
  const options = {
    logs,
    outages,
    signal: stopping.signal,
    readSize: 10,
    maxTransactionBytes: 2 ** 28,
    relayOrigins: async () => relays,
  };
  const reader = new TransactionReader(from ?? (await topicCursorAt(logs, "start", false)), options);
  const state = { seen: [], outages, stop: () => stopping.abort() };
  onTestFinished(state.stop);
  void (async () => {
    for await (const entries of reader.follow()) {
      for (const { change, notice, after } of entries) {
        if (change || notice)
          state.seen.push(notice?.reason ?? change.members.map(({ record }) => record.id).join(" "));
        if (after) state.cursor = storedTopicCursor(after);
      }
    }
  })();
  await pass(1_000);
  return state;
}

test("G10: two origins that cross in their partitions do not wait for each other", async () => {
  for (const [partition, id] of [
    [0, "ra1.0/2"],
    [0, "rb1.0/2"],
    [1, "rb1.1/2"],
    [1, "ra1.1/2"],
  ])
    send(partition, id);
  expect((await reading()).seen).toEqual(["rb1.0/2 rb1.1/2", "ra1.0/2 ra1.1/2"]);
});

test("G7, G10: a successor repeats nothing that went ahead of a waiting transaction, and loses nothing behind it", async () => {
  for (const id of ["ra1.0/2", "rb1", "ra2"]) send(0, id);
  const first = await reading();
  first.stop();
  send(1, "ra1.1/2");
  expect([first.seen, (await reading(first.cursor)).seen]).toEqual([["rb1"], ["ra1.0/2 ra1.1/2", "ra2"]]);
});

test("G10: a relay is waited for however long it is down, and status says so", async () => {
  send(0, "ra1.0/2");
  const { seen, outages } = await reading();
  await pass(30 * MINUTE_MS);
  expect([seen, outages.problem?.code]).toEqual([[], "BUSY"]);
  send(0, "ra2");
  await pass(1_000);
  send(1, "ra1.1/2");
  await pass(1_000);
  expect([seen, outages.problem]).toEqual([["ra1.0/2 ra1.1/2", "ra2"], undefined]);
});

test.for([
  ["a hook that died", "ha", () => {}],
  ["a relay that is retired", "ra", () => relays.shift()],
])("G5, G10: the transaction of %s becomes a gap, and its late rest is dropped", async ([, origin, change]) => {
  send(0, `${origin}1.0/2`);
  change();
  const { seen } = await reading();
  await pass(9 * MINUTE_MS);
  expect(seen).toEqual([]);
  await pass(2 * MINUTE_MS);
  send(1, `${origin}1.1/2`);
  send(1, `${origin}5`);
  await pass(1_000);
  expect(seen).toEqual(["broken_transaction", `${origin}5`]);
});

test("G5, G10: a transaction that its origin has left far behind becomes a gap at once", async () => {
  send(0, "ra1.0/2");
  for (let lsn = 2; lsn < 22; lsn++) send(0, `ra${lsn}`, { padding: "x".repeat(2 ** 20) });
  const { seen } = await reading();
  expect([seen.length, ...seen.slice(0, 2)]).toEqual([21, "broken_transaction", "ra2"]);
});

test("G10: a new generation replaces a transaction that the last one left unfinished", async () => {
  send(0, "ra1.0/3");
  for (const partition of [0, 1]) send(partition, `ra1.${partition}/2`, { generation: 1 });
  expect((await reading()).seen).toEqual(["ra1.0/2 ra1.1/2"]);
});

test("G10: a transaction that retention has cut is covered by that gap", async () => {
  send(0, "ra1");
  const first = await reading();
  first.stop();
  for (const lsn of [2, 3]) for (const partition of [0, 1]) send(partition, `ra${lsn}.${partition}/2`);
  logs[0].records.trimBefore(2);
  const [resumed, fresh] = [await reading(first.cursor), await reading()];
  await pass(10_000);
  expect([resumed.seen, fresh.seen]).toEqual([["trimmed", "ra3.0/2 ra3.1/2"], ["ra3.0/2 ra3.1/2"]]);
});

test("G10: another write of its lsn does not complete a transaction", async () => {
  send(0, "ra1.0/2");
  send(1, "ra1.1");
  expect((await reading()).seen).toEqual([]);
});

test("G5, G10: a publisher's gap covers its own transaction, and leaves another's to be completed", async () => {
  for (const id of ["ha1.0/2", "ra1.0/2"]) send(0, id);
  append(logs[0].notices, { kind: "gap", reason: "overflow", fromLsn: 1, lsn: 1, offsets: [2, 0] }, "1 ha 0 2 0 0");
  const { seen } = await reading();
  await pass(20 * MINUTE_MS);
  send(1, "ra1.1/2");
  send(0, "ha3");
  await pass(1_000);
  expect(seen.toSorted()).toEqual(["ha3", "overflow", "ra1.0/2 ra1.1/2"]);
});

test("a dead hook's writes that wait behind its broken transaction follow a second gap once its successor has overtaken them", async () => {
  send(0, "ha1.0/2");
  send(0, "ha3");
  await pass(1_000);
  append(logs[0].notices, { kind: "gap", reason: "unclean_stop", fromLsn: 1, lsn: 1, offsets: [2, 0] }, "1 hg 0 0 0 0");
  send(0, "hb4");
  const { seen } = await reading();
  await pass(MINUTE_MS);
  expect(seen).toEqual(["unclean_stop", "hb4", "broken_transaction", "ha3"]);
});
