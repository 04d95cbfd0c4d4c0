import { clock } from "@kova-feed/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { Outbox } from "../src/write/outbox.ts";
import { Queue } from "../src/write/queue.ts";

test("a batch that waits for 10 s is a problem, although nothing has failed", async () => {
  const now = vi.spyOn(clock, "now").mockReturnValue(50_000);
  onTestFinished(() => now.mockRestore());
  const backlog = new Queue();
  let confirm: () => void;
  const confirmed = new Promise((resolve) => {
    confirm = resolve;
  });
  const { signal } = new AbortController();
  const outbox = new Outbox({ backlog, signal, send: () => confirmed, onConfirmed() {}, onError() {} });
  expect(outbox.problem).toBeUndefined();
  outbox.push({ kind: "record", payload: Buffer.from("{}") });
  now.mockReturnValue(59_999);
  expect(outbox.problem).toBeUndefined();
  now.mockReturnValue(60_000);
  expect(outbox.problem.reason).toMatch(/confirmed nothing for 10 s/);
  confirm();
  await outbox.until(() => backlog.length === 0);
  expect(outbox.problem).toBeUndefined();
});
