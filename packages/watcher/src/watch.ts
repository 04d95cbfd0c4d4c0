import { hello, resumePointNow, tryStream } from "@kova-feed/change-stream";
import type { AsJson, Change, Listener } from "@kova-feed/delivery";
import {
  type AnyOptions,
  changeOf,
  type Decoding,
  type DeliveryOptions,
  GroupMember,
  type Policy,
  policyOf,
  wholeNumber,
} from "@kova-feed/delivery";
import { readLease } from "@kova-feed/lease";
import { FeedError, type FeedRecord, type JsonObject, type Logger } from "@kova-feed/protocol";
import { checkGroupName, digestOf, messageOf, OutageTracker } from "@kova-feed/runtime";
import { BSON } from "mongodb";
import type { WatchCheckpoint } from "./checkpoint.ts";
import { readWatchCheckpoint } from "./checkpoint.ts";
import { type DeadLetter, lookUp, type RawEvents } from "./events.ts";
import { RedisRegisters } from "./redis.ts";
import type { RedisClient } from "./redis-connection.ts";
import { StreamSource, type StreamSourceOptions } from "./stream-source.ts";
import { checkDriver, needsServerLookup, type Subject, type SubjectOptions, subjectOf } from "./subject.ts";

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

export type WatchOptions<Image = JsonObject> = OwnOptions & DeliveryOptions<Image, RawEvents>;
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

/** Joins a group, and resolves once later writes are sure to be seen. Waits while MongoDB or Redis is down. */
export function watch<Image>(options: WatchOptions<Image> & Decoding<Image>): Promise<Watcher>;
export function watch<Stored = JsonObject>(options: WatchOptions<AsJson<Stored>>): Promise<Watcher>;
export async function watch(options: OwnOptions & AnyOptions<RawEvents>): Promise<Watcher> {
  const policy = policyOf(options, OWN_KEYS);
  const { group, lookup = false, onDeadLetter, signal } = options;
  const { logger, leaseMs } = policy;
  checkGroupName(group);
  const partitions = wholeNumber("partitions", options.partitions ?? 1, 1, 64);
  if (onDeadLetter === undefined ? policy.attempts < Infinity : typeof onDeadLetter !== "function") {
    const fix = "Pass a function that stores a change whose attempts have run out, or leave attempts unlimited.";
    throw new FeedError("BAD_OPTION", "onDeadLetter is missing or not a function.", fix);
  }
  const subject = subjectOf(options);
  const { client, target } = subject;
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
    const filter = digestOf(BSON.serialize(target, { ignoreUndefined: true })).slice(0, 16);
    const deadLetter = deadLetteringWith(onDeadLetter, logger);
    const first: WatchCheckpoint = {
      v: 1,
      place: resumePointNow(server),
      filter,
      partitions,
      finished: [],
      failures: [],
    };
    const registerOf = (partition: number) => redis.register(`kova-feed:${group}:${partition}`);
    // Before joining too, which would leave checkpoints behind for a number that is then refused.
    const { value: known } = await redisOutages.retry(() => readLease(registerOf(0)), signal);
    if (known) checkCount(group, readWatchCheckpoint(known.checkpoint), partitions);
    const member = new GroupMember({
      policy: { ...policy, prepare: lookup && !target.fullDocument ? lookingUp(subject, outages) : undefined },
      registers: Array.from({ length: partitions }, (_, partition) => registerOf(partition)),
      outages: { leases: redisOutages, source: outages },
      filter,
      probe: (_, timeoutMs) => hello(client, undefined, timeoutMs),
      firstCheckpoint: async () => first,
      sourceOf: (lease, partition) => {
        if (lease.takeover.restored)
          logger.warn({}, "Redis lost the checkpoint. It is restored from memory, with nothing skipped.");
        return new StreamSource(lease, { ...subject, filter, partition, partitions, deadLetter });
      },
    });
    for (const checkpoint of await member.join(signal)) checkCount(group, readWatchCheckpoint(checkpoint), partitions);
    return member.start(signal, async () => redis.close());
  } catch (error) {
    redis.close();
    throw error;
  }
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
  logger: Logger,
): StreamSourceOptions["deadLetter"] {
  const outages = new OutageTracker(logger, "onDeadLetter works again.");
  return async ({ record, extra, ...facts }, failure, { signal }) => {
    const change = changeOf(record as FeedRecord, facts) as Change;
    if (!onDeadLetter) {
      const reason = `A change to ${change.ns} cannot be handled: ${messageOf(failure.error)}`;
      throw new FeedError("DEAD_LETTER", reason, "Pass onDeadLetter to set such changes aside and go on.");
    }
    await outages.retry(async () => {
      try {
        await onDeadLetter({ ...failure, ...extra, change });
      } catch (error) {
        throw new FeedError("BUSY", `onDeadLetter failed (${messageOf(error)}).`, "It is retried until it succeeds.");
      }
    }, signal);
  };
}
