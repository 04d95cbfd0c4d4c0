import { settingsOf } from "@kova-feed/config";
import type { AsJson } from "@kova-feed/delivery";
import { type AnyOptions, type Decoding, GroupMember, type Listener, policyOf } from "@kova-feed/delivery";
import type { RecordText } from "@kova-feed/group";
import { checkpointAt, LogSource, partitionsChanged } from "@kova-feed/group";
import { openStore } from "@kova-feed/iggy";
import { cursorAt, logsOf } from "@kova-feed/log";
import { FeedError, type JsonObject } from "@kova-feed/protocol";
import { checkGroupName, dependenciesOf, OutageTracker, sleep } from "@kova-feed/runtime";
import type { GroupOptions, ListenOptions } from "./options.ts";
import { GROUP_KEYS } from "./options.ts";

const RECOUNT_EVERY_MS = 10_000;

/** Joins a group, and resolves once it has, whether or not this member owns a partition. Waits while Iggy is down. */
export function listen<Image>(options: ListenOptions<Image> & Decoding<Image>): Promise<Listener>;
export function listen<Stored = JsonObject>(options: ListenOptions<AsJson<Stored>>): Promise<Listener>;
export async function listen(options: GroupOptions & AnyOptions<RecordText>): Promise<Listener> {
  const policy = policyOf(options, GROUP_KEYS);
  const { config, group: name, from = "now", snapshots = false, signal } = options;
  const { logger, leaseMs } = policy;
  checkGroupName(name);
  if (from !== "now" && from !== "start" && !(from instanceof Date && !Number.isNaN(from.getTime()))) {
    throw new FeedError("BAD_OPTION", "from is not valid.", 'It must be "now", "start" or a Date.');
  }
  const store = await dependenciesOf(options, { openStore }).openStore(settingsOf(config), logger);
  try {
    const outages = new OutageTracker(logger, "Iggy answers again.");
    const { partitions } = await outages.retry(() => store.ensure({ signal }), signal);
    const { leases, deadLetters } = store.group(name, partitions);
    const checkCount = (count: number) => {
      if (count !== partitions) throw partitionsChanged(name);
    };
    checkCount((await outages.retry(() => leases.ensure({ signal }), signal)).partitions.length);
    const member = new GroupMember({
      policy,
      registers: Array.from({ length: partitions }, (_, partition) => store.register(leases, partition, leaseMs)),
      outages: { leases: outages, source: outages },
      filter: snapshots,
      probe: (partition, timeoutMs) => store.records.log(partition).last({ timeoutMs }),
      firstCheckpoint: async (partition) =>
        checkpointAt(await cursorAt(logsOf(store, partition), from, { partition, stopsAtGaps: !policy.onNotice })),
      sourceOf: (lease, partition) =>
        new LogSource(lease, { logs: logsOf(store, partition), partition, deadLetters, snapshots }),
    });
    await member.join(signal);
    const closing = new AbortController();
    // A partition added behind the group's back would go unread in silence.
    const recount = async () => {
      while (await sleep(RECOUNT_EVERY_MS, closing.signal).then(() => !closing.signal.aborted)) {
        checkCount((await store.records.info().catch(() => undefined))?.partitions.length ?? partitions);
      }
    };
    recount().catch((error) => member.fail(error));
    return member.start(signal, () => {
      closing.abort();
      return store.close();
    });
  } catch (error) {
    await store.close();
    throw error;
  }
}
