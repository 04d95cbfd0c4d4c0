/**
 * Turns a stream's batches into event groups, numbered alike on every replay, and tracks the point to resume from.
 * A transaction ends at a later cluster time, or at an empty batch. A write outside a transaction
 * is handed on at once. No I/O, but for a large transaction's temporary file.
 */

import { findField, int32At, valueAt, valueEnd } from "@kova-feed/codec";
import { CONTEXT_COLLECTION, isCollection } from "@kova-feed/runtime";
import { type ClusterTime, nextLsn, timeOfToken } from "./cluster-time.ts";
import { type ChangeEvent, resumeTokenOf, transactionIdOf } from "./event.ts";
import type { EventBatch } from "./event-batch.ts";
import type { ResumePoint } from "./resume-point.ts";
import { shardKeyText, shardKeyTextIn } from "./shard-key.ts";
import { type Bytes, type EventGroup, type Membership, Transaction } from "./transaction.ts";

/**
 * - `replica set`: one mongod's stream.
 * - `shards apart`: a router's stream as it comes, with each shard's part of a transaction at its own time.
 * - `whole cluster`: a router's stream in the order of `cluster/transaction-order.ts`.
 */
export type Reading = "replica set" | "shards apart" | "whole cluster";

export interface AssemblerOptions<Value> {
  reads: Reading;
  /** Whether a group has every event of its document, not just the first and the last. */
  keepsAll: boolean;
  /** Undefined for an event that is of no interest. */
  valueOf(event: ChangeEvent, lsn: number): Value | undefined;
  /** The JSON of what `annotate` inserted. */
  contextOf(event: ChangeEvent): Buffer | undefined;
  /**
   * Whether that collection's events are in the stream only for their context. They then get no ordinal and never become
   * the resume point, so that positions and tokens stay those of a stream without them.
   */
  readsOnlyContextOf?(ns: string): boolean;
}

export class Assembler<Value extends Bytes> {
  readonly #options: AssemblerOptions<Value>;
  readonly #viaRouter: boolean;
  readonly #wholeAfter: ClusterTime;
  #point: ResumePoint | { last: ChangeEvent; seen: number; lsn: number };
  /** The latest cluster time seen, its lsn, and how many events it has had. */
  #time: ClusterTime;
  #lsn: number;
  #seen: number;
  /** The last event, while more of its time may follow. */
  #open: ChangeEvent | undefined;
  #transaction: Transaction<Value> | undefined;
  #transactionId: string | undefined;

  constructor(point: ResumePoint, options: AssemblerOptions<Value>) {
    this.#options = options;
    this.#viaRouter = options.reads !== "replica set";
    this.#wholeAfter = BigInt(point.wholeAfter ?? 0);
    this.#point = point;
    this.#time = BigInt(point.through);
    this.#lsn = point.lsn;
    this.#seen = point.seen;
  }

  /** Always between two cluster times, and every group before it has been handed on. */
  get point(): ResumePoint {
    // Made on demand: most resume points are passed before anyone asks.
    if ("last" in this.#point) {
      const { last, seen, lsn } = this.#point;
      const token = last.placement === "moved" ? undefined : resumeTokenOf(last);
      this.#point = { through: String(last.time), token, seen, lsn };
    }
    return this.#point;
  }

  /** Whether events have been read beyond `point`. */
  get unsettled(): boolean {
    return this.#open !== undefined;
  }

