import { EventEmitter } from "node:events";
import { expect, test } from "vitest";
import { Unsent } from "../src/reading/memory.ts";
import { Traffic } from "../src/traffic.ts";

const MB = 2 ** 20;
const client = () => ({
  destroy() {
    this.isCutOff = true;
  },
});

test("clients that are behind fill only half of the budget, and the slowest makes room", async () => {
  const unsent = new Unsent();
  const clients = [client(), client(), client()];
  const [taken] = clients.map((each) => unsent.hold(each, 30 * MB));
  taken();
  expect(unsent.hasRoom("live")).toBe(true);
  expect(unsent.hasRoom("behind")).toBe(false);
  await unsent.makeRoom("behind", new AbortController().signal);
  expect(clients.map(({ isCutOff }) => isCutOff)).toEqual([undefined, true, undefined]);
  expect(unsent.bytes).toBe(30 * MB);
});

test("past 10,000 clients the answer is 429, and one that leaves frees its place and its bytes", () => {
  const unsent = new Unsent();
  const traffic = new Traffic(new AbortController().signal, unsent);
  const replies = Array.from({ length: 10_001 }, () => ({ raw: new EventEmitter() }));
  for (const reply of replies.slice(1)) traffic.admit(reply);
  expect(() => traffic.admit(replies[0])).toThrow(expect.objectContaining({ statusCode: 429 }));
  const taken = unsent.hold(replies[1].raw, 5);
  replies[1].raw.emit("close");
  taken();
  expect(unsent.bytes).toBe(0);
  expect(traffic.admit(replies[0]).aborted).toBe(false);
});
