import { Redaction } from "@kova-feed/codec";
import { expect, onTestFinished, test, vi } from "vitest";
import { Server } from "../src/load/server.ts";

const { signal } = new AbortController();

test("a scan that hangs fails after 20 s, and is told to stop", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  let asked;
  const scan = (request) => new Promise(() => (asked = request));
  const failure = new Server({ scan }, new Redaction(), () => 0).scan("db.c", undefined, 1, signal).catch(String);
  await vi.advanceTimersByTimeAsync(20_000);
  expect(await failure).toContain("scan of db.c has not answered in 20 s");
  expect(asked.signal.aborted).toBe(true);
});

test("collections must have their database in their names", async () => {
  const server = new Server({ collections: () => ["orders"] }, new Redaction(), () => 0);
  await expect(server.collections("shop")).rejects.toThrow('Return names such as "shop.orders"');
});
