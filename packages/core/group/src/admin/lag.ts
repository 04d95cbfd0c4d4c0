/**
 * How far a group is behind. The messages past its checkpoint are counted from offsets alone. A group that takes no snapshots
 * will never get a load's records, so those are left out: a small backlog is read, and from a large one the loads' own counts
 * are taken. Only a backlog that was read to its end can come out as 0.
 */

import {
  FIRST_SNAPSHOT_MINOR,
  type Log,
  type Message,
  type PartitionInfo,
  type Store,
  type StoredLogCursor,
} from "@kova-feed/log";
import { parseHeader } from "@kova-feed/protocol";
import { clock, isObject, parseJson } from "@kova-feed/runtime";
import { type LoadPass, readLoadPasses } from "./load-passes.ts";

export interface Lag {
  records: number;
  seconds: number;
}

type Cursor = Pick<StoredLogCursor, "next" | "stamp">;

/** Where a group stands. The lists have one entry for each partition. */
export interface Standing {
  counts: readonly PartitionInfo[];
  /** A partition that was added behind the group's back has none, and is all lag. */
  cursors: readonly (Cursor | undefined)[];
  skipsSnapshots: boolean;
}

export type LagMeasure = (standing: Standing) => Promise<Lag>;

/** What waits in one partition. */
interface Backlog {
  log: Log;
  partition: number;
  oldest: Message;
  records: number;
}

const READ_RECORDS = 1_000;
/** A poll gives 2 MB or so, and the first gives only a few messages. */
const READ_POLLS = 4;

/** Counts every message. */
export function messageLag(store: Store): LagMeasure {
  return async (standing) => lagOf(await backlogsOf(store, standing));
}

/** Leaves out the snapshot records that the group will never get. It reads the loads once, so use it for one status only. */
export function changeLag(store: Store): LagMeasure {
  let reading: Promise<LoadPass[]> | undefined;
  return async (standing) => {
    const backlogs = await backlogsOf(store, standing);
    const all = lagOf(backlogs);
    if (!standing.skipsSnapshots || all.records === 0) return all;
    reading ??= readLoadPasses(store);
    const passes = (await reading).filter((pass) => backlogs.some((backlog) => reaches(pass, backlog)));
    if (passes.length === 0 && !backlogs.some(({ oldest }) => isSnapshot(oldest))) return all;
    const read = all.records <= READ_RECORDS ? await readChanges(backlogs) : undefined;
    return read ?? { records: await estimateChanges(store, backlogs, passes), seconds: all.seconds };
  };
}

async function backlogsOf(store: Store, { counts, cursors }: Standing): Promise<Backlog[]> {
  const backlogs = await Promise.all(
    counts.map(async (info, partition) => {
      const log = store.records.log(partition);
      const oldest = await oldestPast(log, cursors[partition]);
      return oldest ? [{ log, partition, oldest, records: countFrom(oldest, info) }] : [];
    }),
  );
  return backlogs.flat();
}

async function oldestPast(log: Log, { next, stamp }: Cursor = { next: 0, stamp: 0 }): Promise<Message | undefined> {
  const [anchor] = stamp > 0 ? await log.poll({ offset: next - 1 }, 1) : [];
  // After a purge or a restore, new messages lie at offsets that the group has passed.
  const [oldest] = await log.poll(stamp === 0 || anchor?.stamp === stamp ? { offset: next } : { stamp: stamp + 1 }, 1);
  return oldest;
}

function countFrom(oldest: Message, { currentOffset, messages }: PartitionInfo): number {
  return Math.max(1, Math.min(messages, currentOffset + 1 - oldest.offset));
}

const sum = (numbers: readonly number[]) => numbers.reduce((total, each) => total + each, 0);

function secondsSinceFirst(stamps: readonly number[]): number {
  const nowMs = clock.wallTime();
  return Math.round((nowMs - Math.min(nowMs, ...stamps)) / 1000);
}

function lagOf(backlogs: readonly Backlog[]): Lag {
  const records = sum(backlogs.map((backlog) => backlog.records));
  return { records, seconds: secondsSinceFirst(backlogs.map(({ oldest }) => oldest.stamp)) };
}

function reaches({ until }: LoadPass, { partition, oldest }: Backlog): boolean {
  return (until?.[partition] ?? Infinity) > oldest.offset;
}

/** The header also tells for a part of a record. */
function isSnapshot({ header, payload }: Message): boolean {
  const position = parseHeader(header);
  if (position) return position.minor >= FIRST_SNAPSHOT_MINOR;
  const record = parseJson(payload.toString());
  return isObject(record) && record.snapshot === true;
}

/** Undefined if the records are too large to read them all. */
async function readChanges(backlogs: readonly Backlog[]): Promise<Lag | undefined> {
  const stamps: number[] = [];
  for (const { log, oldest, records } of backlogs) {
    const end = oldest.offset + records;
    let offset = oldest.offset;
    for (let polls = 0; offset < end; polls++) {
      const page = polls < READ_POLLS ? await log.poll({ offset }, end - offset) : [];
      const last = page.at(-1);
      if (!last) return undefined;
      for (const message of page) if (!isSnapshot(message)) stamps.push(message.stamp);
      offset = last.offset + 1;
    }
  }
  return { records: stamps.length, seconds: secondsSinceFirst(stamps) };
}

async function estimateChanges(store: Store, backlogs: readonly Backlog[], passes: LoadPass[]): Promise<number> {
  // Counted anew, since a running load's count may include records that came after the first look.
  const counts = (await store.records.info())?.partitions ?? [];
  const spans = counts.map((info, partition) => {
    const oldest = backlogs.find((backlog) => backlog.partition === partition)?.oldest;
    const until = info.currentOffset + 1;
    return { from: oldest ? until - countFrom(oldest, info) : until, until };
  });
  const messages = sum(spans.map(({ from, until }) => until - from));
  const snapshots = sum(passes.map((pass) => snapshotsWithin(pass, spans)));
  return Math.max(1, messages - snapshots);
}

/** At least so many. All that the group has passed since the pass began is taken to have been of the pass. */
function snapshotsWithin(pass: LoadPass, spans: readonly { from: number; until: number }[]): number {
  let passed = 0;
  let room = 0;
  for (const [partition, span] of spans.entries()) {
    const from = pass.from[partition] ?? 0;
    const until = Math.min(pass.until?.[partition] ?? Infinity, span.until);
    passed += Math.max(0, Math.min(span.from, until) - from);
    room += Math.max(0, until - Math.max(span.from, from));
  }
  return Math.max(0, Math.min(pass.count - passed, room));
}
