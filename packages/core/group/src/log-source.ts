// One partition of the log as a source for the delivery loop, with its dead letters and their redrive.
import type { Failure, ReadContext, Reader, SavedState, Source, SourceChange, SourceItem } from "@kova-feed/delivery";
import type { Lease } from "@kova-feed/lease";
import {
  ABSENCE_CONFIRMED_AFTER_MS,
  type FeedItem,
  isForSnapshots,
  type Log,
  liveCursor,
  type PartitionCursor,
  type PartitionLogs,
  PartitionReader,
  storedCursor,
  type Topic,
} from "@kova-feed/log";
import { FeedError, isRecord } from "@kova-feed/protocol";
import { clock, messageOf, parseJson, sleep } from "@kova-feed/runtime";
import type { GroupCheckpoint } from "./checkpoint.ts";
import { locateInLog, readCheckpoint } from "./checkpoint.ts";
import type { StoredDeadLetter } from "./dead-letters.ts";
import { fitRedrive, readDeadLetters, storeDeadLetter } from "./dead-letters.ts";

export interface RecordText {
  /** The record's JSON text, exactly as published. */
  json: string;
}

interface LogSourceOptions {
  logs: PartitionLogs;
  partition: number;
  deadLetters: Topic;
  /** Whether backfilled documents are wanted. */
  snapshots: boolean;
}

type Item<Cursor> = SourceItem<Cursor, RecordText>;

/**
 * A restore of Iggy takes back the letters stored since the backup. Their changes must then be handled again, so the
 * restored checkpoint counts. Otherwise the member's own is further on, and repeats nothing.
 */
function checkpointOf({ checkpoint, takeover: { rewoundFrom } }: Lease): GroupCheckpoint {
  const [restored, own] = [readCheckpoint(checkpoint), readCheckpoint(rewoundFrom ?? checkpoint)];
  return restored.lastLetterAtMs === own.lastLetterAtMs ? own : restored;
}

export class LogSource implements Source<PartitionCursor, RecordText> {
  readonly storeName = "Iggy";
  readonly locate = locateInLog;
  readonly saved: GroupCheckpoint;
  readonly start: PartitionCursor;
  readonly missedWipe: boolean;
  readonly redrive: Reader<number, RecordText> | undefined;
  readonly #options: LogSourceOptions;
  #range: GroupCheckpoint["redrive"];
  #lastLetterAtMs: number | undefined;

  constructor(lease: Lease, options: LogSourceOptions) {
    const { restored, begunAnew } = lease.takeover;
    this.#options = options;
    this.saved = checkpointOf(lease);
    this.start = liveCursor(this.saved.cursor);
    // With a message to compare, the reader finds a wipe by itself.
    this.missedWipe = begunAnew || (restored && this.saved.cursor.records.stamp === 0);
    this.#lastLetterAtMs = this.saved.lastLetterAtMs;
    this.#range = restored ? { from: 0, until: 0 } : this.saved.redrive;
    const { from, until } = this.#range;
    if (from < until)
      this.redrive = { start: from, locate: locateInLog, read: (context) => this.#readLetters(context) };
  }

  checkpoint(cursor: PartitionCursor, state: SavedState, redriven = this.#range.from): GroupCheckpoint {
    const redrive = { ...this.#range, from: Math.min(redriven, this.#range.until) };
    return { v: 1, cursor: storedCursor(cursor), ...state, redrive, lastLetterAtMs: this.#lastLetterAtMs };
  }

  async deadLetter(
    change: SourceChange<RecordText>,
    failure: Failure,
    { signal, outages }: Omit<ReadContext, "readSize">,
  ): Promise<void> {
    const { deadLetters, partition } = this.#options;
    await outages.retry(() => storeDeadLetter(deadLetters, partition, letterOf(change, failure), signal), signal);
    this.#lastLetterAtMs = clock.wallTime();
  }

  async *read({ signal, outages, readSize }: ReadContext): AsyncGenerator<Item<PartitionCursor>[]> {
    const reader = new PartitionReader(this.#options.logs, this.#options.partition, this.saved.cursor);
    let last: PartitionCursor | undefined;
    for await (const read of reader.follow(outages, signal, readSize)) {
      const [items, after] = [read.map((item) => this.#itemOf(item)), reader.cursor];
      const hasMoved = !reader.atEnd || after.records !== last?.records || after.notices !== last.notices;
      if (hasMoved) items.push({ kind: "checkpoint", after });
      if (reader.atEnd) items.push({ kind: "caught up" });
      last = after;
      yield items;
    }
  }

  #itemOf(item: FeedItem): Item<PartitionCursor> {
    const { after } = item;
    if (!this.#options.snapshots && isForSnapshots(item)) return { kind: "checkpoint", after };
    if (item.kind === "rewind") return { kind: "barrier" };
    return item.kind === "notice" ? item : { kind: "change", change: changeInLog(item), after };
  }

  async *#readLetters({ signal, outages }: ReadContext): AsyncGenerator<Item<number>[]> {
    const log = this.#options.deadLetters.log(this.#options.partition);
    const fit = () => outages.retry(() => fitRedrive(log, this.#range), signal);
    const poll: Log["poll"] = (from, count) =>
      outages.retry(async () => {
        const messages = await log.poll(from, count);
        if (messages.length > 0 || (await fitRedrive(log, this.#range)).until < this.#range.until) return messages;
        throw new FeedError("BUSY", "Iggy does not show dead letters that it has.", "If that lasts, see Iggy's log.");
      }, signal);
    // Letters are given up for gone only at the second asking.
    if ((await fit()).until < this.#range.until) await sleep(ABSENCE_CONFIRMED_AFTER_MS, signal);
    this.#range = await fit();
    const { from, until } = this.#range;
    yield [{ kind: "checkpoint", after: from }];
    for await (const { letter, next } of readDeadLetters({ poll }, from, until)) {
      yield [{ kind: "change", change: changeInLetter(letter), after: next }, { kind: "barrier" }];
    }
    yield [{ kind: "checkpoint", after: until }];
  }
}

function changeInLog(item: Extract<FeedItem, { kind: "record" | "stray" }>): SourceChange<RecordText> {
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

function changeInLetter({
  message,
  payload,
  encoding,
  committedAtMs,
  shardKey,
}: StoredDeadLetter): SourceChange<RecordText> {
  const parsed = encoding === "json" ? parseJson(payload) : undefined;
  const record = isRecord(parsed) ? parsed : undefined;
  return { id: message, record, timeMs: committedAtMs, shardKey, sizeBytes: payload.length, extra: { json: payload } };
}

function letterOf(
  { id, record, timeMs, shardKey, extra }: SourceChange<RecordText>,
  { reason, error, attempts }: Failure,
): StoredDeadLetter {
  return {
    v: 1,
    message: id,
    reason,
    error: messageOf(error).slice(0, 4_096),
    attempts,
    failedAtMs: clock.wallTime(),
    committedAtMs: timeMs,
    shardKey,
    payload: extra.json,
    encoding: record ? "json" : "base64",
  };
}
