import { expect, test } from "vitest";
import { limitsOn08, retentionOf, topicOptions } from "../src/topic-options.ts";

test("on 0.8 a topic without retention does not take the server's default expiry", () => {
  expect(limitsOn08({ name: "changes.notices", partitions: 1 }).expiry).toBe(3_153_600_000_000_000);
  expect(limitsOn08({ name: "changes", partitions: 1, retentionSeconds: 90 }).expiry).toBe(90_000_000);
});

test.each([
  [{ retentionSeconds: 90 }, "64 MiB"],
  [{ capped: true }, "1 MiB"],
  [{}, undefined],
])("a topic with %j has segments of %s", (limits, expected) => {
  expect(topicOptions({ name: "t", partitions: 1, ...limits }, ["segment_size"]).segment_size).toBe(expected);
});

test.each([
  ["the topic's own field", 90_000_000n, {}, 90],
  ["an option in µs", undefined, { message_expiry: { value: "90000000" } }, 90],
  ["an option as it was sent", undefined, { message_expiry: { value: "90s" } }, 90],
  ["the field as the SDK for 0.8 misreads it", 2n ** 56n + (90_000_000n >> 8n), {}, 90],
  ["its misreading of never", 2n ** 57n - 1n, {}, Infinity],
  ["the value for never", 2n ** 64n - 1n, {}, Infinity],
  ["the value for the server's default", 0, undefined, undefined],
])("retention is read from %s", (_, expiry, options, expected) => {
  expect(retentionOf(expiry, options)).toBe(expected);
});
