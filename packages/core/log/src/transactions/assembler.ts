/**
 * Joins the records of all partitions into whole transactions, and keeps a cursor from which nothing is lost or repeated.
 * No I/O. Each partition holds an origin's records in order, so a transaction is ready once all its records are here
 * and it is first in that origin's queue in each of its partitions. One origin never waits for another.
 *
 * A partition's cursor stays before its oldest waiting record. Its marks are those of what has been handed on, so a
 * successor drops the later records that went ahead as repeats.
 */

import { FeedError, type PlacedNotice, type Position } from "@kova-feed/protocol";
import { clock } from "@kova-feed/runtime";
import type { LogCursor, PartitionCursor } from "../read/cursor.ts";
import type { LogItem, RecordItem, StrayItem } from "../read/feed-item.ts";
import { type HighWaterMarks, isRelay } from "../read/high-water-marks.ts";
import { Fifo } from "./fifo.ts";
import { PackedRecord } from "./packed-record.ts";
import { beginningOf, type Cuts, isSkipped, skipping } from "./topic-cursor.ts";

export interface TopicCursor {
  partitions: PartitionCursor[];
  notices: LogCursor;
  cuts: Cuts;
}

/** A point in the log's time and in ours. */
export interface Moment {
  stamp: number;
  atMs: number;
}

/** Records of one unit that follow one another in a partition. */
interface Member {
  items: [RecordItem | StrayItem, ...RecordItem[]];
  /** Of the last of them. */
  position: Position | undefined;
  partition: number;
  before: PartitionCursor;
  unit: Unit;
  /** Its neighbours among the partition's waiting records. */
  previous: Member | undefined;
  next: Member | undefined;
}

/** What is handed on as one: a record that is in no transaction, or a transaction. Through a router, several of one time. */
export interface Unit {
  members: Member[];
  origin: Origin | undefined;
  key: string | undefined;
  beginning: Position | undefined;
  transactionIds: string[];
  /** Records yet to come. */
  missing: number;
  /** In how many of its partitions another unit of its origin is before it. */
  blocked: number;
  sizeBytes: number;
  state: "waiting" | "dropped" | "gone";
  firstStamp: number;
  isNamedByGap: boolean;
  /** When its latest record came, and how many bytes its origin had sent by then. */
  heard: Moment & { originBytes: number };
}

export interface Origin {
  name: string;
  queues: (Fifo<Unit> | undefined)[];
  /** The transactions that are in the queues. */
  open: Map<string, Unit>;
  waiting: number;
  receivedBytes: number;
  lastStamp: number;
}

interface Lane {
  /** The ends of a linked list, since another origin's record can leave from its middle. */
  oldest?: Member | undefined;
  newest?: Member | undefined;
  marks: HighWaterMarks;
  /** After everything that was added. */
  latest: PartitionCursor;
  cursor: PartitionCursor;
}

/** Beyond the largest transaction: room for those of other origins, and for what waits behind them. */
const SPARE_BYTES = 256 * 2 ** 20;

const GAPS_IN_THE_LOG = ["trimmed", "wiped", "damaged", "broken_parts"];

export class TransactionAssembler {
  /** Those with something waiting. */
  readonly origins = new Map<string, Origin>();
  /** Of the latest record added. */
  latestStamp = 0;
  readonly #lanes: Lane[];
  readonly #maxBytes: number;
  #out: LogItem<TopicCursor>[] = [];
  #notices: LogCursor;
  #cuts: Cuts;
  #waitingBytes = 0;

