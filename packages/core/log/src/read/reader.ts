/**
 * Turns one partition's messages into records and notices, each once and in order. It drops a repeat (`#accept`), joins
 * parts, puts each notice before the record that follows it, and reports a gap where the log has lost something
 * (`#goOnAfter`). The table in docs/architecture.md says when that is. After a failed read it can be read again.
 */

import { type FeedRecord, type Header, isRecord, type Notice, parseHeader } from "@kova-feed/protocol";
import { clock, type MessageId, type OutageTracker, parseJson, sleep } from "@kova-feed/runtime";
import type { Message } from "../broker.ts";
import { isCopyNotice } from "../load/forms.ts";
import { parseMeta } from "../meta.ts";
import { type LogCursor, liveCursor, type PartitionCursor, type PartitionLogs } from "./cursor.ts";
import type { FeedItem } from "./feed-item.ts";
import { type Break, LogWalker, type Page, type WalkOptions } from "./log-walker.ts";
import { NoticeQueue, nextIdleLookAfter, type WaitingNotice, WHEN_IDLE_EVERY_MS } from "./notice-queue.ts";
import { PartJoiner } from "./part-joiner.ts";
import { RecentIdentities, WINDOW_OFFSETS } from "./recent-identities.ts";
import type { StoredPartitionCursor } from "./stored-cursor.ts";

interface Decoded {
  json: string;
  record: FeedRecord | undefined;
}

function decode(payload: Buffer): Decoded {
  const json = payload.toString();
  const parsed = parseJson(json);
  return { json, record: isRecord(parsed) ? parsed : undefined };
}

interface ReadOptions extends WalkOptions {
  /** Has an idle read look for notices however lately it did. */
  checkNotices?: boolean;
  /** How many messages to parse at once. Records that are parsed long before their use cost the garbage collector dearly. */
  most?: number;
  /** Default true: the next page is asked for while this one is handled. */
  readAhead?: boolean;
}

/** Without `notices`, someone else reads them. */
type Logs = Pick<PartitionLogs, "records"> & Partial<PartitionLogs>;
type SplitRecord = Pick<FeedRecord, "ns" | "lsn" | "snapshot"> & { before: LogCursor };
type OpenPage = Page & { noticesBefore: number; hasNotices?: boolean };

/** After a quiet second, the readers of one topic share their requests. */
const AT_REST_FROM_PAUSE_MS = 50;
const READ_AHEAD_FROM = 16;

export class PartitionReader {
  readonly #logs: Logs;
  readonly #partition: number;
  readonly #walker: LogWalker;
  readonly #notices: NoticeQueue | undefined;
  readonly #waiting: WaitingNotice[];
  readonly #joiner = new PartJoiner<SplitRecord>();
  #recent: RecentIdentities | undefined;
  #recordCursor: LogCursor;
  #noticeCursor: LogCursor;
  /** What was dealt with before this reader began, and is read again only for its parts and marks. */
  #replayThrough: MessageId | undefined;
  #page: OpenPage | undefined;
  #lastLsn = 0;
  /** Whether the last read found nothing more to read. */
  atEnd = false;

  constructor(logs: Logs, partition: number, from: StoredPartitionCursor) {
    const { records, notices, passed } = liveCursor(from);
    this.#logs = logs;
    this.#partition = partition;
    this.#walker = new LogWalker(logs.records, records);
    this.#notices = logs.notices && new NoticeQueue(logs.notices, partition, notices);
    this.#waiting = this.#notices?.waiting ?? [];
    this.#recordCursor = records;
    this.#noticeCursor = notices;
    this.#replayThrough = passed;
  }

  /** The cursor after everything that has been read. */
  get cursor(): PartitionCursor {
    // Reading must resume before an unfinished set of parts, to see all of it again.
    const heldAt = this.#joiner.oldest?.before;
    const passed = this.#replayThrough ?? (heldAt && [this.#recordCursor.next - 1, this.#recordCursor.stamp]);
    return { records: heldAt ?? this.#recordCursor, notices: this.#noticeCursor, passed };
  }

  /** Whether the next read goes on in a page that has been fetched already. */
  get isInPage(): boolean {
    return this.#page?.hasNotices === true;
  }

  get #mayBeBehind(): boolean {
    return this.#logs.records.behind === true || this.#logs.records.mayLag === true;
  }

