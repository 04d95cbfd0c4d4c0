import { expect, test } from "vitest";
import { CrashWatch } from "../src/delivery/crash-watch.ts";

const limits = { attempts: 3, concurrency: 2, batchSize: 1 };
const afterCrashOf = (watch) => new CrashWatch(limits, structuredClone(watch.saved), true);
const second = () => afterCrashOf(afterCrashOf(new CrashWatch(limits)));

test("one crash slows nothing down, and a second in the same place isolates", () => {
  expect(afterCrashOf(new CrashWatch(limits)).isolating).toBe(false);
  expect(second().isolating).toBe(true);
});

test("with unlimited attempts nothing is kept", () => {
  expect(new CrashWatch({ ...limits, attempts: Infinity }, second().saved, true).saved).toBeUndefined();
});

test("a clean handover blames nobody", () => {
  const watch = Object.assign(second(), { running: [7, 1] });
  expect(new CrashWatch(limits, watch.saved, false).deathsOf([7, 1])).toBe(0);
});

test("the watch ends past what a dead member can have had in flight, but not while an earlier call still runs", () => {
  const watch = afterCrashOf(new CrashWatch(limits));
  for (const beganMs of [0, 300, 600]) watch.survived(1, { beganMs, endedMs: beganMs + 300 }, 0);
  expect(watch.alert).toBe(true);
  watch.survived(1, { beganMs: 900, endedMs: 901 }, 900);
  expect(watch.alert).toBe(false);
});