  constructor({ partitions, notices, cuts }: TopicCursor, maxTransactionBytes: number) {
    this.#lanes = partitions.map((cursor) => ({
      marks: cursor.records.marks,
      latest: cursor,
      cursor,
    }));
    this.#notices = notices;
    this.#cuts = cuts;
    this.#maxBytes = maxTransactionBytes;
  }

  get cursor(): TopicCursor {
    return { partitions: this.#lanes.map(({ cursor }) => cursor), notices: this.#notices, cuts: this.#cuts };
  }

  get isEmpty(): boolean {
    return this.#lanes.every(({ oldest }) => !oldest);
  }

  get readyCount(): number {
    return this.#out.length;
  }

  /** What has become ready since the last call, in order. */
  take(): LogItem<TopicCursor>[] {
    const ready = this.#out;
    this.#out = [];
    return ready;
  }

  /** The offset that a partition's next record has at least. */
  nextIn(partition: number): number {
    const { records, passed } = this.#lane(partition).latest;
    return passed ? passed[0] + 1 : records.next;
  }

  /** Whether some partition has a record of this origin from a later generation. */
  isSuperseded(position: Position): boolean {
    const next = { ...position, generation: position.generation + 1, major: 0, minor: 0 };
    return this.#lanes.some(({ latest }) => latest.records.marks.covers(next));
  }

  get cuts(): Cuts {
    return this.#cuts;
  }

  add(partition: number, item: RecordItem | StrayItem, after: PartitionCursor): void {
    const lane = this.#lane(partition);
    const [, stamp] = item.id;
    this.latestStamp = Math.max(this.latestStamp, stamp);
    // The usual case needs no queues: a write that is in no transaction, with nothing waiting before it.
    if (item.kind === "record" && !item.meta.transaction && this.origins.size === 0 && !lane.oldest) {
      if (item.position) lane.marks = lane.marks.with(item.position);
      this.move(partition, after);
      const change = { id: this.#idOf(item, partition), members: [item] };
      this.#out.push({ kind: "change", change, after: this.cursor });
      return;
    }
    const sizeBytes = item.kind === "record" ? item.json.length : item.payload.length;
    const unit = this.#unitFor(item, stamp);
    const { origin } = unit;
    enlist(item, unit, lane, partition);
    unit.sizeBytes += sizeBytes;
    this.#waitingBytes += sizeBytes;
    lane.latest = after;
    if (origin) {
      origin.receivedBytes += sizeBytes;
      origin.lastStamp = stamp;
      const queue = origin.queues[partition] ?? new Fifo();
      origin.queues[partition] = queue;
      if (queue.last !== unit) {
        if (queue.first) unit.blocked++;
        queue.push(unit);
      }
      if (unit.missing > 0) unit.heard = { stamp, atMs: clock.now(), originBytes: origin.receivedBytes };
    }
    this.#requireRoom(unit);
    this.#release([unit]);
  }

  /** The partition's cursor has moved past something that is not handed on. */
  move(partition: number, after: PartitionCursor): void {
    const lane = this.#lane(partition);
    lane.latest = after;
    if (!lane.oldest) lane.cursor = after;
  }

  rewind(): void {
    this.#out.push({ kind: "barrier" });
  }

  /** A gap in the log itself covers whatever has a record up to `holeUntil`. A publisher's covers only what it names. */
  notice(notice: PlacedNotice | undefined, { notices = this.#notices, holeUntil = 0 }): void {
    const until = Math.max(this.latestStamp, holeUntil);
    if (notice?.kind === "gap" && GAPS_IN_THE_LOG.includes(notice.reason ?? "")) {
      this.#cuts = { ...this.#cuts, coveredUntil: Math.max(this.#cuts.coveredUntil, until) };
    } else if (notice?.kind === "gap" && notice.reason !== "broken_transaction") {
      this.#cuts = { ...this.#cuts, publisherGapAt: until };
      for (const { open } of this.origins.values())
        for (const unit of open.values()) unit.isNamedByGap ||= names(notice, unit);
    }
    this.#notices = notices;
    if (notice) this.#out.push({ kind: "notice", notice, after: this.cursor });
  }

  /** For a transaction that cannot be completed. Neither its records so far nor any later ones are handed on. */
  drop(unit: Unit, { reports }: { reports: boolean }): void {
    const { ns, lsn } = firstOf(unit).record;
    const message = "Not all of a transaction's records arrived, so none of them is delivered.";
    if (reports) this.notice({ kind: "gap", ns, lsn, reason: "broken_transaction", message, partition: 0 }, {});
    this.#cuts = skipping(this.#cuts, unit.beginning as Position);
    unit.state = "dropped";
    this.#release([unit]);
  }

  #lane(partition: number): Lane {
    return this.#lanes[partition] as Lane;
  }

  #unitFor(item: RecordItem | StrayItem, stamp: number): Unit {
    if (item.kind === "stray" || !item.position) return newUnit(undefined, stamp);
    const { position, meta, record } = item;
    const { transaction } = meta;
    const origin = this.#originOf(position.origin);
    const mayJoin = transaction || (origin.open.size > 0 && !record.snapshot && isRelay(position));
    const key = mayJoin && (isRelay(position) ? `${position.generation} ${position.major}` : transaction?.id);
    let unit = key ? origin.open.get(key) : undefined;
    if (!unit) {
      unit = newUnit(origin, stamp);
      origin.waiting++;
      if (!transaction || !key) return unit;
      unit.key = key;
      unit.beginning = beginningOf(position, transaction);
      origin.open.set(key, unit);
    }
    if (transaction && !unit.transactionIds.includes(transaction.id)) {
      unit.transactionIds.push(transaction.id);
      unit.missing += transaction.count;
    }
    // Through a router, a write outside the transaction can have the same lsn.
    if (transaction) unit.missing--;
    if (meta.cut || isSkipped(this.#cuts, unit.beginning as Position)) unit.state = "dropped";
    return unit;
  }

  #originOf(name: string): Origin {
    const known = this.origins.get(name);
    if (known) return known;
    const origin = { name, queues: [], open: new Map(), waiting: 0, receivedBytes: 0, lastStamp: 0 };
    this.origins.set(name, origin);
    return origin;
  }

  #requireRoom(unit: Unit): void {
    const { sizeBytes, key } = unit;
    if ((sizeBytes <= this.#maxBytes || !key) && this.#waitingBytes <= this.#maxBytes + SPARE_BYTES) return;
    const { ns, lsn } = firstOf(unit).record ?? {};
    const reason = `The transaction at lsn ${lsn} in ${ns} needs more than maxTransactionBytes (${this.#maxBytes}).`;
    throw new FeedError(
      "TOO_LARGE",
      reason,
      "Raise that option, or pass the transaction with `kova-feed groups seek`.",
    );
  }

  /** Hands on each of these that is ready, and whatever that unblocks. */
  #release(candidates: Unit[]): void {
    for (const unit of candidates) {
      if (!this.#isReady(unit)) continue;
      const isDropped = unit.state === "dropped";
      unit.state = "gone";
      this.#waitingBytes -= unit.sizeBytes;
      this.#leaveQueues(unit, candidates);
      for (const { position, partition, previous, next } of unit.members) {
        const lane = this.#lane(partition);
        if (previous) previous.next = next;
        else lane.oldest = next;
        if (next) next.previous = previous;
        else lane.newest = previous;
        if (position) lane.marks = lane.marks.with(position);
      }
      for (const { partition } of unit.members) this.#advance(this.#lane(partition), candidates);
      if (!isDropped) this.#out.push(this.#itemOf(unit));
      // Dead objects that have grown old would otherwise keep every later record from being collected young.
      for (const member of unit.members) member.next = member.previous = undefined;
      unit.members = [];
    }
  }

  #isReady({ state, origin, missing, blocked, members: [first] }: Unit): boolean {
    if (state === "gone") return false;
    // With no position it leaves no mark, so it may not go ahead of the cursor.
    if (!origin) return this.#lane(first?.partition ?? 0).oldest === first;
    return blocked === 0 && (missing <= 0 || state === "dropped");
  }

  #leaveQueues(unit: Unit, candidates: Unit[]): void {
    const { origin, key, members } = unit;
    if (!origin) return;
    for (const { partition } of members) {
      const queue = origin.queues[partition] as Fifo<Unit>;
      if (queue.first !== unit) continue;
      queue.shift();
      const next = queue.first as Unit | undefined;
      if (next && --next.blocked === 0) candidates.push(next);
    }
    if (key) origin.open.delete(key);
    if (--origin.waiting === 0) this.origins.delete(origin.name);
  }

  #advance(lane: Lane, candidates: Unit[]): void {
    const { oldest } = lane;
    if (oldest && !oldest.unit.origin) candidates.push(oldest.unit);
    lane.cursor = oldest ? { ...oldest.before, records: { ...oldest.before.records, marks: lane.marks } } : lane.latest;
  }

  #itemOf({ members }: Unit): LogItem<TopicCursor> {
    if (members.length > 1) members.sort((a, b) => byOrder(a.items[0], b.items[0]));
    const { items: own, partition } = members[0] as Member;
    const [item] = own;
    const id = this.#idOf(item, partition);
    const records = members.length > 1 ? members.flatMap((member) => member.items).sort(byOrder) : own;
    const items = item.kind === "stray" ? [{ ...item, id }] : records;
    return { kind: "change", change: { id, members: items }, after: this.cursor };
  }

  /** Two partitions can hold the same offset and stamp. */
  #idOf({ id: [offset, stamp] }: RecordItem | StrayItem, partition: number): RecordItem["id"] {
    return [offset * this.#lanes.length + partition, stamp];
  }
}

