// Whether a group has handled all that the topic held at some moment.

import { readLease } from "@kova-feed/lease";
import type { Log, Store } from "@kova-feed/log";
import { readCheckpoint } from "../checkpoint.ts";
import { groupReport } from "./group-report.ts";

/** The offset that follows the last message, in each partition and among the notices. */
export interface Ends {
  records: number[];
  notices: number;
}

export async function endsOf(store: Store): Promise<Ends> {
  const endOf = async (log: Log) => ((await log.last())?.offset ?? -1) + 1;
  const partitions = (await store.records.info())?.partitions ?? [];
  const records = await Promise.all(partitions.map((_, partition) => endOf(store.records.log(partition))));
  return { records, notices: await endOf(store.notices.log(0)) };
}

/** `checkpoints` has one for each lease. A first load and a redrive must be over too. */
export function isPast(checkpoints: readonly unknown[], ends: Ends): boolean {
  const leases = checkpoints.flatMap((each) => (each === undefined ? [] : readCheckpoint(each)));
  const cursors = leases.flatMap(({ cursor, others = [] }) => [cursor, ...others]);
  const isAtRest = leases.every(({ load, redrive }) => !load && redrive.from >= redrive.until);
  const hasRecords = ends.records.every((end, partition) => (cursors[partition]?.records.next ?? -1) >= end);
  // A lease that reads all partitions keeps its place among the notices in the first one's cursor.
  const hasNotices = leases.every(({ cursor }) => cursor.notices.next >= ends.notices);
  return isAtRest && hasRecords && hasNotices;
}

export async function hasPassed(store: Store, group: string, ends: Ends): Promise<boolean> {
  const { leases } = store.group(group, ends.records.length);
  const readings = await Promise.all(ends.records.map((_, partition) => readLease(store.register(leases, partition))));
  const checkpoints = readings.map(({ value }) => value?.checkpoint);
  return isPast(checkpoints, ends);
}

/** Undefined for a group that is past the ends, or paused, or has no member. `hasMember` is for one that may hold no lease yet. */
export async function whatHoldsUp(
  store: Store,
  group: string,
  ends: Ends,
  hasMember: boolean,
): Promise<string | undefined> {
  const { state, members, problem, progress } = await groupReport(store, group);
  if (state === "paused" || (members.length === 0 && !hasMember)) return undefined;
  const isLoading = progress !== undefined || problem?.code === "LOADING";
  if ((await hasPassed(store, group, ends)) && !isLoading && members.length > 0) return undefined;
  return `The group ${JSON.stringify(group)} is not through. ${problem?.reason ?? "Its handler may still be running."}`;
}
