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

test("the last message before skipped offsets is searched for once, and still found when the log changes", async () => {
  let offsets = Array.from({ length: 100 }, (_, offset) => offset);
  let polls = 0;
  const broker = {
    getTopic: async () => ({ partitions: [{ currentOffset: 65_536, messages: offsets.length }], durable: true }),
    async poll(_topic, _partition, from) {
      polls++;
      const offset = offsets.find((each) => each >= from.offset);
      return offset === undefined ? [] : [{ offset }];
    },
  };
  const topic = new Topic(broker, { name: "t", partitions: 1 }, memoryLogger(), { confirm: (_, call) => call() });
  expect(await topic.log(0).last()).toEqual({ offset: 99 });
  polls = 0;
  expect(await topic.log(0).last()).toEqual({ offset: 99 });
  expect(polls).toBe(3);
  offsets = [...offsets, 500, 501];
  expect(await topic.log(0).last()).toEqual({ offset: 501 });
  offsets = [0, 1, 2];
  expect(await topic.log(0).last()).toEqual({ offset: 2 });
});
