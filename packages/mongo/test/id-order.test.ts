// The hook has no MongoDB to ask, so its order of ids is held against the real one here.
import { compareIds, spell } from "@kova-feed/codec";
import { relayKit } from "@kova-feed/testkit/kit";
import { Binary, Decimal128, Long, MaxKey, MinKey, ObjectId, Timestamp, UUID } from "mongodb";
import { expect, test } from "vitest";

const kit = relayKit();

test("ids of every type are in MongoDB's order", async () => {
  const numbers = [
    Number.NaN,
    -Infinity,
    -1.5,
    0,
    2,
    10,
    new Decimal128("2.5"),
    Long.MAX_VALUE,
    Long.MAX_VALUE.subtract(1),
  ];
  const strings = ["", "B", "a", "10", "9", "\uffee", "😀", "f".repeat(24)];
  const objects = [{}, { a: 1 }, { a: 1, b: 0 }, { a: "x" }, { b: 0 }, { a: [1, 2] }, { a: [2] }];
  const binaries = [new UUID("0".repeat(32)), new Binary(Buffer.from([9])), new Binary(Buffer.alloc(16, 1))];
  const times = [
    new Date(-5),
    new Date(5),
    new Date(1_000),
    new Timestamp({ t: 1, i: 2 }),
    new Timestamp({ t: 2, i: 1 }),
  ];
  const others = [null, true, false, new MinKey(), new MaxKey(), new ObjectId("0".repeat(24)), new ObjectId()];
  const ids = [...others, ...times, ...binaries, ...objects, ...strings, ...numbers];
  await kit.db.command({ insert: "orders", documents: ids.map((_id) => ({ _id })) });
  const sorted = (await kit.orders.find().sort({ _id: 1 }).toArray()).map(({ _id }) => JSON.parse(spell(_id)));
  expect(ids.map((id) => JSON.parse(spell(id))).sort(compareIds)).toEqual(sorted);
});
