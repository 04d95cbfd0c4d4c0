// Decides what an item from the reader asks of a loop. What asks nothing is passed at once.

import type { FeedError, PlacedNotice } from "@kova-feed/protocol";
import { evaluate, type Failure, type SourceChange, type Wanted } from "./evaluate.ts";
import type { Pass } from "./pass.ts";
import type { Pending } from "./progress.ts";
import type { SourceItem } from "./source.ts";
import { stopAt } from "./stopping-notices.ts";

/** What is finished, retried or set aside as one: a change, or a whole transaction. */
export interface Job<Cursor, Extra> {
  kind: "job";
  change: SourceChange<Extra>;
  pending: Pending<Cursor>;
  /** Jobs of one key never overlap. All have the same, unless a loop runs several at once. */
  key: string;
  wanted: Wanted<Extra>[];
  /** Whether a call has had `wanted`, and so may have altered it. */
  wasCalled: boolean;
  /** Set if it is a dead letter without any call. */
  failure: Failure | undefined;
}

/** Each of these waits until every earlier job is finished. */
export type Pause<Cursor> =
  { kind: "barrier" } | { kind: "notice"; notice: PlacedNotice; after: Cursor } | { kind: "stop"; error: FeedError };

export function taskOf<Cursor, Extra>(
  item: SourceItem<Cursor, Extra>,
  pass: Pass<Cursor, Extra>,
  knownFailure?: Failure,
): Job<Cursor, Extra> | Pause<Cursor> | undefined {
  const { progress, policy, crashes } = pass;
  switch (item.kind) {
    case "change": {
      const { change, after } = item;
      const outcome = progress.wasFinished(change.id) ? [] : (knownFailure ?? evaluate(change, policy));
      const wanted = Array.isArray(outcome) ? outcome : [];
      const failure = Array.isArray(outcome) ? undefined : outcome;
      if (wanted.length === 0 && !failure) return void progress.pass(after, change.id);
      const pending = progress.open(change.id, after);
      return { kind: "job", change, pending, key: "", wanted, wasCalled: false, failure };
    }
    case "notice": {
      const isWanted = !(item.id && progress.wasFinished(item.id)) && policy.wantsNotice(item.notice);
      if (isWanted && item.notice.kind === "gap") policy.signals.count("gaps");
      if (isWanted && policy.onNotice) return item;
      const error = isWanted && stopAt(item.notice, { loaded: pass.source.loaded, wanted: policy.collections });
      if (error) return { kind: "stop", error };
      const { notice } = item;
      if (isWanted)
        policy.logger.warn(
          { group: policy.signals.group || undefined, notice },
          `A ${notice.kind} notice for ${notice.ns} was passed over: there is no onNotice.`,
        );
      return void progress.pass(item.after, item.id);
    }
    case "checkpoint":
      return void progress.pass(item.after, item.id);
    case "caught up":
      progress.caughtUp();
      if (progress.unfinished === 0) crashes.allClear();
      return undefined;
    case "barrier":
      return item;
  }
}

/** How much of a batch it fills. */
export const sizeOf = ({ wanted, change }: Job<unknown, unknown>): number => change.bulk ?? (wanted.length || 1);

export function changesIn(jobs: readonly Job<unknown, unknown>[]): number {
  return jobs.reduce((sum, { wanted, change }) => sum + (change.bulk ?? wanted.length), 0);
}
