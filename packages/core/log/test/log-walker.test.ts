import { expect, test } from "vitest";
import { LogWalker } from "../src/read/log-walker.ts";

/** A log that serves these offsets, each stamped 100 later, and counts `messages`. */
function logOf(offsets, messages) {
  const all = offsets.map((offset) => ({ offset, stamp: offset + 100, payload: Buffer.from("x") }));
  const counts = async () => ({ currentOffset: offsets.at(-1), messages, durable: true });
  const poll = async ({ offset = 0, stamp = 0 }, count) =>
    all.filter((message) => message.offset >= offset && message.stamp >= stamp).slice(0, count);
  return { poll, describe: counts, last: async () => all.at(-1) };
}

async function walk(log, readOffset) {
  const [walker, seen] = [new LogWalker(log, readOffset), []];
  for (
    let page = {};
    !page.atEnd;
    seen.push(...(page.broke ? [page.broke.lost] : page.messages.map(({ offset }) => offset)))
  )
    page = await walker.read({});
  return seen;
}

test("offsets that Iggy skipped and does not count are no gap", async () => {
  expect(await walk(logOf([0, 1, 9], 3), { next: 0, stamp: 0 })).toEqual([0, 1, 9]);
});

test("G5: offsets that Iggy counts and passes over are a gap", async () => {
  expect(await walk(logOf([0, 1, 9], 10), { next: 0, stamp: 0 })).toEqual([0, 1, "damaged", 9]);
});

test("G5: an older message in the anchor's place is another log, which is read from its start", async () => {
  expect(await walk(logOf([0, 1, 2], 3), { next: 2, stamp: 500 })).toEqual(["wiped", 0, 1, 2]);
});
