// Runs a few items through the real loops with no server, no lease and no target, as a test of a handler needs.

import { OutageTracker } from "@kova-feed/runtime";
import { ConcurrentLoop } from "./concurrent/loop.ts";
import { CrashTracker } from "./crash-tracker.ts";
import { Outcomes } from "./outcomes.ts";
import type { Pass } from "./pass.ts";
import { Progress } from "./progress.ts";
import { Committer } from "./serial/committer.ts";
import { SerialLoop } from "./serial/loop.ts";
import type { StoredCheckpoint, Target } from "./serial/target.ts";
import type { SourceItem } from "./source.ts";

type Given<Extra> = Pick<Pass<number, Extra>, "policy" | "source"> & Partial<Pass<number, Extra>>;

/** With `serial`, the loop of `exactlyOnce` runs, and gives handlers that `tx`. */
export async function deliverOnce<Extra>(
  items: readonly SourceItem<number, Extra>[],
  given: Given<Extra>,
  serial?: { tx: unknown },
): Promise<Outcomes["counts"]> {
  const { signal: never } = new AbortController();
  const lease = { held: true, lost: never, leaving: never, touch() {}, leave() {}, async save() {} };
  const pass: Pass<number, Extra> = {
    lease,
    index: 0,
    async *read() {
      yield [...items, { kind: "barrier" }];
    },
    progress: new Progress(0, { finished: [], failures: [] }, () => "before"),
    redriven: false,
    checkpointAt: ({ cursor }) => cursor,
    crashes: new CrashTracker(given.policy),
    outcomes: new Outcomes(),
    outages: new OutageTracker(given.policy.logger, ""),
    ...given,
  };
  const committer = serial && new Committer({ target: inMemory(serial.tx), key: "", lease, outages: pass.outages });
  await (committer ? new SerialLoop(pass, committer) : new ConcurrentLoop(pass)).run();
  return pass.outcomes.counts;
}

function inMemory(tx: unknown): Target<unknown> {
  let row: StoredCheckpoint | undefined;
  return {
    read: async () => row,
    async commit(write, work) {
      await work(tx);
      row = write;
      return true;
    },
  };
}
