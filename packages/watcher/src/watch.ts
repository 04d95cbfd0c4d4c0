import { hello, resumePointNow, tryStream } from "@kova-feed/change-stream";
import type { AsJson, Change, Listener, SourceChange, Target, TxOf } from "@kova-feed/delivery";
import {
  type AnyOptions,
  changeOf,
  type Decoding,
  type DeliveryOptions,
  GroupMember,
  modeOf,
  type Policy,
  policyOf,
  requireMode,
  wholeNumber,
} from "@kova-feed/delivery";
import { FeedError, type FeedRecord, type JsonObject, type Logger } from "@kova-feed/protocol";
import { checkGroupName, digestOf, messageOf, OutageTracker, unlessAborted } from "@kova-feed/runtime";
import { BSON } from "mongodb";
import type { WatchCheckpoint } from "./checkpoint.ts";
import { readWatchCheckpoint } from "./checkpoint.ts";
import { type DeadLetter, lookUp, type RawEvents } from "./events.ts";
import { RedisRegisters } from "./redis.ts";
import type { RedisClient } from "./redis-connection.ts";
import { StreamSource, type StreamSourceOptions } from "./stream-source.ts";
import {
  checkDriver,
  collectionsOf,
  needsServerLookup,
  type Subject,
  type SubjectOptions,
  subjectOf,
} from "./subject.ts";

interface OwnOptions extends SubjectOptions {
  /** Members of one group share the changes. A new group starts from now. */
  group: string;
  /** A URL, a bare `host:port`, or a client, which is left open. */
  redis: string | RedisClient;
  /** Members that can work at once, each with a change stream of its own. Default 1; fixed once the group exists. */
  partitions?: number;
  /** Gets each change that is given up on, and is retried until it succeeds. Without it, such a change stops the watcher. */
  onDeadLetter?(letter: DeadLetter): unknown;
}

export type WatchOptions<Image = JsonObject, Tx = undefined> = OwnOptions & DeliveryOptions<Image, RawEvents, Tx>;
type OptionsFor<Stored, Tx> = WatchOptions<AsJson<Stored>, Tx> & { exactlyOnce: Target<Tx> };
export type Watcher = Listener;

const OWN_KEYS = [
  "group",
  "collection",
  "database",
  "client",
  "pipeline",
  "lookup",
  "redis",
  "partitions",
  "onDeadLetter",
];

const HOW_TO_MOVE = "first run it with a database or a client that covers both the old collections and the new";

/** Joins a group, and resolves once later writes are sure to be seen. Waits while MongoDB or Redis is down. */
export function watch<Image, Tx = undefined>(options: WatchOptions<Image, Tx> & Decoding<Image>): Promise<Watcher>;
export function watch<Stored = JsonObject>(options: OptionsFor<Stored, TxOf<"postgres">>): Promise<Watcher>;
export function watch<Stored = JsonObject>(options: OptionsFor<Stored, TxOf<"mongo">>): Promise<Watcher>;
export function watch<Stored = JsonObject, Tx = undefined>(options: WatchOptions<AsJson<Stored>, Tx>): Promise<Watcher>;
export async function watch(given: object): Promise<Watcher> {
  const options = given as OwnOptions & AnyOptions<RawEvents>;
  const policy = policyOf(options, OWN_KEYS);
  const { group, lookup = false, onDeadLetter, signal } = options;
  const { logger, leaseMs, maxTransactionBytes } = policy;
  const mode = modeOf(policy);
  checkGroupName(group);
  const asked = wholeNumber("partitions", options.partitions ?? 1, 1, 64);
  // A transaction is whole only in a stream that has all of the documents.
  const partitions = policy.wholeTransactions ? 1 : asked;
  if (onDeadLetter === undefined ? policy.attempts < Infinity : typeof onDeadLetter !== "function") {
    const fix = "Pass a function that stores a change whose attempts have run out, or leave attempts unlimited.";
    throw new FeedError("BAD_OPTION", "onDeadLetter is missing or not a function.", fix);
  }
  const subject = await unlessAborted(subjectOf(options), signal);
  const { client, target } = subject;
  if (target.collection !== undefined || partitions > 1) refuseContext(options.when);
  const redis = new RedisRegisters(options.redis, leaseMs);
  try {
    const outages = new OutageTracker(logger, "MongoDB answers again.");
    const redisOutages = new OutageTracker(logger, "Redis answers again.");
    const server = await outages.retry(async () => {
      await checkDriver(subject);
      if (lookup && (await needsServerLookup(subject))) target.fullDocument = "updateLookup";
      const answer = await hello(client, signal);
      await tryStream(client, answer, target);
      return answer;
    }, signal);
    if (server.router && policy.wholeTransactions) {
      const reason = "watch cannot keep a transaction whole across the shards of a cluster.";
      throw new FeedError(
        "BAD_OPTION",
        reason,
        "Run `kova-feed relay` through the routers, and use listen with wholeTransactions.",
      );
    }
    const filter = digestOf(BSON.serialize(target, { ignoreUndefined: true })).slice(0, 16);
    const prepare = lookup && !target.fullDocument ? lookingUp(subject, outages) : undefined;
    const deadLetter = deadLetteringWith(onDeadLetter, prepare, logger);
    const first: WatchCheckpoint = {
      v: 2,
      mode,
      first: mode?.exactlyOnce ? resumePointNow(server) : undefined,
      place: resumePointNow(server),
      filter,
      partitions,
      finished: [],
      failures: [],
    };
    const registerOf = (partition: number) => redis.register(`kova-feed:${group}:${partition}`);
    const member = new GroupMember({
      policy: { ...policy, prepare, collections: collectionsOf(target, policy.collections) },
      registers: Array.from({ length: partitions }, (_, partition) => registerOf(partition)),
      outages: { leases: redisOutages, source: outages },
      terms: { group, besidesWhen: filter, howToMove: HOW_TO_MOVE },
      probe: (_, timeoutMs) => hello(client, undefined, timeoutMs),
      firstCheckpoint: async () => first,
      keyOf: (partition) => `watch/${group}/${partition}`,
      sourceOf: (lease, partition, committed) => {
        if (lease.takeover.restored)
          logger.warn({}, "Redis lost the checkpoint. It is restored from memory, with nothing skipped.");
        return new StreamSource(lease, committed, {
          ...subject,
          filter,
          partition,
          partitions,
          maxTransactionBytes,
          deadLetter,
        });
      },
    });
    await member.join(signal, (stored) => {
      const checkpoint = readWatchCheckpoint(stored);
      requireMode(group, checkpoint.mode, mode);
      checkCount(group, checkpoint, partitions);
    });
    return member.start(signal, async () => redis.close());
  } catch (error) {
    redis.close();
    throw error;
  }
}

