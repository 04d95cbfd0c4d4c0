import { expect, test } from "vitest";
import { limitsOn08 } from "../src/topic-options.ts";

test("on 0.8 a topic without retention does not take the server's default expiry", () => {
  expect(limitsOn08({ name: "changes.notices", partitions: 1 }).expiry).toBe(3_153_600_000_000_000);
  expect(limitsOn08({ name: "changes", partitions: 1, retentionSeconds: 90 }).expiry).toBe(90_000_000);
});
