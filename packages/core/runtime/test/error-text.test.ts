import { expect, test } from "vitest";
import { errorTextOf } from "../src/error-text.ts";

test.each([
  [new Error("fetch failed", { cause: new Error("ECONNREFUSED") }), "fetch failed\nCaused by: ECONNREFUSED"],
  [new AggregateError([new Error("a"), "b"], "both"), "both\nCaused by: a\nCaused by: b"],
  [{ status: 422, body: { field: "qty" } }, "{ status: 422, body: { field: 'qty' } }"],
  [new Error("no", { cause: { status: 500 } }), "no\nCaused by: { status: 500 }"],
  [undefined, "undefined"],
])("what was thrown is kept whole (%#)", (thrown, text) => {
  expect(errorTextOf(thrown)).toBe(text);
});

test("an error that is its own cause is told once", () => {
  const error = new Error("again");
  expect(errorTextOf(Object.assign(error, { cause: error }))).toBe("again");
});

test("a long message is cut with a mark, keeps its cause, and is not cut a second time", () => {
  const text = errorTextOf(new Error("x".repeat(10_000), { cause: "why" }));
  expect(text).toMatch(/^x{4041}… \(5959 more characters\)\nCaused by: why$/);
  expect(errorTextOf(new Error(text))).toBe(text);
});
