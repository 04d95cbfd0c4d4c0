/**
 * Reads a change stream one batch ahead, and reopens it after a passing failure. Each opening checks that the server still
 * has the history of the resume point, and nothing that was handed on before a failure is handed on again.
 */

import { isFeedError } from "@kova-feed/protocol";
import { AbortScope, backoffMs, clock, type OutageTracker, sleep } from "@kova-feed/runtime";
import type { Document, MongoClient } from "mongodb";
import { Assembler, type AssemblerOptions, type StreamBatch } from "./assembler.ts";
import { timeOfToken, timestampOf } from "./cluster-time.ts";
import { readEvent } from "./event.ts";
import { checkHistory, oplogEntryFrom } from "./history.ts";
import type { ResumePoint } from "./resume-point.ts";
import { resumePointNow, resumePointWithoutToken } from "./resume-point.ts";
import { STALLED } from "./server/command.ts";
import { type Hello, hello } from "./server/hello.ts";
import { type RawBatch, RawCursor } from "./server/raw-cursor.ts";
import type { Bytes, EventGroup } from "./transaction.ts";

export interface StreamTarget {
  /** Without it, the whole deployment. */
  db?: string | undefined;
  collection?: string | undefined;
  stages: Document[];
  fullDocument?: "whenAvailable" | "updateLookup";
}

export interface StreamOptions<Value> extends AssemblerOptions<Value> {
  client: MongoClient;
  target: StreamTarget;
  outages: OutageTracker;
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

function aggregateFrom(point: ResumePoint, target: StreamTarget, batchSize: number, splits = true): Document {
  const { db, collection, stages, fullDocument = "whenAvailable" } = target;
  const $changeStream = {
    ...(db === undefined && { allChangesForCluster: true }),
    ...(point.token
      ? { startAfter: { _data: point.token } }
      : { startAtOperationTime: timestampOf(BigInt(point.through) + 1n) }),
    fullDocument,
    fullDocumentBeforeChange: "whenAvailable",
    showExpandedEvents: true,
  };
  const pipeline = [{ $changeStream }, ...stages, ...(splits ? [{ $changeStreamSplitLargeEvent: {} }] : [])];
  return { aggregate: collection ?? 1, pipeline, cursor: { batchSize } };
}

/** Opens the stream and closes it again, so that a refusal shows before any work depends on it. */
export async function tryStream(client: MongoClient, server: Hello, target: StreamTarget): Promise<void> {
  const cursor = new RawCursor(client, target.db ?? "admin", "read the change stream", server.router);
  await cursor.first(aggregateFrom(resumePointNow(server), target, 0), {}).finally(() => cursor.close());
}

export class ChangeStream<Value extends Bytes> {
  readonly #options: StreamOptions<Value>;
  #assembler: Assembler<Value>;
  #last = { lsn: -1, ordinal: -1 };
  #stallLimitMs = FIRST_STALL_LIMIT_MS;
  #entryAskedAtMs = -Infinity;
  /** Splitting large events costs mongod a tenth more for every event, so it is asked for only after a failure. */
  #splits = false;

  constructor(point: ResumePoint, options: StreamOptions<Value>) {
    this.#options = options;
    this.#assembler = new Assembler(point, options);
  }

  get point(): ResumePoint {
    return this.#assembler.point;
  }

  /** Whether events have been read beyond `point`. */
  get unsettled(): boolean {
    return this.#assembler.unsettled;
  }

  /** Ends when the signal aborts. Each batch's groups must be taken to their end before the next batch is asked for. */
  async *batches(signal: AbortSignal): AsyncGenerator<{ groups: Iterable<EventGroup<Value>>; empty: boolean }> {
    const { outages } = this.#options;
    using _ = { [Symbol.dispose]: () => outages.forget(this) };
    for (let failures = 0; !signal.aborted; ) {
      let opened = false;
      try {
        for await (const batch of this.#read(signal)) {
          if (opened) failures = 0;
          opened = true;
          outages.cleared(this);
          yield { groups: this.#newGroups(batch), empty: batch.documents.length === 0 };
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
  *#newGroups(batch: StreamBatch): Generator<EventGroup<Value>> {
    for (const group of this.#assembler.accept(batch)) {
      if (group.lsn === this.#last.lsn && group.ordinal <= this.#last.ordinal) continue;
      this.#last = group;
      yield group;
    }
  }

  async *#read(signal: AbortSignal): AsyncGenerator<StreamBatch> {
    const { client, target, viaRouter } = this.#options;
    const cursor = new RawCursor(client, target.db ?? "admin", "read the change stream", viaRouter);
    const scope = new AbortScope(signal);
    const limits = () => ({ signal: scope.signal, limitMs: this.#stallLimitMs });
    try {
      let batchSize = FIRST_BATCH_SIZE;
      let batch = await cursor.first(aggregateFrom(this.point, target, batchSize, this.#splits), limits());
      // At every opening, since any failure may have hidden a restore or a change of server.
      if (!viaRouter) await checkHistory(client, await hello(client, scope.signal), this.point, scope.signal);
      while (!batch.last) {
        batchSize = Math.min(batchSize * 2, fittingAfter(batch));
        const next = cursor.more({ batchSize, maxTimeMS: this.#waitAfter(batch) }, limits());
        next.catch(() => {});
        // The request must be on the wire before this batch keeps the thread busy.
        if (batch.documents.length > 50) await clock.nextTurn();
        yield await this.#withEntry(batch, scope.signal);
        batch = await next;
        if (batch.documents.length === 0) this.#stallLimitMs = FIRST_STALL_LIMIT_MS;
      }
      yield batch;
    } finally {
      scope[Symbol.dispose]();
      cursor.close();
    }
  }

  /** An event's token tells its history by itself. A resume point that only names a time needs its oplog entry for that. */
  async #withEntry(batch: RawBatch, signal: AbortSignal): Promise<StreamBatch> {
    const { client, viaRouter } = this.#options;
    const { documents, token } = batch;
    if (viaRouter || token === undefined) return batch;
    const time = timeOfToken(token);
    const isDue = clock.now() - this.#entryAskedAtMs >= ENTRY_EVERY_MS && time > BigInt(this.point.through) + 1n;
    if (documents.length > 0 || !isDue) return { ...batch, unchecked: true };
    this.#entryAskedAtMs = clock.now();
    const entry = await oplogEntryFrom(client, time, signal);
    return { ...batch, entry: entry?.time === String(time) ? entry : undefined };
  }

  #waitAfter({ documents }: RawBatch): number {
    const last = documents.at(-1);
    // Only an empty batch shows that a transaction has ended, so it is asked for at once.
    const mayEndTransaction = last && !this.#options.viaRouter && mayBeInTransaction(last);
    const waitMs = mayEndTransaction ? 1 : last || this.unsettled ? SETTLE_WAIT_MS : IDLE_WAIT_MS;
    return Math.max(1, Math.min(waitMs, Math.ceil(this.#options.patienceMs?.() ?? Infinity)));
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
