// The commands by which a router is asked about its whole cluster.

import { findField, stringAt, valueAt } from "@kova-feed/codec";
import { FeedError, isFeedError } from "@kova-feed/protocol";
import type { Document, MongoClient } from "mongodb";
import { type ClusterTime, timeOf, timestampOf } from "../cluster-time.ts";
import { runCommand } from "../server/command.ts";
import { RawCursor } from "../server/raw-cursor.ts";
import { serverCodeOf } from "../server/refusals.ts";
import { aggregateFrom, type StreamTarget } from "../stream-command.ts";
import type { Shard, ShardList } from "./membership.ts";
import { commitNameAt, type Probe } from "./probe.ts";

const ANSWER_WITHIN_MS = 5_000;
const ONE_SHARD_WITHIN_MS = 2_000;
const MOST_COMMITS = 100_000;

const GRANT =
  'Through a router, run: db.getSiblingDB("admin").grantRolesToUser(USER, ["clusterMonitor"]). Or grant only the actions inprog and listShards on the cluster.';

/** A coordinator is missing for a moment after a failover, and its prepared participants show meanwhile. So both count. */
const COMMITS = [
  { $currentOp: { allUsers: true, idleSessions: true } },
  {
    $match: {
      $or: [
        // On 7.0 the coordinator of a transaction that is still open is listed too.
        { twoPhaseCommitCoordinator: { $exists: true }, "twoPhaseCommitCoordinator.state": { $ne: "inactive" } },
        { "transaction.timePreparedMicros": { $exists: true } },
      ],
    },
  },
  {
    $project: {
      lsid: { $ifNull: ["$twoPhaseCommitCoordinator.lsid", "$lsid"] },
      txnNumber: { $ifNull: ["$twoPhaseCommitCoordinator.txnNumber", "$transaction.parameters.txnNumber"] },
      preparedOn: { $cond: [{ $gte: ["$transaction.timePreparedMicros", 0] }, "$shard", "$$REMOVE"] },
    },
  },
];

const after = (time: ClusterTime) => ({ afterClusterTime: timestampOf(time) });
const clockIn = (reply: Document): ClusterTime => timeOf(reply.$clusterTime.clusterTime);

export async function listShards(client: MongoClient, signal?: AbortSignal): Promise<ShardList> {
  const call = { action: "list the shards", signal };
  const reply = await runCommand(client.db("admin"), { listShards: 1 }, call).catch(withGrant);
  const shardOf = ({ _id, host, topologyTime }: Document): Shard => ({
    name: _id,
    members: membersIn(host),
    changedAt: topologyTime ? timeOf(topologyTime) : 0n,
  });
  const shards: Shard[] = reply.shards.map(shardOf);
  return { shards: shards.sort((a, b) => (a.name < b.name ? -1 : 1)), at: clockIn(reply) };
}

/** From "SET/HOST,HOST". */
export function membersIn(seed: string): string[] {
  return seed
    .slice(seed.indexOf("/") + 1)
    .split(",")
    .sort();
}

function withGrant(error: unknown): never {
  throw isFeedError(error, "FORBIDDEN") ? new FeedError("FORBIDDEN", error.reason, GRANT) : error;
}

export class Cluster {
  readonly #client: MongoClient;
  readonly #target: StreamTarget;
  readonly #signal: AbortSignal | undefined;

  /** `target` is a stream that the user may read. */
  constructor(client: MongoClient, target: StreamTarget, signal?: AbortSignal) {
    this.#client = client;
    this.#target = target;
    this.#signal = signal;
  }

