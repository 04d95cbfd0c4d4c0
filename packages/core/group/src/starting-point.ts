/**
 * Decides from which checkpoint a member goes on when it takes a lease. With `exactlyOnce` the one in the target is the
 * truth, unless the lease holds a seek that the target has not seen.
 */

import { lostCheckpoint } from "@kova-feed/delivery";
import type { Lease } from "@kova-feed/lease";
import { FeedError } from "@kova-feed/protocol";
import { CHECKPOINTS_NAME } from "@kova-feed/runtime";
import { type GroupCheckpoint, readCheckpoint, type StoredGroupCursor } from "./checkpoint.ts";

/**
 * A restore of Iggy takes back the letters stored since the backup. Their changes must then be handled again, so the
 * restored checkpoint counts. Otherwise the member's own is further on, and repeats nothing.
 */
export function checkpointOf({ checkpoint, takeover: { rewoundFrom } }: Lease): GroupCheckpoint {
  const [restored, own] = [readCheckpoint(checkpoint), readCheckpoint(rewoundFrom ?? checkpoint)];
  return restored.lastLetterAtMs === own.lastLetterAtMs ? own : restored;
}

const START_ANEW = "remove the group with `kova-feed groups delete`, and start it anew";

/** A copy reloads instead, and a group that has moved gets a gap. */
function hasCommitted({ first, cursor, others = [], mode }: GroupCheckpoint): boolean {
  if (!first || first.isMoved || mode?.owner !== undefined) return false;
  const began = [first.cursor, ...(first.others ?? [])];
  return [cursor, ...others].some(({ records }, index) => records.next !== began[index]?.records.next);
}

/** `lettersFrom` is absent after a seek, which makes earlier dead letters no reason to skip a change. */
export function withCommitted(leased: GroupCheckpoint, committed: GroupCheckpoint | undefined): GroupCheckpoint {
  const seeks = leased.seek?.pending && leased.seek.number > (committed?.seek?.number ?? 0);
  const { cursor, others, cuts, load }: StoredGroupCursor = seeks ? leased : (committed ?? leased.first ?? leased);
  if (
    others?.length !== leased.others?.length ||
    (committed && String(committed.mode?.loaded) !== String(leased.mode?.loaded))
  ) {
    const reason = "The target of exactlyOnce holds the checkpoint of an earlier group of this name, in another mode.";
    throw new FeedError(
      "BAD_OPTION",
      reason,
      `Empty what that group has built. Delete its rows from ${CHECKPOINTS_NAME}, or use another name.`,
    );
  }
  if (!committed && !seeks && hasCommitted(leased)) throw lostCheckpoint(START_ANEW);
  const startId = leased.first?.startId;
  if (committed && startId !== undefined && startId !== committed.first?.startId) {
    throw new FeedError(
      "BAD_OPTION",
      "The target of exactlyOnce holds the checkpoint of an earlier group of this name, so this one would not begin where from says.",
      `Empty what that group has built, and delete its rows from ${CHECKPOINTS_NAME}.`,
    );
  }
  const number = Math.max(leased.seek?.number ?? 0, committed?.seek?.number ?? 0);
  return {
    ...leased,
    ...{ cursor, others, cuts, load },
    finished: [],
    seek: { number, pending: false },
    lettersFrom: seeks ? undefined : (committed?.lettersFrom ?? 0),
  };
}
