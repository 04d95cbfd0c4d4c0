import { expect, test } from "vitest";
import { CrashTracker } from "../src/crash-tracker.ts";

const limits = { attempts: 3, concurrency: 2, batchSize: 1 };
const afterCrashOf = (tracker) => new CrashTracker(limits, structuredClone(tracker.saved), true);
const second = () => afterCrashOf(afterCrashOf(new CrashTracker(limits)));

test("one crash slows nothing down, and a second in the same place isolates", () => {
  expect(afterCrashOf(new CrashTracker(limits)).isolating).toBe(false);
  expect(second().isolating).toBe(true);
});

test("with unlimited attempts nothing is kept", () => {
  expect(new CrashTracker({ ...limits, attempts: Infinity }, second().saved, true).saved).toBeUndefined();
});

test("a clean handover blames nobody", () => {
  const tracker = Object.assign(second(), { running: [7, 1] });
  expect(new CrashTracker(limits, tracker.saved, false).deathsOf([7, 1])).toBe(0);
});

test("the alert ends past what a dead member can have had in flight, but not while an earlier call still runs", () => {
  const tracker = afterCrashOf(new CrashTracker(limits));
  for (const beganMs of [0, 300, 600]) tracker.survived(1, { beganMs, endedMs: beganMs + 300 }, 0);
  expect(tracker.alert).toBe(true);
  tracker.survived(1, { beganMs: 900, endedMs: 901 }, 900);
  expect(tracker.alert).toBe(false);
});
