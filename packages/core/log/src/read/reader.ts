import type { Message, PollOptions } from "@kova-feed/iggy";
import { type FeedRecord, type Header, isRecord, type Notice, parseHeader } from "@kova-feed/protocol";
import {
  type MessageId,
  type PartitionCursor,
  parseJson,
  parseMeta,
  sleep,
  type Trouble,
} from "@kova-feed/protocol/internal";
import { type Cursor, liveCursor, type PartitionLogs, type Place } from "./cursor.ts";
import { type BrokenSet, Joiner } from "./joiner.ts";
import { type Break, LogWalker, type Page } from "./log-walker.ts";
import { NoticeQueue } from "./notice-queue.ts";
import { RecentIdentities, WINDOW_OFFSETS } from "./recent.ts";

export type PlacedNotice = Notice & { partition: number };

/** What a partition holds, with repeats dropped and parts joined. Reading from `after` gives what follows the item. */
export type FeedItem = { after: Cursor } & (
  | { kind: "record"; id: MessageId; record: FeedRecord; json: string; timeMs: number; shardKey: string | undefined }
  | { kind: "stray"; id: MessageId; payload: Buffer }
  | { kind: "notice"; notice: PlacedNotice }
  /** Offsets may be given out again from here on. */
  | { kind: "rewind" }
);

interface Decoded {
  json: string;
  record: FeedRecord | undefined;
}

function decode(payload: Buffer): Decoded {
  const json = payload.toString();
  const parsed = parseJson(json);
  return { json, record: isRecord(parsed) ? parsed : undefined };
}

interface ReadOptions extends PollOptions {
  /** Has an idle read look for notices however lately it did. */
  checkNotices?: boolean;
  /** How many messages to parse at once. Records that are parsed long before their use cost the garbage collector dearly. */
  most?: number;
}

type OpenPage = Page & { noticesBefore: number; hasNotices?: boolean };

const NOTICES_WHEN_IDLE_EVERY_MS = 750;
const CHECK_DAMAGE_EVERY_MS = 5_000;
const READ_AHEAD_FROM = 16;

/** Reads one partition, with the notices in their places. After a failed read it can be read again. */
export class PartitionReader {
  readonly #logs: PartitionLogs;
  readonly #partition: number;
  readonly #walker: LogWalker;
  readonly #notices: NoticeQueue;
  readonly #joiner = new Joiner<Place>();
  #recent: RecentIdentities | undefined;
  #place: Place;
  #noticePlace: Place;
  /** What was dealt with before this reader began, and is read again only for its parts and marks. */
  #replayThrough: MessageId | undefined;
  #page: OpenPage | undefined;
  #noticesReadAtMs = -Infinity;
  #soundAtMs = performance.now();
  #lastLsn = 0;
  /** Whether the last read found nothing more to read. */
  atEnd = false;

  constructor(logs: PartitionLogs, partition: number, from: PartitionCursor) {
    const { records, notices, passed } = liveCursor(from);
    this.#logs = logs;
    this.#partition = partition;
    this.#walker = new LogWalker(logs.records, records);
    this.#notices = new NoticeQueue(logs.notices, partition, notices);
    this.#place = records;
    this.#noticePlace = notices;
    this.#replayThrough = passed;
  }

