import { ABSENCE_CONFIRMED_AFTER_MS, type Log, type Topic } from "@kova-feed/iggy";
import type { Lease } from "@kova-feed/lease";
import { FeedError, isRecord } from "@kova-feed/protocol";
import {
  type GroupCheckpoint,
  messageOf,
  parseJson,
  type StoredDeadLetter,
  sleep,
  type Trouble,
} from "@kova-feed/protocol/internal";
import { CrashWatch } from "../delivery/crash-watch.ts";
import { Delivery } from "../delivery/delivery.ts";
import type { Failure, Offer } from "../delivery/judge.ts";
import type { Policy } from "../delivery/options.ts";
import { Progress } from "../delivery/progress.ts";
import type { Crew } from "../delivery/running.ts";
import { type Cursor, liveCursor, type PartitionLogs, storedCursor } from "../reading/cursor.ts";
import { isForSnapshots, wipeNotice } from "../reading/items.ts";
import { type FeedItem, PartitionReader } from "../reading/reader.ts";
import { locateInLog, readCheckpoint } from "./checkpoint.ts";
import { fitRedrive, readDeadLetters, storeDeadLetter } from "./dead-letters.ts";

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

/**
 * A restore of Iggy takes back the letters stored since the backup. Their changes must then be handled again, so the
 * restored checkpoint counts. Otherwise the member's own is further on, and repeats nothing.
 */
function checkpointOf({ checkpoint, succession: { rewoundFrom } }: Lease): GroupCheckpoint {
  const [restored, own] = [readCheckpoint(checkpoint), readCheckpoint(rewoundFrom ?? checkpoint)];
  return restored.lastLetterAtMs === own.lastLetterAtMs ? own : restored;
}

/** One partition of a group, for as long as this member holds its lease. */
export async function workOnPartition(group: Group, lease: Lease, partition: number): Promise<void> {
  const { policy, crew, deadLetters } = group;
  const { restored, begunAnew, afterCrash } = lease.succession;
  const trouble = group.trouble.sibling();
  const saved = checkpointOf(lease);
  let { lastLetterAtMs } = saved;
  let redrive = restored ? { from: 0, until: 0 } : saved.redrive;
  const progress = new Progress<Cursor>(liveCursor(saved.cursor), saved, locateInLog);
  const crashes = new CrashWatch(policy, saved.crashes, afterCrash);
  const bury = async (offer: Offer<RecordText>, failure: Failure, signal: AbortSignal) => {
    await trouble.retry(() => storeDeadLetter(deadLetters, partition, letterOf(offer, failure), signal), signal);
    lastLetterAtMs = Date.now();
  };
  const around = { policy, lease, bury, crashes, trouble, slots: crew.slots, outcomes: crew.outcomes };
  const live = new Delivery({ ...around, progress });
  let current: Pick<typeof live, "report"> = live;
  // With a message to compare, the reader finds a wipe by itself.
  let owesGap = saved.owesGap || begunAnew || (restored && saved.cursor.records.stamp === 0) || undefined;
  lease.track(() => {
    const { place, ...beyond } = progress.saved();
    const checkpoint: GroupCheckpoint = {
      v: 1,
      cursor: storedCursor(place),
      ...beyond,
      owesGap,
      crashes: crashes.saved,
      redrive,
      lastLetterAtMs,
    };
    return { checkpoint, report: current.report };
  });

  if (redrive.from < redrive.until) {
    // Its own progress: letters are not in the log's order, and only `redrive.from` says how far they have got.
    const letters = new Progress(redrive.from, { finished: [], failures: [] }, locateInLog);
    const again = new Delivery({ ...around, progress: letters });
    const log = deadLetters.log(partition);
    const ask = <T>(call: () => Promise<T>) => trouble.retry(call, again.stopping);
    const poll: Log["poll"] = (from, count) =>
      ask(async () => {
        const messages = await log.poll(from, count);
        if (messages.length > 0 || (await fitRedrive(log, redrive)).until < redrive.until) return messages;
        throw new FeedError("BUSY", "Iggy does not show dead letters that it has.", "If that lasts, see Iggy's log.");
      });
    current = again;
    const redriving = crew.run(again, async () => {
      const fit = () => ask(() => fitRedrive(log, redrive));
      // Letters are given up for gone only at the second asking.
      if ((await fit()).until < redrive.until) await sleep(ABSENCE_CONFIRMED_AFTER_MS, again.stopping);
      redrive = await fit();
      letters.pass(redrive.from);
      for await (const { letter, next } of readDeadLetters({ poll }, redrive.from, redrive.until)) {
        again.offer(offerOf(letter), next);
        if (!(await again.drain())) return;
        redrive = { ...redrive, from: next };
      }
      letters.pass(redrive.until);
    });
    await redriving.finally(() => {
      redrive = { ...redrive, from: letters.saved().place };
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
      if (reader.atEnd) live.caughtUp();
      await live.deliver();
    }
  });
}

function offerOfItem(item: Extract<FeedItem, { kind: "record" | "stray" }>): Offer<RecordText> {
  const { id } = item;
  if (item.kind === "record") {
    const { record, timeMs, shardKey, json } = item;
    return { id, record, timeMs, shardKey, sizeBytes: json.length, extra: { json } };
  }
  return {
    id,
    record: undefined,
    timeMs: id[1],
    sizeBytes: item.payload.length,
    extra: { json: item.payload.toString("base64") },
  };
}

function offerOf({ message, payload, encoding, committedAtMs, shardKey }: StoredDeadLetter): Offer<RecordText> {
  const parsed = encoding === "json" ? parseJson(payload) : undefined;
  const record = isRecord(parsed) ? parsed : undefined;
  return { id: message, record, timeMs: committedAtMs, shardKey, sizeBytes: payload.length, extra: { json: payload } };
}

function letterOf(
  { id, record, timeMs, shardKey, extra }: Offer<RecordText>,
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
    shardKey,
    payload: extra.json,
    encoding: record ? "json" : "base64",
  };
}
