// What both loops are given. A pass is one reading of a partition: of the dead letters to redrive, or of the live changes.

import type { Lease } from "@kova-feed/lease";
import type { Problem } from "@kova-feed/protocol";
import type { OutageTracker } from "@kova-feed/runtime";
import type { CrashTracker } from "./crash-tracker.ts";
import type { Policy } from "./options.ts";
import type { Outcomes } from "./outcomes.ts";
import type { Progress, Reached } from "./progress.ts";
import type { Slots } from "./slots.ts";
import type { Reader, Source } from "./source.ts";

export interface Pass<Cursor, Extra> {
  policy: Policy<Extra>;
  /** Of the partition. */
  index: number;
  lease: Pick<Lease, "held" | "lost" | "leaving" | "touch" | "save">;
  source: Pick<Source<unknown, Extra>, "deadLetter" | "loaded">;
  read: Reader<Cursor, Extra>["read"];
  progress: Progress<Cursor>;
  /** Whether its changes are dead letters. */
  redriven: boolean;
  /** The partition's checkpoint, were this pass to end there. */
  checkpointAt(reached: Reached<Cursor>): unknown;
  crashes: CrashTracker;
  outcomes: Outcomes;
  /** What goes wrong between this partition and its servers. */
  outages: OutageTracker;
  /** Limits the calls of all of a member's partitions together. */
  slots?: Slots | undefined;
  /** In place of the usual backoff. */
  pauseMs?(failures: number, error: unknown): number;
}

export interface Loop {
  /** Returns when the reader ends, or soon after `lease.leaving` aborts. */
  run(): Promise<void>;
  /** What holds the loop up, if anything does. */
  readonly problem: Problem | undefined;
}

/** A loop reads no further while this much is unfinished. */
export const MAX_UNFINISHED_BYTES = 16 * 2 ** 20;

export const readSizeFor = ({ batchSize }: { batchSize: number }): number => Math.max(32, batchSize);