  async read(options: ReadOptions = {}): Promise<FeedItem[]> {
    const page = this.#page?.hasNotices ? this.#page : await this.#fetch(options);
    const { broke, atEnd, noticesBefore } = page;
    const messages = page.messages.splice(0, options.most ?? Infinity);
    const items: FeedItem[] = [];
    if (page.messages.length === 0) this.#page = undefined;
    if (broke) this.#goOnAfter(broke, items);
    for (const message of messages) {
      this.#releaseNotices(message.offset, 0, items);
      this.#accept(message, items);
    }
    // A notice that was known before the end was found names an offset that this log will not reach.
    this.#releaseNotices(this.#recordCursor.next, atEnd ? noticesBefore : 0, items);
    if (atEnd) this.#reportBroken(this.#joiner.timedOut(), items);
    this.atEnd = atEnd && (this.#waiting.length === 0 || this.#mayBeBehind);
    return items;
  }

  /** Reads until the signal aborts, retrying while Iggy is away. Polls fast while busy and slowly when idle. */
  async *follow(outages: OutageTracker, signal: AbortSignal, most?: number): AsyncGenerator<FeedItem[]> {
    const { records } = this.#logs;
    for (let busyAtMs = clock.now(); !signal.aborted; ) {
      const pauseMs = this.atEnd && !records.longPolls ? idlePauseMs(clock.now() - busyAtMs) : 0;
      const restMs = pauseMs >= AT_REST_FROM_PAUSE_MS && records.endsAt ? pauseMs : undefined;
      if (pauseMs > 0 && restMs === undefined) await sleep(pauseMs, signal);
      const read = async () => {
        if (this.atEnd) await this.#walker.requireSound(signal);
        return this.read({
          signal,
          most,
          lazy: true,
          restMs,
          restUntilMs: nextIdleLookAfter(clock.now()),
          waitMs: WHEN_IDLE_EVERY_MS,
        });
      };
      const items = await outages.retry(read, signal).catch((error) => {
        if (!signal.aborted) throw error;
      });
      if (!items) return;
      yield items;
      if (!this.atEnd) busyAtMs = clock.now();
    }
  }

  /** A page whose notices could not be read is kept for the next try. */
  async #fetch(options: ReadOptions): Promise<OpenPage> {
    const { signal, lazy, waitMs, restMs, restUntilMs, checkNotices, readAhead = true } = options;
    try {
      this.#recent ??= await this.#recallIdentities(signal);
      const noticesBefore = this.#mayBeBehind ? 0 : this.#waiting.length;
      this.#page ??= {
        ...(await this.#walker.read({ signal, lazy, restMs, restUntilMs, waitMs: noticesBefore > 0 ? 0 : waitMs })),
        noticesBefore: this.#logs.records.mayLag ? 0 : noticesBefore,
      };
      const { messages, atEnd } = this.#page;
      if (checkNotices || !atEnd || this.#notices?.isDue) {
        const upTo = (messages.at(-1)?.offset ?? this.#recordCursor.next) + 1;
        await this.#notices?.readUpTo(upTo, signal, atEnd && restMs !== undefined);
      }
      // Not sooner: the notices would queue behind it in Iggy.
      if (readAhead && messages.length >= READ_AHEAD_FROM) this.#walker.readAhead({ signal, lazy });
      this.#page.hasNotices = true;
      return this.#page;
    } catch (error) {
      this.#joiner.restartClocks();
      throw error;
    }
  }

  #accept(message: Message & { decoded?: Decoded }, items: FeedItem[]): void {
    const { offset, stamp } = message;
    const before = this.#recordCursor;
    const header = parseHeader(message.header);
    const replayed = this.#isReplayed(message);
    const moved: LogCursor = { next: offset + 1, stamp, marks: before.marks, headerlessAt: before.headerlessAt };
    let whole: Decoded | undefined;
    if (!header || !before.marks.covers(header)) {
      const decoded = message.decoded ?? decode(message.payload);
      // Otherwise not: a message that has grown old would keep its record from being collected young.
      if (this.#logs.records.isShared) message.decoded = decoded;
      whole = this.#join(decoded, header, { before, stamp }, items);
    }
    this.#reportBroken(this.#joiner.abandonedBy(stamp), replayed ? [] : items);
    if (whole?.record && header) {
      this.#reportBroken(this.#joiner.passedBy(header), replayed ? [] : items);
      moved.marks = before.marks.with(header);
    } else if (whole?.record) {
      moved.headerlessAt = offset;
      if (this.#recent?.repeats(whole.record, offset)) whole = undefined;
    }
    this.#recordCursor = moved;
    if (!whole || replayed) return;
    const { record, json } = whole;
    const id: MessageId = [offset, stamp];
    if (record) {
      this.#lastLsn = record.lsn;
      const timeMs = header?.timeMs ?? stamp;
      const meta = parseMeta(message.meta);
      items.push({ kind: "record", id, record, json, timeMs, position: header, meta, after: this.cursor });
    } else items.push({ kind: "stray", id, payload: message.payload, after: this.cursor });
  }

  #join(
    decoded: Decoded,
    header: Header | undefined,
    { before, stamp }: { before: LogCursor; stamp: number },
    items: FeedItem[],
  ): Decoded | undefined {
    const { record } = decoded;
    if (!record?.part) return decoded;
    const { ns, lsn, snapshot } = record;
    const whole = this.#joiner.add(record.part, header, { subject: { ns, lsn, snapshot, before }, stamp });
    if (whole) return decode(whole);
    this.#reportBroken(this.#joiner.overflowing(), items);
    return undefined;
  }

  #isReplayed({ offset, stamp }: Message): boolean {
    if (this.#replayThrough && (offset > this.#replayThrough[0] || stamp > this.#replayThrough[1]))
      this.#replayThrough = undefined;
    return this.#replayThrough !== undefined;
  }

  #releaseNotices(offset: number, regardless: number, items: FeedItem[]): void {
    const waiting = this.#waiting;
    for (let released = 0; waiting[0] && (released < regardless || waiting[0].offset <= offset); released++) {
      const { notice, after } = waiting[0];
      waiting.shift();
      this.#noticeCursor = after;
      if (notice && !isCopyNotice(notice)) this.#report(notice, items);
    }
  }

