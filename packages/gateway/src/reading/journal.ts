/**
 * The recent past of all partitions as one list, from one walk. Clients near the live end follow it. So a record is read,
 * and its cursor is written, once for all of them, and it wakes only those that it may be for.
 */

import { setImmediate as nextTurn } from "node:timers/promises";
import {
  HighWaterMarks,
  type LogCursor,
  type Message,
  offsetAfter,
  type PartitionCursor,
  WINDOW_OFFSETS,
} from "@kova-feed/log";
import { type Notice, parseHeader } from "@kova-feed/protocol";
import { AbortScope, settlesWithin, WaitList } from "@kova-feed/runtime";
import { LruMap } from "toad-cache";
import { Audience } from "./audience.ts";
import type { Label } from "./cursor-text.ts";
import { keysOf } from "./filter.ts";
import type { Hub, View } from "./hub.ts";
import type { Identity } from "./identity.ts";
import type { Lead } from "./lead.ts";
import { heldBytesOf, JOURNAL_BYTES } from "./memory.ts";
import { firstIndex, type RecentLog } from "./recent-log.ts";
import { Walk } from "./walk.ts";
import { type Place, progressOf, type Step, textOf } from "./way.ts";

/** Unfinished parts time out with no new message. */
const LOOK_EVERY_MS = 5_000;
const RELABEL_EVERY_MS = 10_000;
const YIELD_AFTER_MS = 5;
const CURRENT_WITHIN_MS = 1_000;
const KEPT_CURSORS = 2_048;

/** A place between two entries. */
export interface Point {
  id: number;
  /** The number of the entry that follows. */
  next: number;
  place: Place;
}

export interface Entry extends Step {
  point: Point;
}

export interface Member {
  /** Something after this point may concern it. */
  alert(before: Point): void;
}

const isBarrier = ({ kind }: Notice) => kind === "drop" || kind === "rename" || kind === "gap";

function sizeOf({ item, point }: Entry): number {
  return heldBytesOf(item.kind === "record" ? item.json.length : 0) + 8 * point.place.length;
}

export class Journal {
  readonly view: View;
  readonly audience = new Audience<Member>();
  /** Those that hold only marks, which most clients have alike. */
  readonly leads = new LruMap<Lead>(64);
  start: Point;
  end: Point;
  /** Its followers then go on from their places, in whatever the hub shows next. */
  isOver = false;
  readonly #hub: Hub;
  readonly #identity: Identity;
  readonly #entries: Entry[] = [];
  readonly #cursors = new LruMap<string>(KEPT_CURSORS);
  readonly #idled = new WaitList();
  /** For each partition, whether it knows the records without a header that came before its start. */
  readonly #recalls: boolean[];
  #label: Label;
  #labelledAtMs = performance.now();
  #sizeBytes = 0;
  #idleAtVersion = -1;

