import type { ResumePoint } from "../resume-point.ts";
import { historyLost } from "../server/refusals.ts";
import type { Cluster } from "./cluster.ts";
import type { Membership } from "./membership.ts";

/** Throws HISTORY_LOST unless a stream that is opened at the point has all that follows it. */
export async function checkClusterHistory(cluster: Cluster, membership: Membership, point: ResumePoint): Promise<void> {
  const through = BigInt(point.through);
  membership.see(await cluster.shards());
  membership.passTo(through);
  const { removal } = membership;
  if (removal) {
    const subject = removal.names.length > 0 ? `the shard ${removal.names.join(", ")}` : "a shard";
    throw historyLost(`${subject} was removed since then, and its last writes can no longer be read`);
  }
  if (through > (await cluster.nudge())) throw historyLost("it lies in this cluster's future, as after a restore");
}
