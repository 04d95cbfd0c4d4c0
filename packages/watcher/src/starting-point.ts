// Decides from which checkpoint a member goes on when it takes a lease. With `exactlyOnce` the one in the target is the truth.

import { resumePointWithoutToken, timeOfToken } from "@kova-feed/change-stream";
import { lostCheckpoint } from "@kova-feed/delivery";
import { FeedError } from "@kova-feed/protocol";
import { CHECKPOINTS_NAME } from "@kova-feed/runtime";
import type { WatchCheckpoint } from "./checkpoint.ts";

export function withCommitted(leased: WatchCheckpoint, committed: WatchCheckpoint | undefined): WatchCheckpoint {
  if (!committed) {
    if (leased.first && leased.place.lsn !== leased.first.lsn)
      throw lostCheckpoint("and start a group of another name");
    return leased.first ? { ...leased, place: leased.first, finished: [], last: undefined, former: undefined } : leased;
  }
  if (committed.partitions !== leased.partitions) {
    const reason =
      "The target of exactlyOnce holds the checkpoints of an earlier group of this name, with other partitions.";
    throw new FeedError(
      "BAD_OPTION",
      reason,
      `Empty what that group has built. Delete its rows from ${CHECKPOINTS_NAME}, or use another name.`,
    );
  }
  const { place, filter, finished, last, former } = committed;
  return { ...leased, place, filter, finished, last, former };
}

/** Another pipeline numbers the events of one time differently, so only the bookmark says what is finished. */
export function forOtherPipeline(stored: WatchCheckpoint): WatchCheckpoint {
  const { place, finished, last, mode } = stored;
  const anew = { ...stored, place: resumePointWithoutToken(place), finished: [], failures: [] };
  const isAhead = last
    ? timeOfToken(last.token) > BigInt(place.through)
    : finished.some(([, [lsn]]) => lsn > place.lsn);
  if (!isAhead) return anew;
  if (last && !last.leavesEarlier) return { ...anew, former: last };
  // Without exactlyOnce, that cluster time may be repeated.
  if (!mode?.exactlyOnce) return { ...anew, last: stored.former };
  const reason = "The group stopped amid a write or a transaction, and this pipeline cannot tell what is left of it.";
  const fix = "Run the watcher with its former pipeline until it has caught up, stop it, and then change the pipeline.";
  throw new FeedError("BAD_OPTION", reason, fix);
}
