import { seededRandom } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { AT_START, cursorText, readCursor } from "../src/reading/cursor-text.ts";

const NOW_MS = 1_798_000_000_000;

/** Each partition was last written to by each relay at any time in a month. */
function cursorOf(partitions, relays) {
  const random = seededRandom("cursor");
  const upTo = (most) => Math.floor(random() * most);
  const lsn = () => (NOW_MS / 1000 - upTo(30 * 86_400)) * 2 ** 21 + upTo(1_000);
  const sources = Array.from({ length: relays }, () => [`r${upTo(2 ** 50).toString(36)}`, lsn()]);
  const marks = () => sources.map((source) => [...source, lsn(), upTo(4)]).sort(() => random() - 0.5);
  const notices = { next: 900, stamp: NOW_MS, marks: marks() };
  const partition = () => ({
    records: { next: 1e9 + upTo(1e7), stamp: NOW_MS - upTo(864e5), marks: marks() },
    notices,
  });
  return { feed: "abcdefgh", seen: [0, 5, NOW_MS, 9], partitions: Array.from({ length: partitions }, partition) };
}

test("a cursor of 64 partitions and six relays is under 6 KB, and opens whole", () => {
  const cursor = cursorOf(64, 6);
  Object.assign(cursor.partitions[3], { passed: [7, NOW_MS], headerlessAt: 0 }).records.nextStamp = 0;
  expect(cursorText(cursor).length).toBeLessThan(6_000);
  expect(readCursor(cursorText(cursor))).toEqual({ v: 1, ...cursor });
});

test("a cursor that starts from a time opens whole", () => {
  const cursor = { partitions: [AT_START], feed: "abcdefgh", from: NOW_MS };
  expect(readCursor(cursorText(cursor))).toEqual({ v: 1, ...cursor });
});

test.each([1, 64])("a plain cursor of %i partitions opens whole", (partitions) => {
  const stored = { v: 1, ...cursorOf(partitions, 6) };
  expect(readCursor(Buffer.from(JSON.stringify(stored)).toString("base64url"))).toEqual(stored);
});

test("a packed cursor that is cut short is refused", () => {
  expect(() => readCursor(cursorText(cursorOf(64, 6)).slice(0, -9))).toThrow("The cursor is not valid.");
});
