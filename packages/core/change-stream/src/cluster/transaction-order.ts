/**
 * Decides the order of a sharded cluster's events, and when a transaction is complete. No I/O.
 *
 * Each shard gives its part of a transaction the time of its own commit, and no event says that a part is the last.
 *
 * - A transaction goes at the time of its first part, and anything else at its own. Nothing overtakes a transaction.
 *   A document stays in order, since every shard prepares before any commits: an earlier write to it precedes the first
 *   part, and a later one follows the commit on that shard.
 * - A transaction is complete once a probe bounds it, and the stream has passed that bound. No fixed wait is sound.
 *
 * The order depends on the oplogs alone, and never on when a probe ran. So positions are the same on every replay.
 */

import { type ClusterTime, timeOfToken } from "../cluster-time.ts";
import { type ChangeEvent, resumeTokenOf, transactionIdOf } from "../event.ts";
import type { EventBatch } from "../event-batch.ts";
import type { ResumePoint } from "../resume-point.ts";
import { commitNameOf, isBoundedBy, type Probe } from "./probe.ts";
import { NEAR, type Scout } from "./scout.ts";

interface HeldTransaction {
  id: string;
  /** Of its first part, and of its last so far. */
  time: ClusterTime;
  last: ClusterTime;
  name(): string;
  moment: Moment;
}

/** What goes at one time. */
interface Moment {
  time: ClusterTime;
  /** Those that have yet to be given. */
  events: ChangeEvent[];
  transactions: HeldTransaction[];
}

/** What must happen before more can be given, once too much is held to simply read on. */
export type Need =
  { kind: "read" } | { kind: "probe" } | { kind: "scout"; probe: Probe } | { kind: "fetch"; time: ClusterTime };

export interface HeldCommit {
  id: string;
  time: ClusterTime;
  shards: readonly string[];
}

export const MOST_HELD_BYTES = 32 * 2 ** 20;
/** Past this, every other one is dropped, which only makes a bound later. */
const MOST_PROBES = 4_096;
/** Between this many and twice as many transactions are remembered, to recognise a part that comes too late. */
const REMEMBERED = 50_000;

export class TransactionOrder {
  readonly #start: ClusterTime;
  readonly #wholeAfter: ClusterTime;
  readonly #until: ClusterTime | undefined;
  readonly #mostHeldBytes: number;
  readonly #held = new Map<string, HeldTransaction>();
  /** The transactions that have been given, with parts beyond their own time. The stream's copy of those is skipped. */
  readonly #ahead = new Map<string, { time: ClusterTime; last: ClusterTime }>();
  #moments: Moment[] = [];
  #probes: Probe[] = [];
  #given = { lately: new Set<string>(), earlier: new Set<string>() };
  #scout: Scout | undefined;
  #heldBytes = 0;
  /** Every event up to and including this time has been read. */
  #scanned: ClusterTime;
  #lastRead: ChangeEvent | undefined;
  #lastBatch: Pick<EventBatch, "token" | "last"> = { token: undefined, last: false };

  /** Nothing that goes after `until` is given. */
  constructor(point: ResumePoint, until: ClusterTime | undefined, mostHeldBytes = MOST_HELD_BYTES) {
    this.#start = BigInt(point.through);
    this.#scanned = this.#start;
    this.#wholeAfter = BigInt(point.wholeAfter ?? 0);
    this.#until = until;
    this.#mostHeldBytes = mostHeldBytes;
    for (const { id, last } of point.ahead ?? []) this.#ahead.set(id, { time: this.#start, last: BigInt(last) });
  }

  get isHolding(): boolean {
    return this.#moments.length > 0;
  }

  get holdsTransaction(): boolean {
    return this.#held.size > 0;
  }

  /** The transaction that all else waits for, if the latest probe shows it still committing. */
  get heldCommit(): HeldCommit | undefined {
    for (const { id, time, name } of this.#moments[0]?.transactions ?? []) {
      const shards = this.#probes.at(-1)?.committing.get(name());
      if (shards) return { id, time, shards };
    }
    return undefined;
  }

