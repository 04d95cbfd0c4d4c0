import { Store } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { memoryLogger } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { LetterBox } from "../src/letters/letter-box.ts";
import { LetterPlace } from "../src/letters/letter-place.ts";

test("G11: a letter that was redriven stays so, although Iggy at first denies its topic to a new member", async () => {
  let denials = 4;
  const broker = {
    listTopics: async () => [],
    async poll(_topic, _partition, from) {
      if (denials-- > 0) throw new FeedError("NOT_FOUND", "No such topic.", "");
      return from === "last" || from.offset === 0 ? [{ offset: 0, stamp: 5, payload: Buffer.from("{}") }] : [];
    },
  };
  const place = new LetterPlace(new Store(broker, { topic: "t" }, memoryLogger()), "g", 0);
  const checkpoint = { redrive: { from: 1, until: 1, stamp: 5 } };
  const letters = new LetterBox(place, checkpoint);
  expect(await letters.recall(checkpoint, 1)).toBe(true);
  expect(letters.range).toEqual(checkpoint.redrive);
});
