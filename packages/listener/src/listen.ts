import { checkGroupName, Store } from "@kova-feed/iggy";
import { Member } from "@kova-feed/lease";
import { type FeedConfig, FeedError, type JsonObject } from "@kova-feed/protocol";
import { settingsOf, Trouble } from "@kova-feed/protocol/internal";
import type { AsJson } from "./change.ts";
import { type AnyOptions, type Decoding, type DeliveryOptions, filterDigest, policyOf } from "./delivery/options.ts";
import { Crew, type Listener } from "./delivery/running.ts";
import { checkpointAt, partitionsChanged } from "./group/checkpoint.ts";
import { type Group, type RecordText, workOnPartition } from "./group/partition-work.ts";
import { cursorAt, type From, logsOf } from "./reading/cursor.ts";

interface GroupOptions {
  /** The `[feed]` section. `enabled` is ignored. */
  config: FeedConfig;
  /** Members of one group share the changes. Each group gets all of them. */
  group: string;
  /** Where a new group starts; default "now". An existing group goes on from its checkpoint. */
  from?: From;
  /** Whether backfilled documents are delivered; default false. */
  snapshots?: boolean;
}

export type ListenOptions<Image = JsonObject> = GroupOptions & DeliveryOptions<Image, RecordText>;

export const GROUP_KEYS = ["config", "group", "from", "snapshots"];
const PROBE_TIMEOUT_MS = 1_000;
const RECOUNT_EVERY_MS = 10_000;

/** Joins a group, and resolves once it has, whether or not this member owns a partition. Waits while Iggy is down. */
export function listen<Image>(options: ListenOptions<Image> & Decoding<Image>): Promise<Listener>;
export function listen<Stored = JsonObject>(options: ListenOptions<AsJson<Stored>>): Promise<Listener>;
export async function listen(options: GroupOptions & AnyOptions<RecordText>): Promise<Listener> {
  const policy = policyOf(options, GROUP_KEYS);
  const { config, group: name, from = "now", snapshots = false, signal } = options;
  const { logger, leaseMs, switchAfterMs } = policy;
  checkGroupName(name);
  if (from !== "now" && from !== "start" && !(from instanceof Date && !Number.isNaN(from.getTime()))) {
    throw new FeedError("BAD_OPTION", "from is not valid.", 'It must be "now", "start" or a Date.');
  }
  const store = await Store.open(settingsOf(config), logger);
  try {
    const trouble = new Trouble(logger, "Iggy answers again.");
    const { partitions } = await trouble.retry(() => store.ensure({ signal }), signal);
    const { leases, deadLetters } = store.group(name, partitions);
    const checkCount = (count: number) => {
      if (count !== partitions) throw partitionsChanged(name);
    };
    checkCount((await trouble.retry(() => leases.ensure({ signal }), signal)).partitions.length);
    const crew = new Crew(partitions, policy.concurrency);
    const group: Group = {
      policy,
      crew,
      trouble,
      snapshots,
      deadLetters,
      logsOf: (partition) => logsOf(store, partition),
    };
    const member = new Member({
      registers: Array.from({ length: partitions }, (_, partition) => store.register(leases, partition, leaseMs)),
      leaseMs,
      switchAfterMs,
      trouble,
      filter: filterDigest(policy, snapshots),
      logger,
      probe: (partition) => store.records.log(partition).last({ timeoutMs: PROBE_TIMEOUT_MS }),
      firstCheckpoint: async (partition) =>
        checkpointAt(await cursorAt(logsOf(store, partition), from, { partition, stopsAtGaps: !policy.onNotice })),
      work: (lease, partition) => workOnPartition(group, lease, partition),
    });
    await member.join(signal);
    // A partition added behind the group's back would go unread in silence.
    const recount = setInterval(async () => {
      const info = await store.records.info().catch(() => undefined);
      try {
        checkCount(info?.partitions.length ?? partitions);
      } catch (error) {
        member.fail(error);
      }
    }, RECOUNT_EVERY_MS);
    const close = () => {
      clearInterval(recount);
      return store.close();
    };
    return crew.start(member, { trouble, logger, signal, close });
  } catch (error) {
    await store.close();
    throw error;
  }
}