  constructor({ hub, identity }: { hub: Hub; identity: Identity }, view: View, label: Label, closing: AbortSignal) {
    this.#hub = hub;
    this.#identity = identity;
    this.view = view;
    this.#label = label;
    const notices = cursorAfter(view.notices, view.notices.messages);
    const place = view.records.map((log) => ({ records: oldestCursorOf(log), notices, passed: undefined }));
    this.#recalls = place.map(({ records }) => records.headerlessAt !== undefined || records.next === 0);
    this.start = { id: 0, next: 0, place };
    this.end = this.start;
    // A follower meets the same failure when it goes on by itself.
    void this.#run(new Walk(hub, view, { place, label }, isBarrier), closing)
      .catch(() => {})
      .finally(() => this.#close());
  }

  /** Undefined once it has been trimmed. */
  entryAfter({ next }: Point): Entry | undefined {
    return this.#entries[next - this.start.next];
  }

  /** Whether it holds all that follows the place, and the place is of the same history. */
  covers(place: Place): boolean {
    return place.every((cursor, partition) => {
      const start = this.start.place[partition] as PartitionCursor;
      const { records, notices, passed } = cursor;
      const needsRecall = (records.headerlessAt ?? -Infinity) >= records.next - WINDOW_OFFSETS;
      if (passed || records.next < progressOf(start) || notices.next < start.notices.next) return false;
      if (needsRecall && !this.#recalls[partition] && (records.headerlessAt ?? 0) < start.records.next) return false;
      const recent = this.view.records[partition] as RecentLog;
      return isAnchored(records, recent, start.records) && isAnchored(notices, this.view.notices, start.notices);
    });
  }

  /** The last point that a client with this lead has passed in every partition. */
  pointBefore(lead: Lead): Point {
    const index = firstIndex(this.#entries, ({ point }) => !lead.hasReached(point.place));
    return this.#entries[index - 1]?.point ?? this.start;
  }

  cursorAt({ id, place }: Point, lead: Lead): string {
    const key = `${id} ${lead.key}`;
    const text = this.#cursors.get(key) ?? textOf(lead.appliedTo(place), this.#label);
    this.#cursors.set(key, text);
    return text;
  }

  /** Waits a little, until it holds all that the hub shows now. */
  async catchUp(signal: AbortSignal): Promise<void> {
    const { version } = this.#hub;
    const isCurrent = () => this.#idleAtVersion >= version || this.isOver;
    if (isCurrent()) return;
    using scope = new AbortScope(signal);
    await settlesWithin(this.#idled.until(isCurrent, scope.signal), CURRENT_WITHIN_MS);
  }

  async #run(walk: Walk, closing: AbortSignal): Promise<void> {
    for (let yieldedAtMs = performance.now(); !closing.aborted; ) {
      const { version } = this.#hub;
      await this.#relabel();
      const more = await walk.read();
      if (this.view.notices.stale || !this.#append(walk)) return;
      if (!more) {
        this.#idleAtVersion = version;
        this.#idled.wake();
        await this.#hub.changedSince(version, closing, LOOK_EVERY_MS);
        yieldedAtMs = performance.now();
      } else if (performance.now() - yieldedAtMs > YIELD_AFTER_MS) {
        await nextTurn();
        yieldedAtMs = performance.now();
      }
    }
  }

  async #relabel(): Promise<void> {
    if (this.#label.seen && performance.now() - this.#labelledAtMs < RELABEL_EVERY_MS) return;
    this.#label = await this.#identity.labelOf(this.view);
    this.#labelledAtMs = performance.now();
  }

  /** False at a break in a log. What a client has missed by it depends on that client's own place. */
  #append(walk: Walk): boolean {
    for (let step = walk.peek(); step; step = walk.peek()) {
      if (step.item.kind === "rewind") return false;
      const before = this.end;
      walk.pass();
      this.end = { id: before.id + 1, next: before.next + 1, place: walk.place };
      const entry = { ...step, point: this.end };
      this.#entries.push(entry);
      this.#sizeBytes += sizeOf(entry);
      for (const member of this.#concernedBy(entry)) member.alert(before);
    }
    if (walk.place !== this.end.place) this.end = { ...this.end, id: this.end.id + 1, place: walk.place };
    if (this.#sizeBytes > JOURNAL_BYTES) this.#trim();
    return true;
  }

  #concernedBy(entry: Entry): Iterable<Member> {
    const { item } = entry;
    if (item.kind === "record") return this.audience.of(item.record.ns, keysOf(entry, item.record));
    return item.kind === "notice" ? this.audience.all : [];
  }

  #trim(): void {
    let count = 0;
    while (this.#sizeBytes > JOURNAL_BYTES * 0.9 && count < this.#entries.length - 1) {
      const oldest = this.#entries[count++] as Entry;
      this.#sizeBytes -= sizeOf(oldest);
      this.start = oldest.point;
    }
    this.#entries.splice(0, count);
  }

  #close(): void {
    this.isOver = true;
    this.#entries.length = 0;
    this.#idled.wake();
    for (const member of this.audience.all) member.alert(this.end);
  }
}

/** With the marks of all these messages of the log. */
function cursorAfter(log: RecentLog, messages: readonly Message[]): LogCursor {
  const marks = HighWaterMarks.from([]);
  const headers = messages.flatMap(({ header }) => parseHeader(header) ?? []);
  return {
    ...(messages.length > 0 ? offsetAfter(messages.at(-1)) : log.end),
    marks: headers.reduce((known, header) => (known.covers(header) ? known : known.with(header)), marks),
  };
}

function oldestCursorOf(log: RecentLog): LogCursor {
  if (log.messages[0]?.offset === 0) return { next: 0, stamp: 0, marks: HighWaterMarks.from([]) };
  const cursor = cursorAfter(log, log.messages.slice(0, 1));
  return log.messages.every(({ header }) => parseHeader(header))
    ? cursor
    : { ...cursor, headerlessAt: cursor.next - 1 };
}

/** Whether the log has the message by which the cursor is known. One that knows none must be where the journal began. */
function isAnchored({ next, stamp, nextStamp }: LogCursor, log: RecentLog, start: LogCursor): boolean {
  if (stamp > 0) return log.has(next - 1, stamp);
  return nextStamp === undefined ? next === start.next && start.stamp === 0 : log.has(next, nextStamp);
}
