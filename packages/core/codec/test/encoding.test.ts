import { checkConfig } from "@kova-feed/config";
import * as bson from "bson";
import fc from "fast-check";
import { expect, test } from "vitest";
import { writeBsonDocument } from "../src/bson-to-json.ts";
import { endingOf } from "../src/encoded.ts";
import { JsonWriter } from "../src/json-writer.ts";
import { Redaction } from "../src/redaction.ts";
import { spell } from "../src/value-to-json.ts";
import { WriteEncoder } from "../src/write.ts";

const {
  Binary,
  BSONRegExp,
  BSONSymbol,
  Code,
  Decimal128,
  Double,
  EJSON,
  Int32,
  Long,
  MaxKey,
  MinKey,
  ObjectId,
  Timestamp,
  serialize,
} = bson;

function fromBytes(bytes, hidden) {
  const out = new JsonWriter();
  writeBsonDocument(out, Buffer.from(bytes), 0, hidden);
  return out.take().toString();
}

const bytes = (length) => fc.uint8Array({ minLength: length, maxLength: length });
const text = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: "binary-ascii", maxLength: 200, size: "max" }));
const name = text.filter((each) => !each.includes("\0") && each !== "_bsontype" && each !== "__proto__");
const scalar = fc.oneof(
  text,
  fc.boolean(),
  fc.constantFrom(null, new MinKey(), new MaxKey()),
  fc.integer().map((each) => new Int32(each)),
  fc.double().map((each) => new Double(each)),
  fc.maxSafeInteger().map((each) => Long.fromNumber(each)),
  fc.date({ noInvalidDate: true }),
  fc.date({ noInvalidDate: true, min: new Date(0), max: new Date("9999-12-31") }),
  bytes(12).map((each) => new ObjectId(each)),
  bytes(16).map((each) => new Decimal128(each)),
  fc.tuple(fc.uint8Array(), fc.constantFrom(0, 2, 5, 128)).map(([data, subtype]) => new Binary(data, subtype)),
  fc.tuple(fc.nat(2 ** 32 - 1), fc.nat(2 ** 32 - 1)).map(([t, i]) => new Timestamp({ t, i })),
  name.map((each) => new BSONRegExp(each, "xi")),
  text.chain((each) => fc.constantFrom(new Code(each), new Code(each, { a: "b" }), new BSONSymbol(each))),
);
const { document } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, scalar, fc.array(tie("value"), { maxLength: 4 }), tie("document")),
  document: fc.dictionary(name, tie("value"), { maxKeys: 5, noNullPrototype: true }),
}));

test("G9: hook and relay spell any document alike, and as the bson package does", () => {
  const unsignedZero = (_, value) => (value === 0 || value?.$numberDouble === "-0.0" ? 0 : value);
  const property = fc.property(document, (value) => {
    const spelt = spell(value);
    expect(fromBytes(serialize(value))).toBe(spelt);
    expect(JSON.parse(spelt, unsignedZero)).toEqual(JSON.parse(EJSON.stringify(value), unsignedZero));
  });
  fc.assert(property, { seed: 9, numRuns: 3_000 });
});

test.each([
  [Long.fromString("9007199254740993"), '{"$numberLong":"9007199254740993"}'],
  [-(2n ** 63n), '{"$numberLong":"-9223372036854775808"}'],
  [5n, "5"],
  [Number.NaN, '{"$numberDouble":"NaN"}'],
  [-Infinity, '{"$numberDouble":"-Infinity"}'],
  [-0, "-0.0"],
  [
    new Map([
      ["2", 1],
      ["1", 2],
      ["__proto__", { $oid: "x" }],
    ]),
    '{"2":1,"1":2,"__proto__":{"$oid":"x"}}',
  ],
])("%s is spelt %s, with nothing rounded or reordered", (value, spelt) => {
  expect([spell({ value }), fromBytes(serialize({ value }))]).toEqual(Array(2).fill(`{"value":${spelt}}`));
});

test("an amount is spelt as JavaScript spells it", () => {
  const amounts = fc.oneof(fc.integer(), fc.integer({ min: -200, max: 200 })).map((hundredths) => hundredths / 100);
  fc.assert(
    fc.property(amounts, (amount) => spell(amount) === String(amount)),
    { seed: 2, numRuns: 20_000 },
  );
});

test("G9: invalid UTF-8 becomes U+FFFD", () => {
  const stored = Buffer.from(serialize({ X: "aXb" })).map((byte) => (byte === 0x58 ? 0xff : byte));
  expect(fromBytes(stored)).toBe('{"\ufffd":"a\ufffdb"}');
});

test("an id is an ObjectId's hex, a string as it is, and otherwise its Extended JSON", () => {
  const hex = "674a1c000000000000000001";
  const ids = [new ObjectId(hex), "a", 7, { of: new ObjectId(hex) }];
  const encoder = new WriteEncoder(new Redaction());
  const recordOf = (id) => JSON.parse(encoder.encode({ op: "delete", ns: "db.c", id }, endingOf(1)).payload);
  expect(ids.map((id) => recordOf(id).id)).toEqual([hex, "a", 7, { of: { $oid: hex } }]);
});

test("redaction goes through arrays and dotted names, alike for hook and relay", () => {
  const paths = ["ssn", "card.number", "list.0"];
  const stored = {
    ssn: 1,
    card: [{ number: 2, brand: "v" }, [{ number: 3 }]],
    "card.number": 4,
    list: [5, "kept"],
    own: { ssn: "kept" },
  };
  const left = { card: [{ brand: "v" }, [{}]], list: [null, "kept"], own: { ssn: "kept" } };
  const encoder = new WriteEncoder(new Redaction({ "db.*": paths }));
  const encode = (ns) => encoder.encode({ op: "update", ns, id: 1, before: stored, after: stored }, "}");
  expect(JSON.parse(encode("db.users").payload)).toEqual({
    op: "update",
    ns: "db.users",
    id: 1,
    before: left,
    after: left,
  });
  expect(JSON.parse(fromBytes(serialize(stored), paths))).toEqual(left);
  expect(JSON.parse(encode("other.users").payload).after).toEqual(stored);
  expect([encode("other.tmp.agg_out.1f"), encode("other.tmpAb1Cd.renameCollection")]).toEqual([undefined, undefined]);
});

test("a field whose name holds a comma or an outer space is redacted by escaping it", () => {
  const { redact } = checkConfig({ redact: { "db.c": ["Last\\, First", "Acct.\\ No", "pin\\ "] } });
  const after = { "Last, First": 1, "Acct. No": 2, "pin ": 3, kept: 4 };
  const { payload } = new WriteEncoder(new Redaction(redact)).encode(
    { op: "insert", ns: "db.c", id: 1, after },
    endingOf(1),
  );
  expect(JSON.parse(payload).after).toEqual({ kept: 4 });
});
