import { FeedError } from "@kova-feed/protocol";
import { memoryLogger } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { Topic } from "../src/topic.ts";

test("a topic that Iggy denies again just after it was made is waited for", async () => {
  const deny = () => Promise.reject(new FeedError("NOT_FOUND", "No such topic.", ""));
  let answers = 0;
  const broker = {
    send: deny,
    getTopic: async () => (answers-- > 0 ? { partitions: [{}], durable: true } : { partitions: [] }),
    createTopic: async () => {
      answers = 1;
    },
  };
  const appending = new Topic(broker, { name: "t", partitions: 1 }, memoryLogger(), { confirm: (_, call) => call() });
  await expect(appending.append(0, [])).rejects.toMatchObject({ code: "BUSY", retriable: true });
});
