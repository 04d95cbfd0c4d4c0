import { expect, test } from "vitest";
import { Filter } from "../src/reading/filter.ts";

test.each([
  ["unpublished", "shop.orders", "notice"],
  ["unpublished", "shop.*", "notice"],
  ["unpublished", "shop.users", undefined],
  ["broken_transaction", "shop.users", "notice"],
])("of a gap for the reason %s in %s, a reader of shop.orders gets: %s", (reason, ns, kind) => {
  const filter = new Filter({ when: JSON.stringify({ ns: "shop.orders" }) });
  expect(filter.givenFor({ item: { kind: "notice", notice: { kind: "gap", lsn: 1, reason, ns } } })[0]?.kind).toBe(
    kind,
  );
});
