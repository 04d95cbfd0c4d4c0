import { seededRandom } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { cursorText, readCursor } from "../src/cursor-text.ts";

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

test("a short cursor keeps the form that 0.1.0 reads, and a long one of 0.1.0 opens", () => {
  const plain = (cursor) => Buffer.from(JSON.stringify({ v: 1, ...cursor })).toString("base64url");
  expect(cursorText(cursorOf(4, 1))).toBe(plain(cursorOf(4, 1)));
  expect(readCursor(plain(cursorOf(64, 6)))).toEqual({ v: 1, ...cursorOf(64, 6) });
});

test("a packed cursor that is cut short is refused", () => {
  expect(() => readCursor(cursorText(cursorOf(64, 6)).slice(0, -9))).toThrow("The cursor is not valid.");
});
