/**
 * Reads a change stream one batch ahead, and reopens it after a passing failure. Each opening checks that the server still
 * has the history of the resume point, and nothing that was handed on before a failure is handed on again.
 */

import { isFeedError, type Problem } from "@kova-feed/protocol";
import { AbortScope, backoffMs, clock, sleep } from "@kova-feed/runtime";
import type { MongoClient } from "mongodb";
import { Assembler, type AssemblerOptions } from "./assembler.ts";
import { ClusterReader, type ClusterReaderOptions } from "./cluster/cluster-reader.ts";
import { secondsOf, timeOfToken } from "./cluster-time.ts";
import { readEvent } from "./event.ts";
import { type EventBatch, EventReader } from "./event-batch.ts";
import { checkHistory, oplogEntryFrom } from "./history.ts";
import type { ResumePoint } from "./resume-point.ts";
import { resumePointNow, resumePointWithoutToken } from "./resume-point.ts";
import { STALLED } from "./server/command.ts";
import { type Hello, hello } from "./server/hello.ts";
import { type RawBatch, RawCursor } from "./server/raw-cursor.ts";
import { aggregateFrom, type StreamTarget } from "./stream-command.ts";
import type { Bytes, EventGroup } from "./transaction.ts";

export interface StreamOptions<Value> extends AssemblerOptions<Value>, ClusterReaderOptions {
  /** The longest that the next read may wait for an event. */
  patienceMs?(): number;
}

/** The server fills a batch before it answers. Starting small gets a successor's first changes out at once. */
const FIRST_BATCH_SIZE = 32;
const BATCH_SIZE = 1_000;
/** A larger reply is no quicker to read, and is held in memory twice while it arrives. */
const BATCH_GOAL_BYTES = 2 * 2 ** 20;
export const IDLE_WAIT_MS = 2_000;
const ENTRY_EVERY_MS = 1_000;
const SETTLE_WAIT_MS = 100;
const FIRST_STALL_LIMIT_MS = 10_000;
/** The token of a write to some decimal `_id`s cannot be read without its `_typeBits`, which no checkpoint holds. */
const UNREADABLE_TOKEN = /KeyString format error/;

/** Opens the stream and closes it again, so that a refusal shows before any work depends on it. */
export async function tryStream(client: MongoClient, server: Hello, target: StreamTarget): Promise<void> {
  const cursor = new RawCursor(client, target.db ?? "admin", "read the change stream", server.router);
  await cursor.first(aggregateFrom(resumePointNow(server), target, 0), {}).finally(() => cursor.close());
}

export class ChangeStream<Value extends Bytes> {
  readonly #options: StreamOptions<Value>;
  readonly #cluster: ClusterReader | undefined;
  #assembler: Assembler<Value>;
  #last = { lsn: -1, ordinal: -1 };
  #stallLimitMs = FIRST_STALL_LIMIT_MS;
  #entryAskedAtMs = -Infinity;
  /** Splitting large events costs mongod a tenth more for every event, so it is asked for only after a failure. */
  #splits = false;

  constructor(point: ResumePoint, options: StreamOptions<Value>) {
    this.#options = options;
    this.#cluster = options.reads === "whole cluster" ? new ClusterReader(point, options) : undefined;
    this.#assembler = new Assembler(point, options);
  }

  get point(): ResumePoint {
    const { point } = this.#assembler;
    return this.#cluster ? this.#cluster.completed(point) : point;
  }

  /** What holds a cluster's stream up, other than an outage. */
  get problem(): Problem | undefined {
    return this.#cluster?.problem;
  }

