import { BSON, Long, Timestamp } from "mongodb";
import { expect, test } from "vitest";
import { Assembler } from "../src/assembler.ts";
import { Membership } from "../src/cluster/membership.ts";
import { commitNameOf } from "../src/cluster/probe.ts";
import { NEAR, Scout } from "../src/cluster/scout.ts";
import { TransactionOrder } from "../src/cluster/transaction-order.ts";
import { readEvent } from "../src/event.ts";

const tokenAt = (time, rest = "") => `82${BigInt(time).toString(16).padStart(16, "0")}${rest}`;

/** `name` is its value, and `txn` a session and a number such as "a1". `to` is the shard key after it. */
function event(time, name, txn, { op = "update", id = name, key = 0, to = key } = {}) {
  const document = {
    _id: { _data: tokenAt(time, Buffer.from(name).toString("hex")) },
    operationType: op,
    clusterTime: new Timestamp(BigInt(time)),
    ns: { db: "d", coll: "c" },
    documentKey: { "a.key": key, _id: id },
    fullDocument: { _id: id, a: { key: to }, name },
    ...(txn && { lsid: { id: txn[0] }, txnNumber: Long.fromString(txn.slice(1)) }),
  };
  return readEvent(Buffer.from(BSON.serialize(document)));
}

class Stream {
  constructor(point = { through: "0", seen: 0, lsn: 0 }, { until, mostHeldBytes } = {}) {
    const nameOf = ({ bytes }) => ({ payload: Buffer.from(BSON.deserialize(bytes).fullDocument.name) });
    this.order = new TransactionOrder(point, until, mostHeldBytes);
    this.assembler = new Assembler(point, { reads: "whole cluster", keepsAll: false, valueOf: nameOf });
  }

  /** Gives what is handed on, each as "NAMES@LSN/COUNT". */
  read(scannedTo, ...events) {
    this.order.takeBatch({ events, token: tokenAt(scannedTo), last: false });
    this.groups = [...this.assembler.accept(this.order.release())];
    return this.groups.map(
      ({ values, lsn, transaction }) =>
        `${values.map(({ payload }) => payload)}@${lsn}${transaction ? `/${transaction.count}` : ""}`,
    );
  }

  probe(from, until, ...committing) {
    const names = committing.map((txn) => [commitNameOf(event(0, "", txn)), ["s1"]]);
    const probe = { from: BigInt(from), until: BigInt(until), committing: new Map(names) };
    this.order.takeProbe(probe);
    return probe;
  }

  get point() {
    const { point } = this.assembler;
    return { ...point, ahead: this.order.aheadOf(BigInt(point.through)) };
  }
}

test("G10: a transaction goes whole at its first part, once a probe bounds it and the stream has passed that", () => {
  const stream = new Stream();
  expect(stream.read(9, event(1, "before"), event(2, "left", "a1"), event(3, "after"))).toEqual(["before@1"]);
  stream.probe(1, 5);
  stream.probe(8, 8, "a1");
  expect(stream.read(20)).toEqual([]);
  expect(stream.order.heldCommit).toMatchObject({ time: 2n, shards: ["s1"] });
  stream.probe(30, 31);
  expect(stream.read(31, event(25, "right", "a1"))).toEqual([]);
  expect(stream.read(32)).toEqual(["left@2/2", "right@2/2", "after@3"]);
});

test("G7: a stream that resumes between two parts skips the one that was published", () => {
  const first = new Stream();
  first.probe(2, 9);
  first.read(10, event(2, "left", "a1"), event(4, "held", "b1"), event(6, "right", "a1"));
  expect(first.point).toMatchObject({ through: "2", token: undefined, ahead: [{ last: "6" }] });
  const second = new Stream(first.point);
  second.probe(10, 10);
  expect(second.read(11, event(4, "held", "b1"), event(6, "right", "a1"))).toEqual(["held@4/1"]);
  expect(second.point.ahead).toBeUndefined();
});

test("G5: a part that comes too late is handed on, and marked", () => {
  const stream = new Stream();
  stream.probe(2, 2);
  expect(stream.read(3, event(2, "left", "a1"))).toEqual(["left@2/1"]);
  stream.probe(9, 9);
  expect(stream.read(10, event(7, "right", "a1"))).toEqual(["right@7/1"]);
  expect(stream.groups[0].isLate).toBe(true);
});