  get need(): Need {
    const head = this.#moments[0];
    if (!head || this.#heldBytes < this.#mostHeldBytes) return { kind: "read" };
    const waiting = head.transactions.filter((each) => !this.#isComplete(each));
    const unscouted = waiting.filter((each) => !this.#isScouted(each));
    if (unscouted.length > 0) {
      const probe = this.#probes.at(-1);
      return probe && unscouted.every((each) => isBoundedBy(probe, each))
        ? { kind: "scout", probe }
        : { kind: "probe" };
    }
    const [time] = waiting.flatMap((each) => this.#unreadPartsOf(each)).sort((a, b) => Number(a - b));
    return time === undefined || this.#scanned < head.time + NEAR ? { kind: "read" } : { kind: "fetch", time };
  }

  /** What a resume point at that time must remember. Ask only for a time that is no earlier than the last. */
  aheadOf(through: ClusterTime): ResumePoint["ahead"] {
    const ahead: ResumePoint["ahead"] = [];
    for (const [id, { time, last }] of this.#ahead) {
      if (last <= through) this.#ahead.delete(id);
      else if (time <= through) ahead.push({ id, last: String(last) });
    }
    return ahead.length > 0 ? ahead : undefined;
  }

  takeProbe(probe: Probe): void {
    if (this.#probes.length >= MOST_PROBES) this.#probes = this.#probes.filter((_, index) => index % 2 === 1);
    this.#probes.push(probe);
  }

  /** The scout must have begun at or before the first event that is held. */
  takeScout(scout: Scout): void {
    this.#scout = scout;
  }

  /** The stream's next batch. */
  takeBatch({ events, token, last }: EventBatch): void {
    for (const event of events) this.#place(event);
    this.#lastRead = events.at(-1) ?? this.#lastRead;
    this.#lastBatch = { token, last };
    const reached = token === undefined ? (this.#lastRead?.time ?? 0n) : timeOfToken(token);
    if (reached - 1n > this.#scanned) this.#scanned = reached - 1n;
  }

  /** Events of the time that `need` has named, from another cursor. */
  takeFetched(events: readonly ChangeEvent[]): void {
    const readThrough = this.#lastRead ? resumeTokenOf(this.#lastRead) : "";
    for (const event of events) {
      const transaction = event.txnNumberAt ? this.#held.get(transactionIdOf(event)) : undefined;
      if (transaction && transaction.moment === this.#moments[0] && resumeTokenOf(event) > readThrough) {
        this.#addPart(transaction, event);
        this.#ahead.set(transaction.id, transaction);
      }
    }
  }

  /** All events of that time have been given to `takeFetched`. */
  fetched(time: ClusterTime): void {
    const { farParts } = this.#scout as Scout;
    for (const { id } of this.#moments[0]?.transactions ?? []) {
      const later = farParts.get(id)?.filter((each) => each > time);
      if (later) farParts.set(id, later);
    }
  }

  /** The events whose turn has come, each with the time at which it goes. Those of the last time may yet have others follow. */
  release(): EventBatch {
    const events: ChangeEvent[] = [];
    let closed = 0;
    for (const moment of this.#moments) {
      if (this.#until !== undefined && moment.time > this.#until) break;
      for (const event of moment.events.splice(0)) {
        events.push(event);
        this.#heldBytes -= event.bytes.length;
      }
      if (!this.#isClosed(moment)) break;
      for (const transaction of moment.transactions) this.#forget(transaction);
      closed++;
    }
    this.#moments.splice(0, closed);
    const next = this.#moments[0]?.time ?? this.#scanned + 1n;
    this.#probes = this.#probes.filter(({ from }) => from >= next);
    if (this.#until !== undefined && next > this.#until)
      return { events, token: undefined, last: false, through: this.#until };
    return this.isHolding ? { events, token: undefined, last: false } : { events, ...this.#lastBatch };
  }

  #place(event: ChangeEvent): void {
    const { time } = event;
    if (time <= this.#start) return;
    const id = event.txnNumberAt && time > this.#wholeAfter ? transactionIdOf(event) : undefined;
    const ahead = id === undefined ? undefined : this.#ahead.get(id);
    if (ahead && time <= ahead.last) return;
    const known = id === undefined ? undefined : this.#held.get(id);
    if (known) this.#addPart(known, event);
    else this.#addAtOwnTime(event, id);
  }

  #addAtOwnTime(event: ChangeEvent, id: string | undefined): void {
    const { time } = event;
    if (this.#moments.at(-1)?.time !== time) this.#moments.push({ time, events: [], transactions: [] });
    const moment = this.#moments.at(-1) as Moment;
    moment.events.push(event);
    this.#heldBytes += event.bytes.length;
    if (id === undefined) return;
    if (this.#ahead.has(id) || this.#given.lately.has(id) || this.#given.earlier.has(id)) event.placement = "late";
    const transaction = { id, time, last: time, name: () => commitNameOf(event), moment };
    moment.transactions.push(transaction);
    this.#held.set(id, transaction);
  }

  #addPart(transaction: HeldTransaction, event: ChangeEvent): void {
    transaction.last = event.time;
    if (event.time !== transaction.time) event.placement = "moved";
    event.time = transaction.time;
    transaction.moment.events.push(event);
    this.#heldBytes += event.bytes.length;
  }

  /** A stream ends with the drop of its database, which has waited for every transaction. */
  #isClosed({ time, transactions }: Moment): boolean {
    return this.#lastBatch.last || (time <= this.#scanned && transactions.every((each) => this.#isComplete(each)));
  }

  #isComplete(transaction: HeldTransaction): boolean {
    const probe = this.#probes.find((each) => isBoundedBy(each, transaction));
    if (probe && probe.until <= this.#scanned) return true;
    const hasNearParts = this.#scanned >= transaction.time + NEAR;
    return hasNearParts && this.#isScouted(transaction) && this.#unreadPartsOf(transaction).length === 0;
  }

  #isScouted(transaction: HeldTransaction): boolean {
    return this.#scout !== undefined && isBoundedBy(this.#scout.probe, transaction);
  }

  #unreadPartsOf({ id }: HeldTransaction): ClusterTime[] {
    return this.#scout?.farParts.get(id)?.filter((time) => time > this.#scanned) ?? [];
  }

  #forget({ id, time, last }: HeldTransaction): void {
    this.#held.delete(id);
    if (last > time) this.#ahead.set(id, { time, last });
    if (this.#given.lately.size >= REMEMBERED) this.#given = { lately: new Set(), earlier: this.#given.lately };
    this.#given.lately.add(id);
  }
}