  *accept({ events, token, last, through, entry, unchecked }: EventBatch): Generator<EventGroup<Value>> {
    for (const event of events) {
      if (event.time !== this.#time) {
        if (this.#transaction) yield* this.#transaction.groups();
        this.#settle();
        this.#time = event.time;
        this.#seen = 0;
      }
      if (event.placement === "late") this.#openTransaction().markLate(transactionIdOf(event));
      if (isCollection(event.ns, CONTEXT_COLLECTION)) {
        this.#noteContext(event);
        if (event.op && this.#options.readsOnlyContextOf?.(event.ns)) continue;
      }
      if (this.#seen === 0) this.#lsn = nextLsn(event.time, this.#lsn);
      this.#open = event;
      const group = this.#groupOf(event, this.#seen++);
      if (group) yield group;
    }
    if (token === undefined && through === undefined && !last) return;
    const scanned = token === undefined ? 0n : timeOfToken(token);
    // A mongod scans on to the next match, so an empty batch means that there is none. A router promises less.
    const drained = last || through !== undefined || (events.length === 0 && !this.#viaRouter);
    if (!drained && scanned <= this.#time) return;
    if (this.#transaction) yield* this.#transaction.groups();
    this.#settle();
    // The token of a stream that was just opened names its start, one past our time, with nothing scanned.
    if (last) this.#moveTo(scanned > this.#time ? scanned : this.#time, undefined);
    else if (through !== undefined && through > this.#time) this.#moveTo(through, undefined);
    else if (scanned > this.#time + 1n && !unchecked) this.#moveTo(drained ? scanned : scanned - 1n, token, entry);
  }

  close(): void {
    this.#transaction?.close();
  }

  /** Undefined if there is nothing to hand on yet. */
  #groupOf(event: ChangeEvent, ordinal: number): EventGroup<Value> | undefined {
    const value = this.#options.valueOf(event, this.#lsn);
    if (!value) return undefined;
    const group = {
      values: [value],
      time: event.time,
      lsn: this.#lsn,
      ordinal,
      timeMs: event.timeMs,
      transaction: undefined,
      context: undefined,
    };
    if (!event.txnNumberAt && !this.#transaction) return group;
    // Other events of the same time wait too, so that positions stay in order.
    this.#openTransaction().add(this.#membershipOf(event), group);
    return undefined;
  }

  #noteContext(event: ChangeEvent): void {
    const id = event.op === "insert" && this.#idOf(event);
    const context = id && this.#options.contextOf(event);
    if (context) this.#openTransaction().annotate(id, context);
  }

  #idOf(event: ChangeEvent): string | undefined {
    if (!event.txnNumberAt) return undefined;
    // A mongod has one transaction at each cluster time.
    if (this.#viaRouter || !this.#transactionId) this.#transactionId = transactionIdOf(event);
    return this.#transactionId;
  }

  #membershipOf(event: ChangeEvent): Membership {
    const { op, bytes, ns, keyAt, afterAt } = event;
    const transactionId = this.#idOf(event);
    if (!op) return { op, transactionId, document: undefined, shardKey: "" };
    const id = findField(bytes, keyAt, "_id");
    const end = id ? valueEnd(bytes, bytes[id] as number, valueAt(bytes, id)) : keyAt + int32At(bytes, keyAt);
    const document = `${ns}\0${bytes.toString("latin1", id || keyAt, end)}`;
    const key = { bytes, at: keyAt };
    const shardKey = this.#viaRouter ? shardKeyText(key) : "";
    const mayRekey = shardKey !== "" && op === "update" && afterAt > 0 && this.#joinsMoves;
    const keyAfter = mayRekey ? shardKeyTextIn({ bytes, at: afterAt }, key) : shardKey;
    return { op, transactionId, document, shardKey, newShardKey: keyAfter === shardKey ? undefined : keyAfter };
  }

  #openTransaction(): Transaction<Value> {
    this.#transaction ??= new Transaction(this.#options.keepsAll, this.#joinsMoves);
    return this.#transaction;
  }

  get #joinsMoves(): boolean {
    return this.#options.reads === "whole cluster" && this.#time > this.#wholeAfter;
  }

  #settle(): void {
    if (this.#open) this.#point = { last: this.#open, seen: this.#seen, lsn: this.#lsn };
    this.#transaction?.close();
    this.#transaction = undefined;
    this.#transactionId = undefined;
    this.#open = undefined;
  }

  #moveTo(through: ClusterTime, token: string | undefined, entry = this.point.entry): void {
    this.#time = through;
    this.#seen = 0;
    this.#point = { through: String(through), token, seen: 0, lsn: this.#lsn, entry };
  }
}
