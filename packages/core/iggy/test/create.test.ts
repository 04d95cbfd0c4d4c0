import { FeedError } from "@kova-feed/protocol";
import { expect, test } from "vitest";
import { createWithStream } from "../src/refusals.ts";

test("a stream that is still denied after it was created is tried again, and ends no program", async () => {
  const denied = () => Promise.reject(new FeedError("NOT_FOUND", "It does not exist.", ""));
  await expect(createWithStream(denied, async () => {})).rejects.toMatchObject({ retriable: true });
});
