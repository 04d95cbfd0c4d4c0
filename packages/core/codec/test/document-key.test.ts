import { digestOf } from "@kova-feed/runtime";
import { expect, test } from "vitest";
import { contentDigestOf } from "../src/content-digest.ts";
import { documentKeyOf } from "../src/document-key.ts";
import { withoutFields } from "../src/redaction.ts";

const keyOf = (id) => documentKeyOf({ op: "insert", id, after: { _id: id } }, "");
const decimal = (text) => ({ $numberDecimal: text });
const long = (text) => ({ $numberLong: text });

test.each([
  [1, decimal("1.00")],
  [1200, decimal("1.2E+3")],
  [0, { $numberDouble: "-0.0" }],
  [0, decimal("-0E+5")],
  [0.5, decimal("0.50")],
  [2 ** 60, long("1152921504606846976")],
  [long("9007199254740993"), decimal("9007199254740993.0")],
  [decimal("0.1"), decimal("1.0E-1")],
  [{ $numberDouble: "NaN" }, decimal("NaN")],
  [{ a: [1] }, { a: [decimal("1.0")] }],
])("%j and %j are one id", (one, other) => {
  expect(keyOf(other)).toBe(keyOf(one));
});

test.each([
  [0.1, decimal("0.1")],
  [1, "1"],
  [2 ** 53, long("9007199254740993")],
  [{ a: '{"$numberLong":"1"}' }, { a: "1" }],
])("%j and %j are two ids", (one, other) => {
  expect(keyOf(other)).not.toBe(keyOf(one));
});

test.each([1, "a", long("9007199254740993"), { a: 1 }])("the key of %j is the digest of its text", (id) => {
  expect(keyOf(id)).toBe(digestOf(JSON.stringify(id)));
});

test("a digest ignores the order of fields and what PostgreSQL cannot store, and nothing else", () => {
  expect(contentDigestOf({ a: "\0\ud800", b: 1 })).toBe(contentDigestOf({ b: 1, a: "\ufffd\ufffd" }));
  const values = [
    [1, 2],
    [2, 1],
    [12],
    ["1", 2],
    [[1], 2],
    { 1: 2 },
    { a: null },
    { a: "null" },
    {},
    [],
    ["a", "b"],
    ["ab"],
  ];
  expect(new Set(values.map(contentDigestOf)).size).toBe(values.length);
});

test("fields are taken out of a value as a redaction rule takes them", () => {
  const value = Object.freeze({ a: [{ b: 1, c: 2 }, 3], d: [4, 5], "e.f": 6 });
  expect(withoutFields(value, ["a.b", "d.0", "e"])).toEqual({ a: [{ c: 2 }, 3], d: [null, 5] });
});
