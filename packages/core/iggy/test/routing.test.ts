import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { firstToAccept, fromAll } from "../src/cluster/routing.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] }));
afterEach(() => void vi.useRealTimers());

const nodeOf = (host, answer) => ({ url: { host }, up: true, ask: answer });

test("a write leaves a frozen node once reads have found it down, and waits for one that is only slow", async () => {
  const [frozen, next] = [nodeOf("a", () => new Promise(() => {})), nodeOf("b", async () => "taken")];
  const onAnswer = vi.fn();
  firstToAccept([frozen, next], () => {}, { areAlike: false }).then(onAnswer);
  await vi.advanceTimersByTimeAsync(4_000);
  expect(onAnswer).not.toHaveBeenCalled();
  frozen.up = false;
  await vi.advanceTimersByTimeAsync(500);
  expect(onAnswer).toHaveBeenCalledWith({ node: next, value: "taken" });
});

test("a read asks a node that is down while it still waits for a silent one", async () => {
  const silent = { ...nodeOf("a", () => new Promise(() => {})), mark: () => {} };
  const [well, back] = [nodeOf("b", async () => "b"), { ...nodeOf("c", async () => "c"), up: false, isDue: false }];
  const onAnswers = vi.fn();
  fromAll([silent, well, back], () => {}).then(onAnswers);
  await vi.advanceTimersByTimeAsync(1_000);
  expect(onAnswers.mock.calls[0][0].map(({ value }) => value)).toEqual(["b", "c"]);
});
