import { expect, test } from "vitest";
import { LsnWatch } from "../src/lsn-watch.ts";

test("a node that is primary again has not gone backwards, until it commits below the other's lsn", () => {
  const watch = new LsnWatch();
  watch.committed(1);
  watch.steppedDown();
  watch.published = 5;
  expect(watch.problem).toBeUndefined();
  watch.committed(2);
  expect(watch.problem?.code).toBe("LSN_BACKWARDS");
});
