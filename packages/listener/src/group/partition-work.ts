import type { Log, Topic } from "@kova-feed/iggy";
import type { Lease } from "@kova-feed/lease";
import { isRecord } from "@kova-feed/protocol";
import {
  type GroupCheckpoint,
  messageOf,
  parseJson,
  type StoredDeadLetter,
  type Trouble,
} from "@kova-feed/protocol/internal";
import { Delivery, type Failure, type Offer } from "../delivery/delivery.ts";
import type { Policy } from "../delivery/options.ts";
import { Progress } from "../delivery/progress.ts";
import type { Crew } from "../delivery/running.ts";
import { type Cursor, liveCursor, type PartitionLogs, storedCursor } from "../reading/cursor.ts";
import { isForSnapshots, wipeNotice } from "../reading/items.ts";
import { type FeedItem, PartitionReader } from "../reading/reader.ts";
import { locateInLog, readCheckpoint } from "./checkpoint.ts";
import { readDeadLetters, storeDeadLetter } from "./dead-letters.ts";

export interface RecordText {
  /** The record's JSON text, exactly as published. */
  json: string;
}

export interface Group {
  policy: Policy<RecordText>;
  crew: Crew;
  trouble: Trouble;
  snapshots: boolean;
  deadLetters: Topic;
  logsOf(partition: number): PartitionLogs;
}

/** One partition of a group, for as long as this member holds its lease. */
export async function workOnPartition(group: Group, lease: Lease, partition: number): Promise<void> {
  const { policy, crew, trouble, deadLetters } = group;
  const saved = readCheckpoint(lease.checkpoint);
  const redrive = lease.restored ? { from: 0, until: 0 } : { ...saved.redrive };
  const progress = new Progress<Cursor>(liveCursor(saved.cursor), saved, locateInLog);
  const bury = (offer: Offer<RecordText>, failure: Failure, signal: AbortSignal) =>
    trouble.retry(() => storeDeadLetter(deadLetters, partition, letterOf(offer, failure), signal), signal);
  const around = { policy, lease, bury, limit: crew.limit, counts: crew.counts };
  const live = new Delivery({ ...around, progress });
  let current: Pick<typeof live, "problem"> = live;
  // With a message to compare, the reader finds a wipe by itself.
  let owesGap = saved.owesGap || lease.begunAnew || (lease.restored && saved.cursor.records.stamp === 0) || undefined;
  lease.track(() => {
    const { place, ...beyond } = progress.saved();
    const checkpoint: GroupCheckpoint = {
      v: 1,
      cursor: storedCursor(place),
      ...beyond,
      owesGap,
      redrive: { ...redrive },
    };
    return { checkpoint, report: { problem: current.problem } };
  });

  if (redrive.from < redrive.until) {
    // Its own progress: letters are not in the log's order, and only `redrive.from` says how far they have got.
    const letters = new Progress(redrive.from, { finished: [], failures: [] }, locateInLog);
    const again = new Delivery({ ...around, progress: letters });
    const log = deadLetters.log(partition);
    const poll: Log["poll"] = (from, count) => trouble.retry(() => log.poll(from, count), again.stopping);
    current = again;
    const redriving = crew.run(again, async () => {
      for await (const { letter, next } of readDeadLetters({ poll }, redrive.from, redrive.until)) {
        again.offer(offerOf(letter), next);
        if (!(await again.drain())) return;
        redrive.from = next;
      }
      letters.pass(redrive.until);
    });
    await redriving.finally(() => {
      redrive.from = letters.saved().place;
      lease.touch();
    });
    current = live;
  }

  await crew.run(live, async () => {
    if (owesGap && !(await live.notify(wipeNotice("Iggy", partition), liveCursor(saved.cursor)))) return;
    owesGap = undefined;
    const reader = new PartitionReader(group.logsOf(partition), partition, saved.cursor);
    let passed = "";
    for await (const items of reader.follow(trouble, live.stopping, live.appetite)) {
      for (const item of items) {
        if (!group.snapshots && isForSnapshots(item)) progress.pass(item.after);
        else if (item.kind === "record" || item.kind === "stray") live.offer(offerOfItem(item), item.after);
        else if (!(await (item.kind === "notice" ? live.notify(item.notice, item.after) : live.drain()))) return;
      }
      const { cursor } = reader;
      const place = `${cursor.records.next} ${cursor.notices.next}`;
      progress.pass(cursor);
      if (place !== passed) lease.touch();
      passed = place;
      if (reader.atEnd) progress.caughtUp();
      await live.deliver();
    }
  });
}

function offerOfItem(item: Extract<FeedItem, { kind: "record" | "stray" }>): Offer<RecordText> {
  const { id } = item;
  if (item.kind === "record")
    return { id, record: item.record, timeMs: item.timeMs, sizeBytes: item.json.length, extra: { json: item.json } };
  return {
    id,
    record: undefined,
    timeMs: id[1],
    sizeBytes: item.payload.length,
    extra: { json: item.payload.toString("base64") },
  };
}

function offerOf({ message, payload, encoding, committedAtMs }: StoredDeadLetter): Offer<RecordText> {
  const parsed = encoding === "json" ? parseJson(payload) : undefined;
  const record = isRecord(parsed) ? parsed : undefined;
  return { id: message, record, timeMs: committedAtMs, sizeBytes: payload.length, extra: { json: payload } };
}

function letterOf(
  { id, record, timeMs, extra }: Offer<RecordText>,
  { reason, error, attempts }: Failure,
): StoredDeadLetter {
  return {
    v: 1,
    message: id,
    reason,
    error: messageOf(error).slice(0, 4_096),
    attempts,
    failedAtMs: Date.now(),
    committedAtMs: timeMs,
    payload: extra.json,
    encoding: record ? "json" : "base64",
  };
}
