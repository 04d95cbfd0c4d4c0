import { expect, test } from "vitest";
import { CrashTracker } from "../src/crash-tracker.ts";

const limits = { attempts: 3, concurrency: 2, batchSize: 1 };
const afterCrashOf = (tracker) => new CrashTracker(limits, structuredClone(tracker.saved), true);
const second = () => afterCrashOf(afterCrashOf(new CrashTracker(limits)));

test("one crash slows nothing down, and a second in the same place isolates", () => {
  expect(afterCrashOf(new CrashTracker(limits)).isolating).toBe(false);
  expect(second().isolating).toBe(true);
});

test("a second crash shows in the status, and with unlimited attempts isolates nothing", () => {
  expect(afterCrashOf(new CrashTracker(limits)).problem).toBeUndefined();
  const unlimited = new CrashTracker({ ...limits, attempts: Infinity }, second().saved, true);
  expect(unlimited).toMatchObject({ isolating: false, problem: { code: "CRASHING" } });
  unlimited.allClear();
  expect(unlimited.problem).toBeUndefined();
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

test("members that take short turns get past the alert together", () => {
  let tracker = second();
  for (let turn = 0; turn < 3; turn++) {
    tracker = new CrashTracker({ ...limits, concurrency: 1, batchSize: 3 }, tracker.saved, false);
    tracker.survived(1, { beganMs: 0, endedMs: 300 }, 0);
  }
  tracker.survived(1, { beganMs: 300, endedMs: 301 }, 300);
  expect(tracker.alert).toBe(false);
});