  shards(): Promise<ShardList> {
    return listShards(this.#client, this.#signal);
  }

  /**
   * A time at or after every write that any shard has acknowledged. With `beyond`, each shard that is behind that time
   * first writes a no-op, and so do the config servers. The stream passes a time only once all of them have.
   */
  async nudge(beyond?: ClusterTime): Promise<ClusterTime> {
    const readConcern = beyond === undefined ? undefined : { readConcern: after(beyond) };
    const command = { listDatabases: 1, nameOnly: true, maxTimeMS: ANSWER_WITHIN_MS, ...readConcern };
    try {
      return clockIn(await runCommand(this.#client.db("admin"), command, { action: "answer", signal: this.#signal }));
    } catch (error) {
      throw (isFromBehindRouter(error) && (await this.silentShards(beyond))) || error;
    }
  }

  /** `from` is what a nudge has just given. */
  async probe(from: ClusterTime): Promise<Probe> {
    const cursor = new RawCursor(this.#client, "admin", "see which transactions are committing", true);
    const command = { aggregate: 1, pipeline: COMMITS, cursor: { batchSize: MOST_COMMITS }, readConcern: after(from) };
    const limits = { signal: this.#signal };
    const committing = new Map<string, string[]>();
    try {
      let batch = await cursor.first({ ...command, maxTimeMS: ANSWER_WITHIN_MS }, limits).catch(withGrant);
      for (; ; batch = await cursor.more({ batchSize: MOST_COMMITS }, limits)) {
        for (const bytes of batch.documents) noteCommit(committing, bytes);
        if (batch.last) return { from, until: cursor.clusterTime, committing };
      }
    } finally {
      cursor.close();
    }
  }

  /** Names the shards that have no primary, or whose majority has not reached that time. Undefined if it finds none. */
  async silentShards(time: ClusterTime | undefined): Promise<FeedError | undefined> {
    const list = await this.shards().catch(() => undefined);
    if (!list) return undefined;
    const answers = await Promise.all(list.shards.map(({ name }) => this.#answers(name, time ?? list.at)));
    const silent = list.shards.filter((_, index) => !answers[index]).map(({ name }) => name);
    if (silent.length === 0) return undefined;
    const subject = silent.length === 1 ? `The shard ${silent[0]} has` : `The shards ${silent.join(", ")} have`;
    const reason = `${subject} no primary that reaches a majority, and the whole feed waits for that.`;
    return new FeedError("UNREACHABLE", reason, "Bring its members back, or lower their load.");
  }

  /** The option is internal to MongoDB, so a refusal of it says nothing against the shard. */
  async #answers(shard: string, time: ClusterTime): Promise<boolean> {
    const target = { ...this.#target, stages: [] };
    const cursor = new RawCursor(this.#client, target.db ?? "admin", "read the change stream", true);
    const command = {
      ...aggregateFrom({ through: String(time) }, target, 0, false),
      $_passthroughToShard: { shard },
      readConcern: { level: "majority", ...after(time) },
      maxTimeMS: ONE_SHARD_WITHIN_MS,
    };
    try {
      await cursor.first(command, { signal: this.#signal });
      return true;
    } catch (error) {
      return !isFromBehindRouter(error);
    } finally {
      cursor.close();
    }
  }
}

function noteCommit(committing: Map<string, string[]>, bytes: Buffer): void {
  const [session, number, shard] = ["lsid", "txnNumber", "preparedOn"].map((name) => findField(bytes, 0, name));
  if (!session || !number) {
    const reason =
      "MongoDB lists a commit without its session, so the relay cannot tell when a transaction is complete.";
    throw new FeedError("REFUSED", reason, "Use a version of MongoDB that docs/guides/sharding.md lists.");
  }
  const name = commitNameAt(bytes, valueAt(bytes, session), valueAt(bytes, number));
  const preparedOn = shard ? [stringAt(bytes, valueAt(bytes, shard))] : [];
  committing.set(name, [...new Set([...(committing.get(name) ?? []), ...preparedOn])]);
}

/** Only an answer of the router's own shows that the trouble lies behind it. */
function isFromBehindRouter(error: unknown): boolean {
  return isFeedError(error, "UNREACHABLE") && serverCodeOf(error) !== undefined;
}
