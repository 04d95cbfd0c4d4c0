import { FeedError } from "@kova-feed/protocol";
import { haveNoCommonMember } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import { oplogShows } from "./history.ts";
import type { ResumePoint } from "./resume-point.ts";

export const KEEP_APART =
  "Give another environment, such as staging, a feed.topic of its own. If both sets' writes belong in this feed, give this relay a name of its own in [feed.relay].";

interface Claim {
  /** The relay's. */
  name: string;
  /** The members of the set that the client reads. */
  members: readonly string[];
  stored: { members: readonly string[]; place: ResumePoint };
}

/**
 * Throws if the checkpoint was saved for wholly other servers, and this one's oplog does not hold its place.
 * `on_history_lost` must not get past this: the relay would take the checkpoint away from the set that it belongs to.
 */
export async function refuseOtherSet(client: MongoClient, claim: Claim, signal?: AbortSignal): Promise<void> {
  const { name, members, stored } = claim;
  if (!haveNoCommonMember(members, stored.members)) return;
  if ((await oplogShows(client, stored.place, signal)) === "present") return;
  const quoted = JSON.stringify(name);
  throw new FeedError(
    "BAD_CONFIG",
    `The checkpoint of the relay ${quoted} is of another replica set or cluster. It was saved for ${stored.members.join(", ")}, and this relay reads ${members.join(", ")}.`,
    `${KEEP_APART} If this set has replaced that one, run \`kova-feed relay retire ${quoted}\`: the relay then goes on from now, after a gap.`,
  );
}
