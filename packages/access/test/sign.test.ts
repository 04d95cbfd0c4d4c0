import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { signAccess } from "../src/index.ts";

const secret = "s".repeat(32);
const sign = (scope, more) => signAccess({ secret, expiresIn: "1h", scope, ...more });
const where = (filter) => ({ "shop.orders": { where: filter } });
const partOf = (token, index) => JSON.parse(Buffer.from(token.split(".")[index], "base64url"));

test("a token is a JWT with HS256, exp and the scope", async () => {
  const scope = { "shop.orders": { where: { user: "ada" }, fields: ["status"] } };
  const token = await sign(scope, { secret: [secret, "o".repeat(32)] });
  const [header, payload, signature] = token.split(".");
  expect(signature).toBe(createHmac("sha256", secret).update(`${header}.${payload}`).digest("base64url"));
  expect(partOf(token, 0)).toEqual({ alg: "HS256", typ: "JWT" });
  expect(partOf(token, 1).kova_scope).toEqual(scope);
  expect(partOf(token, 1).exp - Date.now() / 1000).toBeCloseTo(3_600, -2);
});

test("two tokens of one scope differ", async () => {
  expect(await sign({ "shop.*": {} })).not.toBe(await sign({ "shop.*": {} }));
});

test("values are signed in a record's spelling", async () => {
  const token = await sign(where({ since: { $gt: new Date(5) }, account: 2n ** 60n }));
  expect(partOf(token, 1).kova_scope).toEqual(
    where({ since: { $gt: { $date: "1970-01-01T00:00:00.005Z" } }, account: { $numberLong: "1152921504606846976" } }),
  );
});

test.each([
  ["no collection", {}],
  ["no collection", undefined],
  ["undefined", where({ user: undefined })],
  ["undefined", where(undefined)],
  ["undefined", { "shop.orders": { fields: undefined } }],
  ["undefined", where({ user: { $in: [undefined] } })],
  ["NaN", where({ user: Number("ada") })],
  ["beyond 2^53", where({ user: 2 ** 60 })],
  ["function", where({ user: () => "ada" })],
  ["promise", where({ user: Promise.resolve("ada") })],
  ["regular expression", where({ user: /ada/ })],
  ["is empty", where({})],
  ["is empty", where(null)],
  ["is empty", where({ $or: [{ user: "ada" }, {}] })],
  ["$and is empty", where({ $and: [] })],
  ["$regex is not allowed", where({ user: { $regex: "a" } })],
  ["$expr is not allowed", where({ $expr: true })],
  ['Did you mean "where"', { "shop.orders": { were: { user: "ada" } } }],
  ['Unknown key "user"', { "shop.orders": { user: "ada" } }],
  ["not an object", { "shop.orders": true }],
  ["neither", { orders: {} }],
  ["not a list", { "shop.orders": { fields: "status" } }],
  ["malformed", { "shop.orders": { fields: ["a..b"] } }],
  ["4096 bytes", where({ user: { $in: Array.from({ length: 1_000 }, (_, index) => `user${index}`) } })],
  ["201 comparisons", where({ $or: Array.from({ length: 201 }, (_, a) => ({ a })) })],
  ["32 collections", Object.fromEntries(Array.from({ length: 33 }, (_, index) => [`shop.c${index}`, {}]))],
])("a scope is refused: %s (%#)", async (words, scope) => {
  await expect(sign(scope)).rejects.toMatchObject({ code: "BAD_OPTION", message: expect.stringContaining(words) });
});

test.each([
  [{ secret: undefined }, "secret"],
  [{ secret: "short" }, "32 characters"],
  [{ expiresIn: 3_600 }, "expiresIn"],
  [{ expiresIn: undefined }, "expiresIn"],
  [{ expiresIn: "1000d" }, "expiresIn"],
  [{ expires: "1h" }, "expiresIn"],
])("the options %o are refused", async (options, words) => {
  await expect(sign({ "shop.*": {} }, options)).rejects.toThrow(words);
});
