import { expect, onTestFinished, test, vi } from "vitest";
import { urlsFor } from "../src/copy/database.ts";
import { planOf } from "../src/copy/plan.ts";

const plan = (tables, more = {}) =>
  planOf({ token: "t", copy: [{ name: "c", to: "postgres://u:s3cret@h/d", tables }], ...more }, undefined);
const LONG = "n".repeat(63);

test.each([
  [{ "a.b": { columns: { n: "money" } } }, /columns\.n is not valid.*"numeric"/],
  [{ "a.b": { columns: { n: { path: "n", typ: "text" } } } }, /Unknown key "typ".*"type"/],
  [{ "a.b": { colums: {} } }, /Unknown key "colums" in \[feed\.copy\.tables\."a\.b"\]/],
  [{ shop: { orders: {} } }, /"shop" in \[feed\.copy\.tables\].*in quotes/],
  [{ "a.*": { table: "t" } }, /cannot be one table/],
  [{ "a.*": { except: ["sessions"] } }, /except\.0 is not valid/],
  [{ "a.*": { except: ["b.sessions"] } }, /no collection of a\.\*/],
  [{ "a.*": { except: ["a.b"] }, "a.b": {} }, /in except too/],
  [{ "a.b": { except: ["a.c"] } }, /cannot have except/],
  [{ "a.b": { columns: "all" } }, /columns is not valid.*"auto"/],
  [{ "a.b": { omit: ["_id"] } }, /omit\.0 is not valid/],
  [{}, /one section for each collection/],
  [{ "a.b": {}, "c.b": {} }, /Both a\.b and c\.b would be the table "b"\. Give/],
  [{ "a.b": { history: true }, "a.b_history": {} }, /history of a\.b and a\.b_history/],
  [{ "a.b": { table: LONG, history: true } }, /cuts a name to 63 bytes/],
  [{ "a.b": { table: `${"é".repeat(31)}é` }, "a.c": { table: `${"é".repeat(31)}è` } }, /cuts a name/],
  [{ "a.b": { columns: { [`${LONG}a`]: "text", [`${LONG}b`]: "text" } } }, /would be the column/],
  [{ "a.b": { columns: { id: "text" } } }, /further column named "id".*path = "id"/],
  [{ "a.b": { table: "kova_feed_copies" } }, /keeps for itself/],
  [{ "a.kova_feed_context": { table: "t" } }, /own collections/],
])("the tables %j are refused", (tables, message) => {
  expect(() => plan(tables)).toThrow(message);
  expect(() => plan(tables)).not.toThrow(/s3cret/);
});

test.each([
  [{ include: ["a.c"] }, /does not publish a\.b/],
  [{ exclude: ["a.*"] }, /does not publish a\.b/],
  [{ outbox: ["a.b"] }, /is an outbox/],
])("a relay with %j is refused", (relay, message) => {
  expect(() => plan({ "a.b": {} }, { relay })).toThrow(message);
});

test("a table is named after its collection, and a column after its field", () => {
  const { sections } = plan({ "a.b.c": { columns: { n: "text" }, history: true } });
  expect(sections.get("a.b.c")).toMatchObject({ name: "b.c", columns: [{ name: "n", path: "n", type: "text" }] });
});

test("a wildcard needs only some of its collections to be published", () => {
  expect(plan({ "a.*": {} }, { relay: { include: ["a.b"] } }).sections.get("a.*")).toMatchObject({ isAuto: true });
});

test.each([
  ["postgres://h/d", undefined, ["prefer", "disable"]],
  ["postgres://h/d", "require", ["require"]],
  ["postgres://h/d?sslmode=require", "disable", ["require"]],
  ["postgres://h/d?sslmode=verify-full", undefined, ["verify-full"]],
  ["postgres://h/d?sslrootcert=f", undefined, [undefined]],
])("%s with PGSSLMODE %s is tried with %j", (to, environment, modes) => {
  vi.stubEnv("PGSSLMODE", environment);
  onTestFinished(() => vi.unstubAllEnvs());
  expect(urlsFor(to).map((url) => new URL(url).searchParams.getAll("sslmode").at(-1))).toEqual(modes);
});
