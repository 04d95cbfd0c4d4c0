// The cursor of a reader of whole transactions, and where a new one starts.

import { type Position, parseHeader, type TransactionInfo } from "@kova-feed/protocol";
import { Count } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";
import { parseMeta } from "../meta.ts";
import { cursorAt, type From, type PartitionLogs } from "../read/cursor.ts";
import { isRelay } from "../read/high-water-marks.ts";
import { messagesBefore } from "../read/look-back.ts";
import type { StoredPartitionCursor } from "../read/stored-cursor.ts";

/** Which transactions the reader cannot have whole, and need not report. */
export const CutsSchema = Type.Object({
  /** For each origin: transactions that begin at or before this generation and major are passed over. */
  skipThrough: Type.Array(Type.Tuple([Type.String(), Count, Count])),
  /** A transaction with a record stamped at or before this may be cut by a gap that has been delivered, or by the start. */
  coveredUntil: Count,
  /** The stamp of the last gap that a publisher reported of its own writes. */
  publisherGapAt: Type.Optional(Count),
});
export type Cuts = Static<typeof CutsSchema>;

export interface StoredTopicCursor {
  /** All have the same cursor in the notices. */
  partitions: StoredPartitionCursor[];
  cuts: Cuts;
}

const MAX_SKIPPED_ORIGINS = 64;
const LOOK_BACK_OFFSETS = 1_000;

/** Where a record's transaction begins. A relay gives all of its records one major, and a hook each its own. */
export function beginningOf(position: Position, { index }: TransactionInfo): Position {
  return { ...position, major: isRelay(position) ? position.major : Math.max(0, position.major - index) };
}

export function isSkipped({ skipThrough }: Cuts, { origin, generation, major }: Position): boolean {
  return skipThrough.some((each) => each[0] === origin && (generation - each[1] || major - each[2]) <= 0);
}

export function skipping(cuts: Cuts, beginning: Position): Cuts {
  if (isSkipped(cuts, beginning)) return cuts;
  const { origin, generation, major } = beginning;
  const others = cuts.skipThrough.filter(([each]) => each !== origin).slice(1 - MAX_SKIPPED_ORIGINS);
  return { ...cuts, skipThrough: [...others, [origin, generation, major]] };
}

export async function latestStampIn(logs: readonly PartitionLogs[], signal?: AbortSignal): Promise<number> {
  const lasts = await Promise.all(logs.map(({ records }) => records.last({ signal })));
  return Math.max(...lasts.map((last) => last?.stamp ?? 0));
}

/** It begins at the next whole transaction. */
export async function topicCursorAt(
  logs: readonly PartitionLogs[],
  from: From,
  stopsAtGaps: boolean,
): Promise<StoredTopicCursor> {
  const partitions: StoredPartitionCursor[] = [];
  for (const [partition, each] of logs.entries())
    partitions.push(await cursorAt(each, from, { partition, stopsAtGaps }));
  const notices = partitions.map((each) => each.notices).reduce((a, b) => (b.next < a.next ? b : a));
  let cuts: Cuts = { skipThrough: [], coveredUntil: from === "start" ? notices.stamp : 0 };
  for (const [partition, { records }] of partitions.entries()) {
    const isTrimmedToHere = records.next > 0 && records.stamp === 0;
    if (isTrimmedToHere) {
      cuts.coveredUntil = Math.max(cuts.coveredUntil, records.nextStamp ?? (await latestStampIn(logs)));
      continue;
    }
    const log = (logs[partition] as PartitionLogs).records;
    for await (const { header, meta } of messagesBefore(log, records.next, LOOK_BACK_OFFSETS)) {
      const [position, { transaction }] = [parseHeader(header), parseMeta(meta)];
      if (position && transaction) cuts = skipping(cuts, beginningOf(position, transaction));
    }
  }
  return { partitions: partitions.map((each) => ({ ...each, notices })), cuts };
}
