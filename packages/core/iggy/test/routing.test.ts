import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { firstToAccept } from "../src/cluster/routing.ts";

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