/** For a stream that lacks what `annotate` writes. Every change would be tested as if it had no context. */
function refuseContext(when: AnyOptions<RawEvents>["when"]): void {
  const conditions = typeof when === "object" ? [when].flat() : [];
  if (conditions.every(({ context }) => context === undefined)) return;
  const reason = "when.context cannot be tested on the stream of one collection, or of one partition among several.";
  throw new FeedError(
    "BAD_OPTION",
    reason,
    "Watch the database with one partition, and name the collection in when.ns.",
  );
}

function checkCount(group: string, checkpoint: WatchCheckpoint, partitions: number): void {
  if (checkpoint.partitions === partitions) return;
  const reason = `The group ${JSON.stringify(group)} began with ${checkpoint.partitions} partition(s).`;
  throw new FeedError("BAD_OPTION", reason, "Keep that number, or start a new group before you stop this one.");
}

/** An outage during the lookup is waited out, so that it uses up none of the handler's attempts. */
function lookingUp({ client }: Subject, outages: OutageTracker): Policy<RawEvents>["prepare"] {
  return async (each, signal) => {
    for (const { event } of each) await outages.retry(() => lookUp(client, event, signal), signal);
  };
}

function deadLetteringWith(
  onDeadLetter: OwnOptions["onDeadLetter"],
  prepare: Policy<RawEvents>["prepare"],
  logger: Logger,
): StreamSourceOptions["deadLetter"] {
  const outages = new OutageTracker(logger, "onDeadLetter works again.");
  const changeIn = (offer: SourceChange<RawEvents>) => changeOf(offer.record as FeedRecord, offer) as Change;
  return async (offer, { failedAtMs, ...failure }, { signal }): Promise<undefined> => {
    if (!onDeadLetter) {
      const reason = `A change to ${offer.record?.ns} cannot be handled: ${messageOf(failure.error)}`;
      throw new FeedError("DEAD_LETTER", reason, "Pass onDeadLetter to set such changes aside and go on.");
    }
    await outages.retry(async () => {
      const original = offer.reread();
      const changes = original.members?.map(changeIn);
      const change = changes?.[0] ?? changeIn(original);
      // A lookup that is refused may be the very cause of this letter.
      await prepare?.([original.extra], signal).catch(() => signal.throwIfAborted());
      try {
        await onDeadLetter({ ...failure, ...original.extra, change, ...(changes && { changes }) });
      } catch (error) {
        throw new FeedError("BUSY", `onDeadLetter failed (${messageOf(error)}).`, "It is retried until it succeeds.");
      }
    }, signal);
  };
}
