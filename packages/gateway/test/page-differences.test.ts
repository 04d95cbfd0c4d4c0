import { expect, test } from "vitest";
import { differences } from "../page/changes/differences.js";

const line = (sku, qty) => ({ sku, qty });
const many = Array.from({ length: 5_000 }, (_, index) => index);

test.each([
  ["an insertion at the start", [2, 3], [1, 2, 3], ["added a.0"]],
  ["a window that slides", [1, 2, 3], [2, 3, 4], ["removed a.0", "added a.2"]],
  ["a change in place", [1, 2, 3], [1, 5, 3], ["changed a.1"]],
  ["one of two equal elements removed", [1, 1], [1], ["removed a.1"]],
  ["a removal beside a change", [line("a", 1), line("b", 2)], [line("b", 3)], ["removed a.0", "changed a.0.qty"]],
  ["a removal from a long array", many, many.toSpliced(2_000, 1), ["removed a.2000"]],
  ["changes at both ends of a long array", many, many.with(0, -1).with(-1, -1), ["changed a.0", "changed a.4999"]],
  ["an array that becomes a document", [1], { 0: 1 }, ["changed a"]],
])("%s", (_, before, after, expected) => {
  expect(differences({ a: before }, { a: after }).map(({ kind, path }) => `${kind} ${path}`)).toEqual(expected);
});
