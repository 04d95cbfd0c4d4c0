import { isFeedError } from "@kova-feed/protocol";
import { backoffMs, Scope, type StreamPlace, sleep, type Trouble } from "@kova-feed/protocol/internal";
import type { Document, MongoClient } from "mongodb";
import { timeOfToken, timestampOf } from "../cluster-time.ts";
import { STALLED } from "../command.ts";
import { type Hello, hello } from "../hello.ts";
import { type RawBatch, RawCursor } from "../raw-cursor.ts";
import { Assembler, type AssemblerOptions, type StreamBatch } from "./assembler.ts";
import { readEvent } from "./event.ts";
import { checkHistory, type OplogEntry, oplogEntryFrom, placeNow } from "./history.ts";
import type { Bytes, Unit } from "./transaction.ts";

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
  trouble: Trouble;
  /** The longest that the next read may wait for an event. */
  patienceMs?(): number;
}

/** The server fills a batch before it answers. Starting small gets a successor's first changes out at once. */
const FIRST_BATCH_SIZE = 32;
const BATCH_SIZE = 1_000;
export const IDLE_WAIT_MS = 2_000;
const ENTRY_EVERY_MS = 1_000;
const SETTLE_WAIT_MS = 100;
const FIRST_STALL_LIMIT_MS = 10_000;

function aggregateFrom(place: StreamPlace, target: StreamTarget, batchSize: number): Document {
  const { db, collection, stages, fullDocument = "whenAvailable" } = target;
  const $changeStream = {
    ...(db === undefined && { allChangesForCluster: true }),
    ...(place.token
      ? { startAfter: { _data: place.token } }
      : { startAtOperationTime: timestampOf(BigInt(place.through) + 1n) }),
    fullDocument,
    fullDocumentBeforeChange: "whenAvailable",
    showExpandedEvents: true,
  };
  const pipeline = [{ $changeStream }, ...stages, { $changeStreamSplitLargeEvent: {} }];
  return { aggregate: collection ?? 1, pipeline, cursor: { batchSize } };
}

/** Opens the stream and closes it again, so that a refusal shows before any work depends on it. */
export async function tryStream(client: MongoClient, server: Hello, target: StreamTarget): Promise<void> {
  const cursor = new RawCursor(client, target.db ?? "admin", "read the change stream", server.router);
  await cursor.first(aggregateFrom(placeNow(server), target, 0), {}).finally(() => cursor.close());
}

/** A change stream as units. It reads ahead by one batch, and reopens itself after a passing failure. */
export class ChangeStream<Value extends Bytes> {
  readonly #options: StreamOptions<Value>;
  #assembler: Assembler<Value>;
  #last = { lsn: -1, ordinal: -1 };
  #stallLimitMs = FIRST_STALL_LIMIT_MS;
  #entryAskedAtMs = -Infinity;

  constructor(place: StreamPlace, options: StreamOptions<Value>) {
    this.#options = options;
    this.#assembler = new Assembler(place, options);
  }

  get place(): StreamPlace {
    return this.#assembler.place;
  }

  /** Whether events have been read beyond `place`. */
  get unsettled(): boolean {
    return this.#assembler.unsettled;
  }

  /** Ends when the signal aborts. Each batch's units must be taken to their end before the next batch is asked for. */
  async *batches(signal: AbortSignal): AsyncGenerator<{ units: Iterable<Unit<Value>>; empty: boolean }> {
    const { trouble } = this.#options;
    using _ = { [Symbol.dispose]: () => trouble.forget(this) };
    for (let failures = 0; !signal.aborted; ) {
      let opened = false;
      try {
        for await (const batch of this.#read(signal)) {
          if (opened) failures = 0;
          opened = true;
          trouble.cleared(this);
          yield { units: this.#newUnits(batch), empty: batch.documents.length === 0 };
        }
      } catch (error) {
        if (signal.aborted) return;
        // An unknown refusal is only final once it also stops a new stream from opening.
        if (!isFeedError(error) || !(error.retriable || (opened && error.code === "REFUSED"))) throw error;
        // The server may rightly be slow, scanning a long stretch of oplog without a match.
        if (error.cause === STALLED) this.#stallLimitMs *= 2;
        trouble.failed(error, this);
        await sleep(backoffMs(++failures, 25, 1_000), signal);
      } finally {
        this.#assembler.close();
      }
      this.#assembler = new Assembler(this.place, this.#options);
    }
  }

  /** A reopened stream starts at `place`, and so repeats what was handed on beyond it. */
  *#newUnits(batch: StreamBatch): Generator<Unit<Value>> {
    for (const unit of this.#assembler.accept(batch)) {
      if (unit.lsn === this.#last.lsn && unit.ordinal <= this.#last.ordinal) continue;
      this.#last = unit;
      yield unit;
    }
  }

  async *#read(signal: AbortSignal): AsyncGenerator<StreamBatch> {
    const { client, target, viaRouter } = this.#options;
    const cursor = new RawCursor(client, target.db ?? "admin", "read the change stream", viaRouter);
    const scope = new Scope(signal);
    const limits = () => ({ signal: scope.signal, limitMs: this.#stallLimitMs });
    try {
      let batchSize = FIRST_BATCH_SIZE;
      let batch = await cursor.first(aggregateFrom(this.place, target, batchSize), limits());
      // At every opening, since any failure may have hidden a restore or a change of server.
      if (!viaRouter) await checkHistory(client, await hello(client, scope.signal), this.place, scope.signal);
      while (!batch.last) {
        batchSize = Math.min(BATCH_SIZE, batchSize * 2);
        const next = cursor.more({ batchSize, maxTimeMS: this.#waitAfter(batch) }, limits());
        next.catch(() => {});
        // The request must be on the wire before this batch keeps the thread busy.
        if (batch.documents.length > 50) await new Promise(setImmediate);
        yield { ...batch, entry: await this.#entryAt(batch, scope.signal) };
        batch = await next;
        if (batch.documents.length === 0) this.#stallLimitMs = FIRST_STALL_LIMIT_MS;
      }
      yield batch;
    } finally {
      scope[Symbol.dispose]();
      cursor.close();
    }
  }

  /** An event's token tells its history by itself. A place that only names a time needs its oplog entry for that. */
  async #entryAt({ documents, token }: RawBatch, signal: AbortSignal): Promise<OplogEntry | undefined> {
    const { client, viaRouter } = this.#options;
    const isDue = performance.now() - this.#entryAskedAtMs >= ENTRY_EVERY_MS;
    if (viaRouter || documents.length > 0 || token === undefined || !isDue) return undefined;
    const time = timeOfToken(token);
    if (time <= BigInt(this.place.through) + 1n) return undefined;
    this.#entryAskedAtMs = performance.now();
    const entry = await oplogEntryFrom(client, time, signal);
    return entry?.time === String(time) ? entry : undefined;
  }

  #waitAfter({ documents }: RawBatch): number {
    const last = documents.at(-1);
    // Only an empty batch shows that a transaction has ended, so it is asked for at once.
    const mayEndTransaction = last && !this.#options.viaRouter && mayBeInTransaction(last);
    const waitMs = mayEndTransaction ? 1 : last || this.unsettled ? SETTLE_WAIT_MS : IDLE_WAIT_MS;
    return Math.max(1, Math.min(waitMs, Math.ceil(this.#options.patienceMs?.() ?? Infinity)));
  }
}

function mayBeInTransaction(bytes: Buffer): boolean {
  const { inTransaction, splitAt } = readEvent(bytes);
  return inTransaction || splitAt > 0;
}