  /** The place after everything that has been read. */
  get cursor(): Cursor {
    const heldAt = this.#joiner.heldAt;
    const passed = this.#replayThrough ?? (heldAt && [this.#place.next - 1, this.#place.stamp]);
    return { records: heldAt ?? this.#place, notices: this.#noticePlace, passed };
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
    this.#releaseNotices(this.#place.next, atEnd ? noticesBefore : 0, items);
    if (atEnd) this.#reportBroken(this.#joiner.timedOut(), items);
    this.atEnd = atEnd && (this.#notices.waiting.length === 0 || this.#logs.records.behind === true);
    return items;
  }

  /** Reads until the signal aborts, retrying while Iggy is away. Polls fast while busy and slowly when idle. */
  async *follow(trouble: Trouble, signal: AbortSignal, most?: number): AsyncGenerator<FeedItem[]> {
    for (let busyAtMs = performance.now(); !signal.aborted; ) {
      const read = async () => {
        if (this.atEnd && performance.now() - this.#soundAtMs >= CHECK_DAMAGE_EVERY_MS)
          await this.#requireSound(signal);
        return this.read({ signal, most, waitMs: NOTICES_WHEN_IDLE_EVERY_MS });
      };
      const items = await trouble.retry(read, signal).catch((error) => {
        if (!signal.aborted) throw error;
      });
      if (!items) return;
      yield items;
      if (!this.atEnd) busyAtMs = performance.now();
      else if (!this.#logs.records.longPolls) await sleep(idlePauseMs(performance.now() - busyAtMs), signal);
    }
  }

  /** What looks like the end of a log may be the start of what Iggy no longer serves. */
  async #requireSound(signal: AbortSignal): Promise<void> {
    for (const log of Object.values(this.#logs)) await log.requireReadable?.({ signal });
    this.#soundAtMs = performance.now();
  }

  /** A page whose notices could not be read is kept for the next try. */
  async #fetch({ signal, waitMs, checkNotices }: ReadOptions): Promise<OpenPage> {
    try {
      this.#recent ??= await this.#recallIdentities(signal);
      const noticesBefore = this.#logs.records.behind ? 0 : this.#notices.waiting.length;
      this.#page ??= {
        ...(await this.#walker.read({ signal, waitMs: noticesBefore > 0 ? 0 : waitMs })),
        noticesBefore,
      };
      const { messages, atEnd } = this.#page;
      if (checkNotices || !atEnd || performance.now() - this.#noticesReadAtMs >= NOTICES_WHEN_IDLE_EVERY_MS) {
        await this.#notices.readUpTo((messages.at(-1)?.offset ?? this.#place.next) + 1, signal);
        this.#noticesReadAtMs = performance.now();
      }
      // Not sooner: the notices would queue behind it in Iggy.
      if (messages.length >= READ_AHEAD_FROM) this.#walker.readAhead(signal);
      this.#page.hasNotices = true;
      return this.#page;
    } catch (error) {
      this.#joiner.restartClocks();
      throw error;
    }
  }

  #accept(message: Message & { decoded?: Decoded }, items: FeedItem[]): void {
    const { offset, stamp } = message;
    const before = this.#place;
    const header = parseHeader(message.header);
    const replayed = this.#isReplayed(message);
    const moved: Place = { next: offset + 1, stamp, marks: before.marks, headerlessAt: before.headerlessAt };
    let whole: Decoded | undefined;
    if (!header || !before.marks.covers(header)) {
      // Kept on the message, so that readers who share it parse it once.
      message.decoded ??= decode(message.payload);
      whole = this.#join(message.decoded, header, { before, stamp }, items);
    }
    this.#reportBroken(this.#joiner.abandonedBy(stamp), replayed ? [] : items);
    if (whole?.record && header) {
      this.#reportBroken(this.#joiner.passedBy(header), replayed ? [] : items);
      moved.marks = before.marks.with(header);
    } else if (whole?.record) {
      moved.headerlessAt = offset;
      if (this.#recent?.repeats(whole.record, offset)) whole = undefined;
    }
    this.#place = moved;
    if (!whole || replayed) return;
    const { record, json } = whole;
    const id: MessageId = [offset, stamp];
    if (record) {
      this.#lastLsn = record.lsn;
      const { shardKey } = parseMeta(message.meta);
      items.push({ kind: "record", id, record, json, timeMs: header?.timeMs ?? stamp, shardKey, after: this.cursor });
    } else items.push({ kind: "stray", id, payload: message.payload, after: this.cursor });
  }

  #join(
    decoded: Decoded,
    header: Header | undefined,
    at: { before: Place; stamp: number },
    items: FeedItem[],
  ): Decoded | undefined {
    const { record } = decoded;
    if (!record?.part) return decoded;
    const whole = this.#joiner.add(record, record.part, header, at);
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
    const { waiting } = this.#notices;
    for (let released = 0; waiting[0] && (released < regardless || waiting[0].offset <= offset); released++) {
      const { notice, after } = waiting[0];
      waiting.shift();
      this.#noticePlace = after;
      if (notice) this.#report(notice, items);
    }
  }

  #goOnAfter({ spot, lost, afterLostTail }: Break, items: FeedItem[]): void {
    const { next, stamp } = this.#place;
    items.push({ kind: "rewind", after: this.cursor });
    this.#place = { ...this.#place, ...spot };
    if (!lost || (afterLostTail && this.#isSentAgain(afterLostTail))) return;
    this.#joiner.clear();
    this.#replayThrough = undefined;
    const message = `The topic was ${lost} past this reader's place (offset ${next}, stamp ${stamp}), so records may be missing.`;
    this.#report({ kind: "gap", lsn: this.#lastLsn, reason: lost, message }, items);
  }

  /** A publisher sends a tail again that Iggy lost before confirming it. One that was confirmed is a gap. */
  #isSentAgain({ header, payload }: Message): boolean {
    // Parts leave no mark, and a set that stays unfinished is a gap of its own.
    if (this.#joiner.heldAt) return true;
    const position = parseHeader(header);
    if (position) return this.#place.marks.explainLostTail(position, this.#logs.records.servesUnflushed);
    const { record } = decode(payload);
    return record !== undefined && this.#recent?.has(record) === true;
  }

  #reportBroken(sets: readonly BrokenSet[], items: FeedItem[]): void {
    const message = "A large record was sent in parts, and not all of them arrived.";
    for (const set of sets) this.#report({ kind: "gap", ...set, reason: "broken_parts", message }, items);
  }

  #report(notice: Notice, items: FeedItem[]): void {
    items.push({ kind: "notice", notice: { ...notice, partition: this.#partition }, after: this.cursor });
  }

  /** The window is not stored: it is read again from the messages before the place, if any there needed it. */
  async #recallIdentities(signal: AbortSignal | undefined): Promise<RecentIdentities> {
    const recent = new RecentIdentities();
    const { next, stamp, headerlessAt = -Infinity } = this.#place;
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

/** A twentieth of the time since the last message, from 1 to 250 ms. */
export function idlePauseMs(idleMs: number): number {
  return Math.min(250, Math.max(1, idleMs / 20));
}

/** Another publisher's record may be laid out over several lines. In JSON a line break is only ever white space. */
export function oneLine(json: string): string {
  return json.replace(/[\r\n]+/g, " ");
}
