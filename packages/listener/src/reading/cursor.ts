import type { Log, Store } from "@kova-feed/iggy";
import { FeedError, parseHeader } from "@kova-feed/protocol";
import type { LogPlace, MessageId, PartitionCursor } from "@kova-feed/protocol/internal";
import { type Spot, spotAfter } from "./log-walker.ts";
import { Marks } from "./marks.ts";

export interface Place extends Spot {
  marks: Marks;
  headerlessAt?: number | undefined;
}

/** A `PartitionCursor` in a form that costs little to make for every message. */
export interface Cursor {
  records: Place;
  notices: Place;
  passed: MessageId | undefined;
}

export function storedCursor({ records, notices, passed }: Cursor): PartitionCursor {
  const stored = ({ next, stamp, marks }: Place): LogPlace => ({ next, stamp, marks: marks.stored() });
  return { records: stored(records), notices: stored(notices), passed, headerlessAt: records.headerlessAt };
}

export function liveCursor({ records, notices, passed, headerlessAt }: PartitionCursor): Cursor {
  const live = ({ next, stamp, marks }: LogPlace): Place => ({ next, stamp, marks: Marks.from(marks) });
  return { records: { ...live(records), headerlessAt }, notices: live(notices), passed };
}

export type From = "now" | "start" | Date;

export interface PartitionLogs {
  records: Log;
  notices: Log;
}

export function logsOf(store: Store, partition: number): PartitionLogs {
  return { records: store.records.log(partition), notices: store.notices.log(0) };
}

/** From text that a person typed. A time without a zone is refused, since a guess would skip or repeat hours. */
export function parseFrom(text: string): From {
  if (text === "now" || text === "start") return text;
  const iso = /^(\d{4}-\d\d-\d\d)([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d))?$/.exec(text);
  const date = new Date(text);
  if (iso?.[1] && !Number.isNaN(date.getTime()) && new Date(iso[1]).toISOString().startsWith(iso[1])) return date;
  const fix = "Give start, now, or a time with its zone such as 2026-01-31T09:00:00Z.";
  throw new FeedError("BAD_OPTION", `${JSON.stringify(text.slice(0, 60))} is no place to start from.`, fix);
}

export async function cursorAt(logs: PartitionLogs, from: From): Promise<PartitionCursor> {
  // Notices first: one that arrives in between is then delivered early, not missed.
  const notices = await placeAt(logs.notices, from);
  return { records: await placeAt(logs.records, from), notices };
}

async function placeAt(log: Log, from: From): Promise<LogPlace> {
  const last = await log.last();
  const since = from === "start" ? { offset: 0 } : from === "now" ? undefined : { stamp: Math.max(0, from.getTime()) };
  const [first] = since && last ? await log.poll(since, 1) : [];
  const [previous] = !first ? [last] : first.offset > 0 ? await log.poll({ offset: first.offset - 1 }, 1) : [];
  if (first && previous?.offset !== first.offset - 1) {
    // What was trimmed may be newer than the time asked for. A place just inside it makes the reader report a gap.
    const missed =
      from !== "start" && first.offset > 0 && (await log.poll({ offset: 0 }, 1))[0]?.offset === first.offset;
    return { next: first.offset - Number(missed), stamp: 0, marks: [] };
  }
  if (!previous) {
    const { currentOffset } = await log.describe();
    const trimmedBare = currentOffset > 0 && !(await log.last());
    return { next: trimmedBare ? currentOffset + 1 : 0, stamp: 0, marks: [] };
  }
  // Its mark keeps a late repeat of an earlier write from arriving as if it were new.
  const header = parseHeader(previous.header);
  return { ...spotAfter(previous), marks: header ? Marks.from([]).with(header).stored() : [] };
}
