/**
 * Decides which notices stop a member that has no `onNotice`. A gap always does. A drop or a rename takes documents away or
 * brings others in with no change for any of them, so it stops a group that was promised every document by a first load.
 */

import type { Collections } from "@kova-feed/condition";
import { concerns } from "@kova-feed/condition";
import { FeedError, type PlacedNotice } from "@kova-feed/protocol";

const REPAIR = "Repair what was missed, then go on by passing onNotice or, on Iggy, with `kova-feed groups seek`.";
const LOAD_AGAIN =
  'Empty what the group has built, start it with from: "snapshot" under a new group name, and remove the old one with `kova-feed groups delete`. To go on as it is, pass onNotice.';

const SEEK_AGAIN = "Empty what the group has built before you load it again with `kova-feed groups seek`.";

export interface Reach {
  /** What the group's first load covered. Undefined if it began without one. */
  loaded: Collections;
  wanted: Collections;
}

/** Undefined if the notice can be passed over. */
export function stopAt(notice: PlacedNotice, { loaded, wanted }: Reach): FeedError | undefined {
  const { kind, ns, to, message = "" } = notice;
  const stop = (reason: string) => new FeedError("GAP", reason, loaded ? LOAD_AGAIN : REPAIR, { cause: notice });
  if (notice.reason === "load_failed")
    return new FeedError("GAP", `There is a gap in the feed. ${message}`, SEEK_AGAIN, { cause: notice });
  if (kind === "gap") return stop(`There is a gap in the feed. ${message}`.trim());
  if (!loaded || (kind !== "drop" && kind !== "rename") || !concerns(notice, wanted ?? loaded)) return undefined;
  const event = kind === "drop" ? `${ns} was dropped` : `${ns} was renamed to ${to}`;
  const hint =
    kind === "rename" && concerns({ ...notice, to: undefined }, wanted ?? loaded)
      ? " A new group may need the new name in when.ns."
      : "";
  return stop(`${event}, and no change tells of its documents.${hint}`);
}
