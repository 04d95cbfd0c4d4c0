import { expect, test } from "vitest";
import { Assembler } from "../src/assembler.ts";

const tokenAt = (time) => `82${time.toString(16).padStart(16, "0")}`;

test("G5: the resume point passes an idle stretch only with the oplog entry that tells its history", () => {
  const assembler = new Assembler({ through: "10", seen: 0, lsn: 0 }, { reads: "replica set", keepsAll: false });
  const idle = { events: [], token: tokenAt(20), last: false };
  expect([...assembler.accept({ ...idle, unchecked: true })]).toEqual([]);
  expect(assembler.point.through).toBe("10");
  const entry = { time: "20", wallMs: 5 };
  expect([...assembler.accept({ ...idle, entry })]).toEqual([]);
  expect(assembler.point).toMatchObject({ through: "20", entry });
});
