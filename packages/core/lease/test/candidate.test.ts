import { OutageTracker } from "@kova-feed/runtime";
import { memoryLogger } from "@kova-feed/testkit";
import { expect, test } from "vitest";
import { Candidate } from "../src/candidate.ts";

test("an epoch that a restored register gives out again is not taken for the one that this member left", async () => {
  let cell = { version: "0", value: undefined };
  let losesReplies = false;
  const register = {
    read: async () => structuredClone(cell),
    async write(version, value) {
      if (version !== cell.version) return undefined;
      cell = { version: `${version}+`, value: structuredClone(value) };
      if (losesReplies) throw new Error("The reply was lost.");
      return cell.version;
    },
  };
  const candidate = new Candidate(register, { member: "a", leaseMs: 60_000 }, new OutageTracker(memoryLogger(), ""));
  const take = () => candidate.look().then(() => candidate.take());
  await candidate.seed(async () => "in the backup");
  const backup = structuredClone(cell);
  const first = await take();
  first.track(() => ({ checkpoint: "after the backup" }));
  cell = backup;
  await candidate.release(first);

  losesReplies = true;
  await expect(take()).rejects.toThrow("The reply was lost.");
  losesReplies = false;
  const second = await take();
  expect(second.checkpoint).toBe("in the backup");
  await candidate.release(second);
});