  #goOnAfter({ readOffset, lost, afterLostTail }: Break, items: FeedItem[]): void {
    const { next, stamp } = this.#recordCursor;
    items.push({ kind: "rewind", after: this.cursor });
    this.#recordCursor = { ...this.#recordCursor, ...readOffset };
    if (!lost || (afterLostTail && this.#isSentAgain(afterLostTail))) return;
    this.#joiner.clear();
    // What retention leaves is still the log that was dealt with.
    if (lost !== "trimmed") this.#replayThrough = undefined;
    const message = `The topic was ${lost} past this reader's place (offset ${next}, stamp ${stamp}), so records may be missing.`;
    this.#report({ kind: "gap", lsn: this.#lastLsn, reason: lost, message }, items);
  }

  /** A publisher sends a tail again that Iggy lost before confirming it. One that was confirmed is a gap. */
  #isSentAgain({ header, payload }: Message): boolean {
    // Parts leave no mark, and a set that stays unfinished is a gap of its own.
    if (this.#joiner.oldest) return true;
    const position = parseHeader(header);
    if (position) return this.#recordCursor.marks.explainLostTail(position, this.#logs.records.servesUnflushed);
    const { record } = decode(payload);
    return record !== undefined && this.#recent?.has(record) === true;
  }

  #reportBroken(sets: readonly SplitRecord[], items: FeedItem[]): void {
    const message = "A large record was sent in parts, and not all of them arrived.";
    for (const { ns, lsn, snapshot } of sets) {
      // A relay that is cut off in a snapshot record reads that document again, at another position.
      if (!snapshot) this.#report({ kind: "gap", ns, lsn, reason: "broken_parts", message }, items);
    }
  }

  #report(notice: Notice, items: FeedItem[]): void {
    items.push({ kind: "notice", notice: { ...notice, partition: this.#partition }, after: this.cursor });
  }

  /** The window is not stored: it is read again from the messages before the cursor, if any there needed it. */
  async #recallIdentities(signal: AbortSignal | undefined): Promise<RecentIdentities> {
    const recent = new RecentIdentities();
    const { next, stamp, headerlessAt = -Infinity } = this.#recordCursor;
    for (let offset = Math.max(0, next - WINDOW_OFFSETS); offset <= Math.min(headerlessAt, next - 1); ) {
      const messages = await this.#logs.records.poll({ offset }, 1_000, { signal });
      for (const message of messages) {
        if (message.offset >= next || message.stamp > stamp || parseHeader(message.header)) continue;
        const { record } = decode(message.payload);
        if (record) recent.repeats(record, message.offset);
      }
      offset = (messages.at(-1)?.offset ?? next) + 1;
    }
    return recent;
  }
}

/** A twentieth of the time since the last message, from 1 to 240 ms. */
export function idlePauseMs(idleMs: number): number {
  return Math.min(240, Math.max(1, idleMs / 20));
}

/** Another publisher's record may be laid out over several lines. In JSON a line break is only ever white space. */
export function oneLine(json: string): string {
  return json.replace(/[\r\n]+/g, " ");
}
