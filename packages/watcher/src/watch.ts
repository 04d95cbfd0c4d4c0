import { Member, readLease } from "@kova-feed/lease";
import type { AsJson, Change, Listener } from "@kova-feed/listener";
import {
  type AnyOptions,
  Crew,
  changeOf,
  checkGroupName,
  type Decoding,
  type DeliveryOptions,
  filterDigest,
  type Policy,
  policyOf,
  wholeNumber,
} from "@kova-feed/listener/internal";
import { hello, placeNow, tryStream } from "@kova-feed/mongo/internal";
import { FeedError, type FeedRecord, type JsonObject, type Logger } from "@kova-feed/protocol";
import { digestOf, messageOf, Trouble, type WatchCheckpoint } from "@kova-feed/protocol/internal";
import { BSON } from "mongodb";
import { type DeadLetter, lookUp, type RawEvents } from "./events.ts";
import { type RedisClient, RedisRegisters } from "./redis.ts";
import { readCheckpoint, ShareWork, type Watching } from "./share-work.ts";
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

const PROBE_TIMEOUT_MS = 1_000;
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
  const { logger, leaseMs, switchAfterMs } = policy;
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
    const trouble = new Trouble(logger, "MongoDB answers again.");
    const redisTrouble = new Trouble(logger, "Redis answers again.");
    const server = await trouble.retry(async () => {
      await checkDriver(subject);
      if (lookup && (await needsServerLookup(subject))) target.fullDocument = "updateLookup";
      const answer = await hello(client, signal);
      await tryStream(client, answer, target);
      return answer;
    }, signal);
    const filter = digestOf(BSON.serialize(target, { ignoreUndefined: true })).slice(0, 16);
    const crew = new Crew(partitions, policy.concurrency);
    const watching: Watching = {
      ...subject,
      filter,
      partitions,
      crew,
      trouble,
      policy: { ...policy, prepare: lookup && !target.fullDocument ? lookingUp(subject, trouble) : undefined },
      bury: buryingWith(onDeadLetter, logger),
    };
    const first: WatchCheckpoint = { v: 1, place: placeNow(server), filter, partitions, finished: [], failures: [] };
    const registerOf = (partition: number) => redis.register(`kova-feed:${group}:${partition}`);
    // Before joining too, which would leave checkpoints behind for a number that is then refused.
    const { value: known } = await redisTrouble.retry(() => readLease(registerOf(0)), signal);
    if (known) checkCount(group, readCheckpoint(known.checkpoint), partitions);
    const member = new Member({
      registers: Array.from({ length: partitions }, (_, partition) => registerOf(partition)),
      leaseMs,
      switchAfterMs,
      trouble: redisTrouble,
      filter: filterDigest(policy, filter),
      logger,
      probe: () => hello(client, AbortSignal.timeout(PROBE_TIMEOUT_MS)),
      firstCheckpoint: async () => first,
      work: async (lease, partition) => new ShareWork(watching, lease, partition).run(),
    });
    for (const checkpoint of await member.join(signal)) checkCount(group, readCheckpoint(checkpoint), partitions);
    const either = {
      get problem() {
        return redisTrouble.problem ?? trouble.problem;
      },
    };
    return crew.start(member, { trouble: either, logger, signal, close: async () => redis.close() });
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
function lookingUp({ client }: Subject, trouble: Trouble): Policy<RawEvents>["prepare"] {
  return async (each, signal) => {
    for (const { event } of each) await trouble.retry(() => lookUp(client, event, signal), signal);
  };
}

function buryingWith(onDeadLetter: OwnOptions["onDeadLetter"], logger: Logger): Watching["bury"] {
  const trouble = new Trouble(logger, "onDeadLetter works again.");
  return async ({ record, extra, ...facts }, failure, signal) => {
    const change = changeOf(record as FeedRecord, facts) as Change;
    if (!onDeadLetter) {
      const reason = `A change to ${change.ns} cannot be handled: ${messageOf(failure.error)}`;
      throw new FeedError("DEAD_LETTER", reason, "Pass onDeadLetter to set such changes aside and go on.");
    }
    await trouble.retry(async () => {
      try {
        await onDeadLetter({ ...failure, ...extra, change });
      } catch (error) {
        throw new FeedError("BUSY", `onDeadLetter failed (${messageOf(error)}).`, "It is retried until it succeeds.");
      }
    }, signal);
  };
}
