// A listener with no group: the only member of one whose leases are in its own memory. It only reads from Iggy.

import { GroupMember, type Listener, modeOf, type Policy } from "@kova-feed/delivery";
import { firstCheckpoint, groupCursorAt, LogSource, type RecordText, watchPartitions } from "@kova-feed/group";
import { memoryRegister, readLease } from "@kova-feed/lease";
import type { From, Store } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { announceLocally, OutageTracker } from "@kova-feed/runtime";
import type { GroupOptions } from "./options.ts";
import { gapIfUndecided } from "./undecided.ts";

const NEED_A_GROUP = ["exactlyOnce", "owner", "report", "switchAfterMs", "leaseMs"];
/** Nobody could take over, so no pause may cost the lease. */
const FOR_EVER_MS = 2 ** 31 - 1;

export function checkUngrouped(options: Partial<GroupOptions>): void {
  const given =
    options.from === "snapshot" ? 'from: "snapshot"' : NEED_A_GROUP.find((key) => Reflect.get(options, key));
  if (given) throw new FeedError("BAD_OPTION", `${given} needs a group.`, "Pass group, or leave that option out.");
}

export async function listenUngrouped(
  store: Store,
  policy: Policy<RecordText>,
  { from, snapshots, signal }: { from: From; snapshots: boolean; signal: AbortSignal | undefined },
): Promise<Listener> {
  const outages = new OutageTracker(policy.logger, "Iggy answers again.");
  let start = from;
  const partitions = await outages.retry(async () => {
    const info = await store.records.info({ signal });
    if (info) return info.partitions.length;
    // All that it will hold comes after now.
    if (start === "now") start = "start";
    throw new FeedError("BUSY", `The topic "${store.records.name}" does not exist yet.`, "Start a relay or a hook.");
  }, signal);
  const mode = modeOf(policy);
  const stopsAtGaps = !policy.onNotice;
  const registers = Array.from({ length: policy.wholeTransactions ? 1 : partitions }, memoryRegister);
  const member = new GroupMember({
    policy: { ...policy, leaseMs: FOR_EVER_MS },
    registers,
    outages: { leases: outages.sibling(), source: outages },
    probe: async () => {},
    keyOf: String,
    async firstCheckpoint(partition) {
      const cursor = await groupCursorAt(store, { from: start, mode, partition, partitions, stopsAtGaps });
      return firstCheckpoint(cursor, mode);
    },
    sourceOf: (lease, partition) =>
      LogSource.open(lease, undefined, {
        store,
        partition,
        snapshots,
        policy,
        outages,
        group: "",
        deadLetters: "only logged",
        noticeFor: (change) => gapIfUndecided(change, policy.test),
      }),
  });
  await member.join(signal, () => {});
  const recounting = watchPartitions(store, partitions, () =>
    member.fail(new FeedError("BAD_CONFIG", "The topic's number of partitions has changed.", "Start listening anew.")),
  );
  const checkpoints = () => Promise.all(registers.map(async (each) => (await readLease(each)).value?.checkpoint));
  const announcement = announceLocally(store.addresses, { kind: "listener", checkpoints });
  return member.start(signal, async () => {
    announcement[Symbol.dispose]();
    recounting.abort();
    await store.close();
  });
}
