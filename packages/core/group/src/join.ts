// Makes this process a member of a group in the log: creates the group if it is new, and checks that the member fits it.

import { firstUncovered } from "@kova-feed/condition";
import {
  GroupMember,
  type Listener,
  type Mode,
  modeOf,
  moveByPausing,
  type OwnReport,
  type Policy,
  requireMode,
} from "@kova-feed/delivery";
import { type Register, readLease } from "@kova-feed/lease";
import type { From, Store } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { announceLocally, OutageTracker, randomText } from "@kova-feed/runtime";
import {
  firstCheckpoint,
  type GroupCheckpoint,
  groupCursorAt,
  partitionsChanged,
  readCheckpoint,
} from "./checkpoint.ts";
import type { RecordText } from "./letter-contents.ts";
import { requireLoads } from "./load-publishers.ts";
import { LogSource } from "./log-source.ts";
import { watchPartitions } from "./recount.ts";

export interface JoinOptions {
  store: Store;
  /** Begins the keys of the group's rows in the target of `exactlyOnce`: "STREAM/TOPIC". */
  feed: string;
  group: string;
  policy: Policy<RecordText>;
  /** Where a new group starts. With `loaded`, it starts from a snapshot of those collections. */
  from: From;
  loaded?: string[] | undefined;
  /** Whether the documents of other loads than the group's first are delivered. */
  snapshots: boolean;
  isCopy?: boolean;
  owner?: string | undefined;
  report?(): OwnReport;
  /** Called as the member begins on a lease. `leaving` aborts when it gives that up or loses it. */
  onLease?(leaving: AbortSignal): void;
  signal: AbortSignal | undefined;
  /** Runs once the member's work has ended. */
  close(): Promise<void>;
}

const LOAD_OR_DO_WITHOUT =
  'Empty what the group has built, and start a group of another name. To go on without what the group lacks, leave from: "snapshot" out.';

/** Resolves once it has joined, whether or not it owns a partition. Waits while Iggy is down. */
export async function joinGroup(options: JoinOptions): Promise<Listener> {
  const { store, feed, group, policy, loaded, snapshots, isCopy, owner, report, signal } = options;
  const mode = modeOf(policy, { loaded, owner });
  const outages = new OutageTracker(policy.logger, "Iggy answers again.");
  const { partitions } = await outages.retry(() => store.ensure({ signal }), signal);
  const { leases } = store.group(group, partitions);
  // Before the group is made, so that a refusal leaves nothing behind.
  const requireLoadsIfNew = async () => (await leases.info({ signal })) ?? (await requireLoads(store));
  if (loaded) await outages.retry(requireLoadsIfNew, signal);
  const created = await outages.retry(() => leases.ensure({ signal }), signal);
  if (created.partitions.length !== partitions) throw partitionsChanged(group);
  // With whole transactions, one lease stands for every partition.
  const length = mode.wholeTransactions ? 1 : partitions;
  const registers = Array.from({ length }, (_, partition) => store.register(leases, partition, policy.leaseMs));
  let hasJoined = false;

  async function firstCheckpointOf(partition: number): Promise<GroupCheckpoint> {
    // The first lease decides the mode and names the load, whichever member seeds the others.
    const { value } = partition > 0 ? await readLease(registers[0] as Register) : {};
    const known = value && readCheckpoint(value.checkpoint);
    const load = known ? (known.first ?? known).load : loaded && { id: randomText(12), attempt: 0, chunks: 0 };
    const start = { from: options.from, mode, partition, partitions, stopsAtGaps: !policy.onNotice };
    // A running member that finds its lease wiped goes on from its row, with a gap.
    const beginsEarlier = !hasJoined && (options.from !== "now" || loaded !== undefined);
    const cursor = { ...(await groupCursorAt(store, start)), load };
    return firstCheckpoint(cursor, known ? known.mode : mode, beginsEarlier ? randomText(9) : undefined);
  }

  const member = new GroupMember({
    policy,
    registers,
    outages: { leases: outages, source: outages },
    terms: {
      group,
      besidesWhen: snapshots,
      howToMove: moveByPausing(group),
      isPaused: (checkpoint) => readCheckpoint(checkpoint).paused !== undefined,
      requireAfter: (stored) => requireUnbroken(group, stored, loaded),
    },
    probe: (partition, timeoutMs) => store.records.log(partition).last({ timeoutMs }),
    firstCheckpoint: firstCheckpointOf,
    report,
    keyOf: (partition) => `${feed}/${group}/${partition}`,
    sourceOf(lease, partition, committed) {
      options.onLease?.(lease.leaving);
      return LogSource.open(lease, committed, {
        store,
        group,
        partition,
        deadLetters: "stored",
        snapshots,
        isCopy,
        policy,
        outages,
      });
    },
  });
  await member.join(signal, (checkpoint) => {
    const stored = readCheckpoint(checkpoint).mode;
    requireMode(group, stored, mode);
    requireLoaded(group, stored, loaded);
  });
  hasJoined = true;
  const recounting = watchPartitions(store, partitions, () => member.fail(partitionsChanged(group)));
  const announcement = announceLocally(store.addresses, { kind: "member", group });
  return member.start(signal, () => {
    announcement[Symbol.dispose]();
    recounting.abort();
    return options.close();
  });
}

/** An existing group gets no further load, so its sums would silently lack what a collection already held. */
function requireLoaded(group: string, { loaded }: Mode = {}, wanted: readonly string[] = []): void {
  const missing = firstUncovered(loaded ?? [], wanted);
  if (missing === undefined) return;
  const reason = `The group ${JSON.stringify(group)} began without a snapshot of ${missing}, and keeps that.`;
  throw new FeedError("BAD_OPTION", reason, LOAD_OR_DO_WITHOUT);
}

/** Nor does a load make up for what the group passed over while its `when.ns` was narrower. */
function requireUnbroken(group: string, stored: readonly string[], wanted: readonly string[] = []): void {
  const missing = firstUncovered(stored, wanted);
  if (missing === undefined) return;
  const reason = `The group ${JSON.stringify(group)} has passed over changes to ${missing} since its snapshot.`;
  throw new FeedError("BAD_OPTION", reason, LOAD_OR_DO_WITHOUT);
}
