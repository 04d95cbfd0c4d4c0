// Brings a router's stream into the order of `transaction-order.ts`, and gets that what it needs: probes, a scout, far parts.

import type { Problem } from "@kova-feed/protocol";
import { clock, type OutageTracker, sleep } from "@kova-feed/runtime";
import type { Document, MongoClient } from "mongodb";
import { type ClusterTime, secondsOf, timeOfToken, timestampOf } from "../cluster-time.ts";
import { type EventBatch, EventReader } from "../event-batch.ts";
import type { ResumePoint } from "../resume-point.ts";
import { RawCursor } from "../server/raw-cursor.ts";
import { aggregateFrom, type StreamTarget } from "../stream-command.ts";
import { Cluster } from "./cluster.ts";
import { checkClusterHistory } from "./history.ts";
import { Membership } from "./membership.ts";
import { Pacer } from "./pacer.ts";
import type { Probe } from "./probe.ts";
import { Scout } from "./scout.ts";
import { TransactionOrder } from "./transaction-order.ts";

const IN_A_TRANSACTION = { $match: { txnNumber: { $exists: true } } };
const ONLY_IDS = { $project: { lsid: 1, txnNumber: 1 } };
const SIDE_BATCH_SIZE = 10_000;
const SIDE_WAIT_MS = 50;
/** A side cursor may pass over a long stretch of oplog between two matches. */
const SIDE_LIMIT_MS = 120_000;
const ASK_AGAIN_AFTER_MS = 50;
const HELD_FOR_MS = 5_000;

export interface ClusterReaderOptions {
  client: MongoClient;
  target: StreamTarget;
  outages: OutageTracker;
  until?: ClusterTime | undefined;
  /** How much may wait for a transaction before a scout goes ahead. */
  mostHeldBytes?: number | undefined;
}

export class ClusterReader {
  readonly #options: ClusterReaderOptions;
  readonly #membership: Membership;
  #order: TransactionOrder;
  #pacer: Pacer | undefined;
  #point: { plain: ResumePoint; full: ResumePoint };
  #held: { id: string; sinceMs: number } | undefined;

  constructor(point: ResumePoint, options: ClusterReaderOptions) {
    this.#options = options;
    this.#membership = new Membership(point.shards);
    this.#order = new TransactionOrder(point, options.until, options.mostHeldBytes);
    this.#point = { plain: point, full: point };
  }

  get waitMs(): number {
    return this.#pacer?.waitMs ?? SIDE_WAIT_MS;
  }

  get isHolding(): boolean {
    return this.#order.isHolding;
  }

