import { type LeaseEntry, type Reading, readLease, type WorkProgress } from "@kova-feed/lease";
import type { Store } from "@kova-feed/log";
import type { Problem } from "@kova-feed/protocol";
import { clock, problemOf } from "@kova-feed/runtime";
import { COPY_OWNER, type GroupCheckpoint, partitionsChanged, pausedError, readCheckpoint } from "../checkpoint.ts";
import { type LoadStatus, loadStatus } from "../load-status.ts";
import { deskOf } from "./group-letters.ts";
import { damageIn, type Health, healthOf, liveHolder, warningsOf } from "./health.ts";
import { changeLag } from "./lag.ts";
import { type LastVerify, readLastVerify } from "./last-verify.ts";

export interface GroupReport extends Health {
  name: string;
  /** The members that own a partition. */
  members: string[];
  /** The collections and `"db.*"` patterns that its condition is limited to. Absent if it may match any. */
  collections?: string[] | undefined;
  /** Messages past the checkpoint, counting repeats and parts, but no snapshot record that the group will never get. */
  lagRecords: number;
  /** The age of the oldest of them. For a copy, at least the time for which a table has been frozen. */
  lagSeconds: number;
  /** Dead letters that have not been handled again. */
  deadLetters: number;
  /** Set until a group that began with `from: "snapshot"` is through its first load. */
  load?: LoadStatus | undefined;
  /** What its program says that it is in the middle of, such as a copy's load. */
  progress?: WorkProgress | undefined;
  /** Set for a copy that has been verified. */
  lastVerify?: LastVerify | undefined;
  warnings: Problem[];
}

const NO_MEMBER = {
  code: "NO_MEMBER",
  reason: "No member of the group is running.",
  fix: "Start one, or remove the group with `kova-feed groups delete`.",
};

const TABLES_UNREAD = {
  code: "LOADING",
  reason: "The copy is changing hands, and the state of its tables is not known yet.",
  fix: "Wait a few seconds.",
};

export async function groupReports(store: Store): Promise<GroupReport[]> {
  const reports: GroupReport[] = [];
  const topics = await store.topicNames();
  const lagOf = changeLag(store);
  for (const name of store.namesIn(topics, "group")) reports.push(await groupReport(store, name, lagOf, topics));
  return reports;
}

/** `listed` is the names of the stream's topics, if they have just been read. */
export async function groupReport(
  store: Store,
  name: string,
  lagOf = changeLag(store),
  listed?: readonly string[],
): Promise<GroupReport> {
  const { leases } = store.group(name, 1);
  const topics = listed ?? (await store.topicNames());
  const [own = [], records = []] = await Promise.all(
    [leases, store.records].map(async (topic) => (await topic.info())?.partitions),
  );
  const all = await Promise.all(
    own.map(async (_, partition) => {
      const register = store.register(leases, partition);
      const reading = await readLease(register);
      const nowMs = clock.wallTime();
      const checkpoint = reading.value && readCheckpoint(reading.value.checkpoint);
      const desk = checkpoint && (await deskOf(store, { group: name, partition, register }, checkpoint, topics));
      return {
        checkpoint,
        collections: reading.value?.filter?.collections,
        health: partitionHealth(name, reading, checkpoint, nowMs),
        member: liveHolder(reading, nowMs),
        warnings: warningsOf(reading),
        progress: reading.value?.report?.progress,
        frozenSeconds: reading.value?.report?.lagSeconds ?? 0,
        deadLetters: desk?.listed().length ?? 0,
        letterTopic: desk?.topic,
      };
    }),
  );
  const first = all[0]?.checkpoint;
  // With whole transactions, the first lease stands for every partition.
  const partitions = first?.others ? all.slice(0, 1) : all;
  const cursors = first?.others ? [first.cursor, ...first.others] : all.map(({ checkpoint }) => checkpoint?.cursor);
  const loading = partitions.find(({ checkpoint }) => checkpoint?.load)?.checkpoint?.load;
  const { obstacle, ...load } = loading ? await loadStatus(store, loading.id) : {};
  const skipsSnapshots = !loading && partitions.every(({ checkpoint }) => checkpoint?.skipsSnapshots);
  const lag = await lagOf({ counts: records, cursors: cursors.map((cursor) => cursor?.records), skipsSnapshots });
  const lastVerify = first?.mode?.owner === COPY_OWNER ? await readLastVerify(store, name) : undefined;
  const outgrown = records.length > own.length && own.length > 0;
  const health: Health =
    (await damageIn(leases, ...all.flatMap(({ letterTopic }) => letterTopic ?? []))) ??
    (outgrown
      ? { state: "stuck", healthy: false, problem: problemOf(partitionsChanged(name)) }
      : (partitions.find(({ health }) => !health.healthy)?.health ?? { state: "running", healthy: true }));
  return {
    name,
    ...health,
    members: [...new Set(partitions.flatMap(({ member }) => member ?? []))],
    collections: all[0]?.collections,
    lagRecords: lag.records,
    lagSeconds: Math.max(lag.seconds, ...partitions.map(({ frozenSeconds }) => frozenSeconds)),
    deadLetters: partitions.reduce((sum, { deadLetters }) => sum + deadLetters, 0),
    ...(loading && { load: load as LoadStatus }),
    progress: partitions.find(({ member, progress }) => member && progress)?.progress,
    ...(lastVerify && { lastVerify }),
    warnings: [...new Map(partitions.flatMap(({ warnings }) => warnings).map((each) => [each.code, each])).values()],
  };
}

function partitionHealth(
  group: string,
  reading: Reading<LeaseEntry>,
  checkpoint: GroupCheckpoint | undefined,
  nowMs: number,
): Health {
  if (checkpoint?.paused !== undefined)
    return { state: "paused", healthy: false, problem: problemOf(pausedError(group, checkpoint.paused)) };
  const health = healthOf(reading, nowMs, NO_MEMBER);
  if (checkpoint?.mode?.owner !== COPY_OWNER) return health;
  if (health.problem?.code === "CONDITIONS_DIFFER")
    return { ...health, problem: configsDiffer(reading.value?.rival?.member) };
  // A copy's member gives a lag as soon as it has read the state of its tables.
  const isUnread = reading.value?.report?.lagSeconds === undefined;
  return health.healthy && isUnread ? { state: "running", healthy: false, problem: TABLES_UNREAD } : health;
}

function configsDiffer(rival = "Another process"): Problem {
  return {
    code: "CONDITIONS_DIFFER",
    reason: `${rival} runs this copy with other tables, or into another database or schema. It stands by, and would take over with those.`,
    fix: "In a deploy, stop the old processes. Otherwise give all of them the same config, or each copy a name of its own.",
  };
}