test("nothing beyond `until` is handed on, but the parts of a transaction that begins before it", () => {
  const stream = new Stream(undefined, { until: 4n });
  stream.probe(9, 9);
  expect(stream.read(10, event(2, "left", "a1"), event(5, "later"), event(6, "right", "a1"))).toEqual([
    "left@2/2",
    "right@2/2",
  ]);
  expect(stream.point).toMatchObject({ through: "4", ahead: [{ last: "6" }] });
});

test("G7: parts that an earlier format may have published keep their own positions", () => {
  const stream = new Stream({ through: "0", seen: 0, lsn: 0, wholeAfter: "3" });
  stream.probe(9, 9);
  const halves = [
    event(2, "gone", "a1", { op: "delete", id: 1 }),
    event(2, "new", "a1", { op: "insert", id: 1, key: 1 }),
  ];
  const later = [event(3, "third", "a1"), event(5, "left", "b1"), event(6, "right", "b1")];
  expect(stream.read(10, ...halves, ...later)).toEqual(["gone@2/2", "new@2/2", "third@3/1", "left@5/2", "right@5/2"]);
});

test.for([
  [
    "a move, delete first",
    [
      ["delete", 0],
      ["insert", 1],
    ],
    ["0,1@1/1"],
  ],
  [
    "a move, insert first",
    [
      ["insert", 1],
      ["delete", 0],
    ],
    ["1,0@1/1"],
  ],
  [
    "a move there and back",
    [
      ["delete", 0],
      ["insert", 0],
      ["insert", 1],
      ["delete", 1],
    ],
    ["0,1@1/1", "2,3@1"],
  ],
  [
    "a new key on the same shard, and a further write",
    [
      ["update", 0, 1],
      ["update", 1],
    ],
    ["0,1@1/1"],
  ],
  [
    "a move, and a new key and a write there",
    [
      ["insert", 1],
      ["update", 1, 2],
      ["update", 2],
      ["delete", 0],
    ],
    ["3,2@1/1"],
  ],
  [
    "two twins",
    [
      ["update", 0],
      ["update", 1],
    ],
    ["0@1/2", "1@1/2"],
  ],
])("G3: one record for each document: %s", ([, writes, expected]) => {
  const stream = new Stream();
  stream.probe(9, 9);
  const events = writes.map(([op, key, to], index) =>
    event(1 + index, String(index), "a1", { op, id: "one", key, to }),
  );
  expect(stream.read(10, ...events)).toEqual(expected);
});

test("a backlog is released after a scout, without being held to its end", () => {
  const [far, end] = [5n * NEAR, 9n * NEAR];
  const backlog = () => [event(1, "left", "a1"), event(2, "alone", "a2"), event(far, "right", "a1")];
  const stream = new Stream(undefined, { mostHeldBytes: 1 });
  stream.read(3, ...backlog().slice(0, 2));
  expect(stream.order.need).toEqual({ kind: "probe" });
  const probe = stream.probe(end, end);
  expect(stream.order.need).toEqual({ kind: "scout", probe });
  const scout = new Scout(probe);
  for (const each of backlog()) scout.see(each);
  stream.order.takeScout(scout);
  expect(stream.order.need).toEqual({ kind: "read" });
  expect(stream.read(2n * NEAR)).toEqual([]);
  expect(stream.order.need).toEqual({ kind: "fetch", time: far });
  stream.order.takeFetched(backlog().slice(2));
  stream.order.fetched(far);
  expect(stream.read(2n * NEAR)).toEqual(["left@1/2", "right@1/2", "alone@2/1"]);
  expect(stream.read(end, ...backlog().slice(2))).toEqual([]);
});

test("G5: a point depends on a removed shard until it has passed the removal, also on one that came and went unseen", () => {
  const list = (at, ...shards) => ({
    at,
    shards: shards.map(([name, changedAt]) => ({ name, changedAt, members: [] })),
  });
  const seen = new Membership({ names: ["s0", "s1"], changedAt: "2" });
  seen.see(list(9n, ["s0", 7n]));
  expect([seen.passTo(6n), seen.stored.names, seen.removal.names]).toEqual([false, ["s0", "s1"], ["s1"]]);
  expect([seen.passTo(7n), seen.stored.names]).toEqual([true, ["s0"]]);
  seen.see(list(20n, ["s0", 7n], ["s2", 15n]));
  expect([seen.removal, seen.stored.names]).toEqual([undefined, ["s0", "s2"]]);
  seen.see(list(40n, ["s0", 30n], ["s2", 15n]));
  expect(seen.removal).toMatchObject({ names: [], at: 30n });
});
