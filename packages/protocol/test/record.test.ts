import { cutIntoParts, PartSet } from "@kova-feed/log";
import { matchesNamespace, printable } from "@kova-feed/runtime";
import { expect, test } from "vitest";
import {
  comparePositions,
  FeedConfigSchema,
  idempotencyKeyOf,
  isRecord,
  NoticeSchema,
  parseHeader,
  RecordSchema,
} from "../src/index.ts";

const record = { op: "update", ns: "db.orders", id: "674a1c", before: { qty: 1 }, after: { qty: 2 }, lsn: 120 };

test("a record may have null images and fields that we do not know", () => {
  expect([record, { ...record, before: null, later: 1 }].map(isRecord)).toEqual([true, true]);
});

test.each([{ op: "replace" }, { lsn: 1.5 }, { lsn: 2 ** 53 }, { ns: 1 }, { after: [] }, { before: undefined }])(
  "%o is no record",
  (change) => {
    expect(isRecord({ ...record, ...change })).toBe(false);
  },
);

test("the idempotency key tells the id 1 from the id '1', and a move's delete from its insert", () => {
  expect(idempotencyKeyOf({ ...record, id: 1 })).not.toBe(idempotencyKeyOf({ ...record, id: "1" }));
  expect(idempotencyKeyOf({ ...record, op: "delete" })).not.toBe(idempotencyKeyOf({ ...record, op: "insert" }));
  expect(idempotencyKeyOf(record)).toBe('update:120:"db.orders":"674a1c"');
  expect(idempotencyKeyOf({ ...record, id: "x".repeat(9_000) }).length).toBeLessThan(255);
});

test("a later generation comes after any position of an earlier one", () => {
  expect(comparePositions(parseHeader("1 ra 2 0 0 0"), parseHeader("1 ra 1 99 99 0"))).toBeGreaterThan(0);
});

test("parts join in any order, and a changed one does not", () => {
  const whole = Buffer.from("a record that is cut in several places");
  const join = (parts) => {
    const set = new PartSet();
    return parts.map((part) => set.add(part)).at(-1);
  };
  const [first, ...rest] = cutIntoParts(whole, 7);
  expect(join([...rest, ...rest, first])).toEqual(whole);
  expect(join([...rest, { ...first, data: "AAAA" }])).toBeUndefined();
});

test("db.* matches that database alone", () => {
  expect(["db.a", "db.a.b", "db2.a"].map((ns) => matchesNamespace("db.*", ns))).toEqual([true, true, false]);
});

test("stored text cannot steer a terminal", () => {
  expect(printable("a\u001b[2J\u009b\u202eb")).toBe("a\\u001b[2J\\u009b\\u202eb");
});

test.each([
  ["record", RecordSchema],
  ["notice", NoticeSchema],
  ["config", FeedConfigSchema],
])("schema/%s.json is what the code checks (vitest -u rewrites it)", async (name, schema) => {
  const document = { $schema: "http://json-schema.org/draft-07/schema#", ...schema };
  await expect(`${JSON.stringify(document, null, 2)}\n`).toMatchFileSnapshot(`../schema/${name}.json`);
});
