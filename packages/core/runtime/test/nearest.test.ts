import { expect, test } from "vitest";
import { nearestName } from "../src/nearest.ts";

test.each([
  ["Orders", "orders"],
  ["order", "orders"],
  ["odrers", "orders"],
  ["order_items", "orderItems"],
  ["logs_2027", undefined],
  ["refunds", undefined],
  ["snn", "ssn"],
  ["ip", undefined],
])("%s may be a slip for %s", (given, nearest) => {
  expect(nearestName(given, ["orders", "orderItems", "logs_2026", "id", "ssn"])).toBe(nearest);
});