  /** What holds the stream up, other than an outage. */
  get problem(): Problem | undefined {
    const { removal } = this.#membership;
    if (removal) return waitsForRemoved(removal.names);
    const commit = this.#order.heldCommit;
    if (!commit || commit.id !== this.#held?.id || clock.now() - this.#held.sinceMs < HELD_FOR_MS) return undefined;
    const where = commit.shards.length > 0 ? `the shard ${commit.shards.join(", ")}` : "its coordinator";
    const since = new Date(secondsOf(commit.time) * 1000).toISOString();
    return {
      code: "HELD_COMMIT",
      reason: `The transaction ${commit.id} has been committing since ${since}, and waits for ${where}. So does every later write.`,
      fix: "Check that the shard has a primary and a majority, and that it is not overloaded.",
    };
  }

  hurry(): void {
    this.#pacer?.hurry();
  }

  /** Paces the cluster until the signal aborts. Never rejects. */
  pace(signal: AbortSignal): Promise<void> {
    const { client, target, outages } = this.#options;
    this.#pacer = new Pacer({
      cluster: new Cluster(client, target, signal),
      outages,
      onProbe: (probe) => this.#order.takeProbe(probe),
      onShards: (list) => this.#membership.see(list),
    });
    return this.#pacer.run(signal);
  }

  /** The assembler's point, with what a cluster's needs besides. The object stays the same while that one does. */
  completed(plain: ResumePoint): ResumePoint {
    const { stored } = this.#membership;
    if (plain === this.#point.plain && stored === this.#point.full.shards) return this.#point.full;
    const through = BigInt(plain.through);
    const { wholeAfter } = this.#point.full;
    const isWhole = wholeAfter === undefined || BigInt(wholeAfter) <= through;
    const full = {
      ...plain,
      ahead: this.#order.aheadOf(through),
      shards: stored,
      wholeAfter: isWhole ? undefined : wholeAfter,
    };
    this.#point = { plain, full };
    return full;
  }

  checkHistory(point: ResumePoint, signal: AbortSignal): Promise<void> {
    const { client, target } = this.#options;
    return checkClusterHistory(new Cluster(client, target, signal), this.#membership, point);
  }

  /**
   * `source` is a stream that was opened at `point()`. This ends where the stream does, or where a new cursor should take
   * over. A batch comes at short intervals, whatever it waits for.
   */
  async *inOrder(
    source: AsyncGenerator<EventBatch>,
    point: () => ResumePoint,
    signal: AbortSignal,
  ): AsyncGenerator<EventBatch> {
    const order = new TransactionOrder(point(), this.#options.until, this.#options.mostHeldBytes);
    this.#order = order;
    try {
      for (let isOpen = true; isOpen; ) {
        if (this.#pacer?.failure) throw this.#pacer.failure;
        if (order.holdsTransaction) this.#pacer?.keepProbing();
        // Only the cursor that is open has the removed shard's last writes.
        const need = this.#membership.removal ? ({ kind: "read" } as const) : order.need;
        if (need.kind === "read") isOpen = await this.#readOn(source);
        else if (need.kind === "scout") yield* this.#scout(point(), need.probe, signal);
        else if (need.kind === "fetch") yield* this.#fetch(need.time, signal);
        else await sleep(ASK_AGAIN_AFTER_MS, signal);
        signal.throwIfAborted();
        yield this.#release();
        // The cursor would go on waiting for the removed shard, which no nudge reaches.
        if (this.#membership.passTo(BigInt(point().through))) return;
      }
    } finally {
      await source.return(undefined);
    }
  }

  async #readOn(source: AsyncGenerator<EventBatch>): Promise<boolean> {
    const { value: batch, done } = await source.next();
    if (done) return false;
    this.#pacer?.saw(batch);
    this.#order.takeBatch(batch);
    return !batch.last;
  }

  #release(): EventBatch {
    const batch = this.#order.release();
    const id = this.#order.heldCommit?.id;
    if (id !== undefined && id !== this.#held?.id) this.#held = { id, sinceMs: clock.now() };
    return batch;
  }

  async *#scout({ through }: ResumePoint, probe: Probe, signal: AbortSignal): AsyncGenerator<EventBatch> {
    const scout = new Scout(probe);
    const range = { after: BigInt(through), through: probe.until };
    for await (const { events } of this.#readAside(range, [IN_A_TRANSACTION, ONLY_IDS], signal)) {
      for (const event of events) scout.see(event);
      yield this.#release();
    }
    scout.finish();
    this.#order.takeScout(scout);
  }

  async *#fetch(time: ClusterTime, signal: AbortSignal): AsyncGenerator<EventBatch> {
    const stages = [IN_A_TRANSACTION, { $match: { clusterTime: timestampOf(time) } }];
    for await (const { events } of this.#readAside({ after: time - 1n, through: time }, stages, signal)) {
      this.#order.takeFetched(events);
      yield this.#release();
    }
    this.#order.fetched(time);
  }

  /** Reads a stretch of the stream through a cursor of its own. */
  async *#readAside(
    range: { after: ClusterTime; through: ClusterTime },
    stages: Document[],
    signal: AbortSignal,
  ): AsyncGenerator<EventBatch> {
    const { client, target } = this.#options;
    const cursor = new RawCursor(client, target.db ?? "admin", "read the change stream", true);
    const narrowed = { ...target, stages: [...target.stages, ...stages] };
    const limits = { signal, limitMs: SIDE_LIMIT_MS };
    const reader = new EventReader();
    try {
      let raw = await cursor.first(aggregateFrom({ through: String(range.after) }, narrowed, 0), limits);
      for (; ; raw = await cursor.more({ batchSize: SIDE_BATCH_SIZE, maxTimeMS: SIDE_WAIT_MS }, limits)) {
        const batch = reader.read(raw);
        yield batch;
        if (batch.last || (batch.token !== undefined && timeOfToken(batch.token) > range.through)) return;
      }
    } finally {
      cursor.close();
    }
  }
}

function waitsForRemoved(names: readonly string[]): Problem {
  const subject = names.length > 0 ? `The shard ${names.join(", ")}` : "A shard";
  return {
    code: "BUSY",
    reason: `${subject} has been removed, and the relay is reading its last writes.`,
    fix: "Keep that shard and the relay running until this message is gone, which takes about half a minute.",
  };
}