/** Whether a publisher's gap says that this transaction's writes may be missing. */
function names({ reason, fromLsn = 0, lsn: toLsn }: PlacedNotice, unit: Unit): boolean {
  const { lsn } = firstOf(unit).record;
  if (isRelay(unit.beginning as Position)) return reason === "history_lost" && lsn >= fromLsn && lsn <= toLsn;
  return (
    lsn >= fromLsn && (reason === "overflow" ? lsn <= toLsn : reason === "unclean_stop" || reason === "spool_damaged")
  );
}

function firstOf({ members }: Unit): RecordItem {
  return (members[0] as Member).items[0] as RecordItem;
}

function byOrder(one: RecordItem | StrayItem, other: RecordItem | StrayItem): number {
  return PackedRecord.orderOf(one as RecordItem) - PackedRecord.orderOf(other as RecordItem);
}

function enlist(item: RecordItem | StrayItem, unit: Unit, lane: Lane, partition: number): void {
  const { newest } = lane;
  const position = item.kind === "record" ? item.position : undefined;
  if (newest?.unit === unit) {
    newest.items.push(PackedRecord.of(item as RecordItem, newest.items[0] as RecordItem));
    newest.position = position;
    return;
  }
  const member: Member = {
    items: [item],
    position,
    partition,
    before: lane.latest,
    unit,
    previous: newest,
    next: undefined,
  };
  unit.members.push(member);
  if (newest) newest.next = member;
  lane.oldest ??= member;
  lane.newest = member;
}

function newUnit(origin: Origin | undefined, stamp: number): Unit {
  return {
    members: [],
    origin,
    key: undefined,
    beginning: undefined,
    transactionIds: [],
    missing: 0,
    blocked: 0,
    sizeBytes: 0,
    state: "waiting",
    firstStamp: stamp,
    isNamedByGap: false,
    heard: { stamp, atMs: 0, originBytes: 0 },
  };
}