  /** After a batch: everything committed before this time has been handed on. Undefined if only its events tell. */
  currentAsOfMs(wasEmpty: boolean): number | undefined {
    // A router gives empty batches also while it waits for a shard.
    if (this.#cluster) return secondsOf(BigInt(this.point.through)) * 1000;
    return wasEmpty ? clock.wallTime() : undefined;
  }

  /** Whether events have been read beyond `point`. */
  get unsettled(): boolean {
    return this.#assembler.unsettled;
  }

  /** Ends when the signal aborts. Each batch's groups must be taken to their end before the next batch is asked for. */
  async *batches(signal: AbortSignal): AsyncGenerator<{ groups: Iterable<EventGroup<Value>>; empty: boolean }> {
    const { outages } = this.#options;
    using _ = { [Symbol.dispose]: () => outages.forget(this) };
    using pacing = new AbortScope(signal);
    void this.#cluster?.pace(pacing.signal);
    for (let failures = 0; !signal.aborted; ) {
      let opened = false;
      try {
        for await (const batch of this.#readInOrder(signal)) {
          if (opened) failures = 0;
          opened = true;
          outages.cleared(this);
          yield { groups: this.#newGroups(batch), empty: batch.events.length === 0 && !this.#cluster?.isHolding };
        }
      } catch (error) {
        if (signal.aborted) return;
        if (!this.#splits && isFeedError(error) && (failures > 0 || !error.retriable)) {
          this.#splits = true;
          this.#assembler.close();
          this.#assembler = new Assembler(this.point, this.#options);
          continue;
        }
        if (this.point.token && isFeedError(error) && UNREADABLE_TOKEN.test(error.reason)) {
          this.#assembler.close();
          this.#assembler = new Assembler(resumePointWithoutToken(this.point), this.#options);
          continue;
        }
        // An unknown refusal is only final once it also stops a new stream from opening.
        if (!isFeedError(error) || !(error.retriable || (opened && error.code === "REFUSED"))) throw error;
        // The server may rightly be slow, scanning a long stretch of oplog without a match.
        if (error.cause === STALLED) this.#stallLimitMs *= 2;
        outages.failed(error, this);
        await sleep(backoffMs(++failures, 25, 1_000), signal);
      } finally {
        this.#assembler.close();
      }
      this.#assembler = new Assembler(this.point, this.#options);
    }
  }

  /** A reopened stream starts at `point`, and so repeats what was handed on beyond it. */
  *#newGroups(batch: EventBatch): Generator<EventGroup<Value>> {
    for (const group of this.#assembler.accept(batch)) {
      if (group.lsn === this.#last.lsn && group.ordinal <= this.#last.ordinal) continue;
      this.#last = group;
      yield group;
    }
  }

  #readInOrder(signal: AbortSignal): AsyncGenerator<EventBatch> {
    const batches = this.#read(signal);
    return this.#cluster ? this.#cluster.inOrder(batches, () => this.point, signal) : batches;
  }

  async *#read(signal: AbortSignal): AsyncGenerator<EventBatch> {
    const { client, target, reads } = this.#options;
    const viaRouter = reads !== "replica set";
    const reader = new EventReader();
    const cursor = new RawCursor(client, target.db ?? "admin", "read the change stream", viaRouter);
    const scope = new AbortScope(signal);
    const limits = () => ({ signal: scope.signal, limitMs: this.#stallLimitMs });
    try {
      let batchSize = FIRST_BATCH_SIZE;
      // Before it too, where MongoDB would refuse the stream without naming the shard.
      await this.#cluster?.checkHistory(this.point, scope.signal);
      let batch = await cursor.first(
        aggregateFrom({ ...this.point, viaRouter }, target, batchSize, this.#splits),
        limits(),
      );
      // At every opening, since any failure may have hidden a restore or a change of server.
      if (!viaRouter) await checkHistory(client, await hello(client, scope.signal), this.point, scope.signal);
      await this.#cluster?.checkHistory(this.point, scope.signal);
      while (!batch.last) {
        batchSize = Math.min(batchSize * 2, fittingAfter(batch));
        const next = cursor.more({ batchSize, maxTimeMS: this.#waitAfter(batch) }, limits());
        next.catch(() => {});
        // The request must be on the wire before this batch keeps the thread busy.
        if (batch.documents.length > 50) await clock.nextTurn();
        yield viaRouter ? reader.read(batch) : await this.#withEntry(reader.read(batch), scope.signal);
        batch = await next;
        if (batch.documents.length === 0) this.#stallLimitMs = FIRST_STALL_LIMIT_MS;
      }
      yield reader.read(batch);
    } finally {
      scope[Symbol.dispose]();
      cursor.close();
    }
  }

  /** An event's token tells its history by itself. A resume point that only names a time needs its oplog entry for that. */
  async #withEntry(batch: EventBatch, signal: AbortSignal): Promise<EventBatch> {
    const { client } = this.#options;
    const { events, token } = batch;
    if (token === undefined) return batch;
    const time = timeOfToken(token);
    const isDue = clock.now() - this.#entryAskedAtMs >= ENTRY_EVERY_MS && time > BigInt(this.point.through) + 1n;
    if (events.length > 0 || !isDue) return { ...batch, unchecked: true };
    this.#entryAskedAtMs = clock.now();
    const entry = await oplogEntryFrom(client, time, signal);
    return { ...batch, entry: entry?.time === String(time) ? entry : undefined };
  }

  #waitAfter({ documents }: RawBatch): number {
    const patienceMs = Math.ceil(this.#options.patienceMs?.() ?? Infinity);
    if (patienceMs < Infinity) this.#cluster?.hurry();
    const last = documents.at(-1);
    // Only an empty batch shows that a transaction has ended, so it is asked for at once.
    const mayEndTransaction = last && this.#options.reads === "replica set" && mayBeInTransaction(last);
    const waitMs = mayEndTransaction ? 1 : last || this.unsettled ? SETTLE_WAIT_MS : IDLE_WAIT_MS;
    return Math.max(1, Math.min(waitMs, patienceMs, this.#cluster?.waitMs ?? Infinity));
  }
}

/** How many events like these make a batch. */
function fittingAfter({ documents }: RawBatch): number {
  const sizeBytes = documents.reduce((sum, { length }) => sum + length, 0);
  const fitting = sizeBytes > 0 ? Math.ceil((BATCH_GOAL_BYTES * documents.length) / sizeBytes) : BATCH_SIZE;
  return Math.max(FIRST_BATCH_SIZE, Math.min(BATCH_SIZE, fitting));
}

function mayBeInTransaction(bytes: Buffer): boolean {
  const { txnNumberAt, splitAt } = readEvent(bytes);
  return txnNumberAt > 0 || splitAt > 0;
}
