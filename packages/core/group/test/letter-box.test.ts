import { Topic } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { memoryLogger } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { LetterBox } from "../src/letter-box.ts";

test("G11: a letter that was redriven stays so, although Iggy at first denies its topic to a new member", async () => {
  let denials = 4;
  const broker = {
    async poll(_topic, _partition, from) {
      if (denials-- > 0) throw new FeedError("NOT_FOUND", "No such topic.", "");
      return from === "last" ? [{ offset: 0, stamp: 5 }] : [];
    },
  };
  const checkpoint = { redrive: { from: 1, until: 1, stamp: 5 } };
  const letters = new LetterBox(new Topic(broker, { name: "dead", partitions: 1 }, memoryLogger()), 0, checkpoint);
  expect(await letters.recall(checkpoint, 1)).toBe(true);
  expect(letters.range).toEqual(checkpoint.redrive);
});
