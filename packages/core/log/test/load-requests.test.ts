import { FeedError } from "@kova-feed/protocol";
import { expect, test } from "vitest";
import { changeLoadRequests, withRequest } from "../src/load-requests.ts";

test("old results make room for a new load where Iggy refuses the queue's size", async () => {
  const results = Array.from({ length: 50 }, (_, n) => ({ id: `old${n}`, patterns: ["db.c".repeat(50)], done: true }));
  const register = {
    read: async () => ({ version: 1, value: { v: 1, requests: results } }),
    async write(_, value) {
      if (JSON.stringify(value).length > 5_000) throw new FeedError("TOO_LARGE", "It is too large.", "");
      return true;
    },
  };
  const queue = await changeLoadRequests(register, (requests) => withRequest(requests, { id: "new", patterns: [] }));
  expect(queue.map(({ id }) => id)).toEqual([...results.slice(-10).map(({ id }) => id), "new"]);
});
