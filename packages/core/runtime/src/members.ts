const CLUSTER_PREFIX = "the cluster ";

/** Stands for a sharded cluster's id in a list of members. */
export const clusterAsMember = (id: string) => CLUSTER_PREFIX + id;

/** Whether two lists show different servers. Two clusters can have the same addresses, so their ids decide where both are known. */
export function haveNoCommonMember(one: readonly string[], other: readonly string[]): boolean {
  const [oneId, otherId] = [one, other].map((members) => members.find((each) => each.startsWith(CLUSTER_PREFIX)));
  if (oneId && otherId) return oneId !== otherId;
  return one.length > 0 && other.length > 0 && !one.some((member) => other.includes(member));
}
