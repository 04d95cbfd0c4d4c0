/**
 * A way through all partitions that holds one page at a time. It decides which partition is read next.
 *
 * A notice comes once for each partition. A client that empties a collection at a `drop` must get it after every earlier
 * record and before every later one. So such a notice is a barrier: each partition waits at it until all have arrived,
 * and then its copies follow each other.
 */

import type { FeedItem, LogCursor, PartitionCursor, PartitionLogs } from "@kova-feed/log";
import { PartitionReader, storedCursor } from "@kova-feed/log";
import type { Notice } from "@kova-feed/protocol";
import type { Label } from "./cursor-text.ts";
import type { Hub, View } from "./hub.ts";
import type { RecentLog } from "./recent-log.ts";
import { type Place, type Step, textOf, type Way } from "./way.ts";

interface Lane {
  /** Kept only while it knows more than its cursor says. */
  reader?: PartitionReader | undefined;
  /** The barrier at which it waits. */
  held?: Step | undefined;
}

export class Walk implements Way {
  readonly view: View;
  /** To a reader that is ahead of the shared view, that view would look like a log that lost its tail. */
  readonly isAhead: boolean;
  place: Place;
  label: Label;
  readonly #hub: Hub;
  readonly #isBarrier: (notice: Notice) => boolean;
  readonly #lanes = new Map<number, Lane>();
  /** What has been read and not yet passed, last first. */
  #steps: Step[] = [];
  #partition: number;
  /** How many partitions in a row had nothing. */
  #idle = 0;

  constructor(hub: Hub, view: View, from: { place: Place; label: Label }, isBarrier: (notice: Notice) => boolean) {
    this.#hub = hub;
    this.view = view;
    this.place = from.place;
    this.label = from.label;
    this.#isBarrier = isBarrier;
    this.isAhead = from.place.some(
      ({ records, notices }, partition) =>
        records.next > this.#recent(partition).next || notices.next > view.notices.next,
    );
    this.#partition = this.#furthestBehind();
  }

  get cursor(): string {
    return textOf(this.place, this.label);
  }

  /** Whether the next `read` may bring a page into memory. */
  get mayFetch(): boolean {
    this.#skipIdle();
    return this.#idle < this.place.length && !this.#recent(this.#partition).isEmpty;
  }

  peek(): Step | undefined {
    return this.#steps.at(-1);
  }

  pass(): void {
    const { item, partition, after } = this.#steps.pop() as Step;
    this.place = this.place.with(partition, after);
    // From here on the cursors may be in another history than the witness.
    if (item.kind === "rewind") this.label = { feed: this.label.feed };
  }

  /** Lets go of the steps that were not passed. They are read again. */
  unread(): void {
    for (const { partition } of this.#steps) this.#lanes.delete(partition);
    this.#steps = [];
  }

  /** Call it once every step is passed. False if every partition is at its end. */
  async read(): Promise<boolean> {
    this.#skipIdle();
    if (this.#idle >= this.place.length) {
      this.#idle = 0;
      return this.#openBarrier();
    }
    const partition = this.#partition;
    const reader = this.#lanes.get(partition)?.reader ?? this.#readerOf(partition);
    this.#lanes.set(partition, { reader });
    const items = await reader.read({ checkNotices: true, readAhead: false });
    this.#idle = items.length === 0 && reader.atEnd ? this.#idle + 1 : 0;
    this.#queue(partition, reader, items);
    // The parts of a large record are read to their end, so that only one such record is in memory.
    if (reader.atEnd || !reader.cursor.passed) this.#moveOn();
    return true;
  }

  #queue(partition: number, reader: PartitionReader, items: FeedItem[]): void {
    const steps = items.map((item): Step => ({ item, partition, after: item.after }));
    const barrierAt = items.findIndex((item) => this.#waitsAt(item));
    const last = steps.at(-1);
    if (barrierAt >= 0) {
      const [held] = steps.splice(barrierAt);
      this.#lanes.set(partition, { held });
    } else {
      if (last) last.after = reader.cursor;
      else this.place = this.place.with(partition, reader.cursor);
      if ((last || reader.atEnd) && saysAll(reader.cursor)) this.#lanes.delete(partition);
    }
    this.#steps = steps.reverse();
  }

  /** A gap that the reader found by itself has no `offsets`, and is of its partition alone. */
  #waitsAt(item: FeedItem): boolean {
    return item.kind === "notice" && item.notice.offsets !== undefined && this.#isBarrier(item.notice);
  }

  /** False if no partition waits, or one may still arrive. */
  #openBarrier(): boolean {
    const held = [...this.#lanes.values()].flatMap((lane) => lane.held ?? []);
    if (held.length === 0) return false;
    const earliest = Math.min(...held.map(({ after }) => after.notices.next));
    const mayArrive = ({ notices }: PartitionCursor, partition: number) => {
      const { behind, mayLag } = this.#logsOf(partition).records;
      return (behind || mayLag) && notices.next < earliest && !this.#lanes.get(partition)?.held;
    };
    if (this.place.some(mayArrive)) return false;
    const copies = held.filter(({ after }) => after.notices.next === earliest);
    for (const { partition } of copies) this.#lanes.delete(partition);
    const lastFirst = copies.toSorted((one, other) => other.partition - one.partition);
    this.#steps = lastFirst.map((copy, index) => ({ ...copy, hasLaterCopy: index > 0 }));
    return true;
  }

  #skipIdle(): void {
    while (this.#idle < this.place.length) {
      if (!this.#lanes.get(this.#partition)?.held && !this.#isAtEndOfView(this.#partition)) return;
      this.#idle++;
      this.#moveOn();
    }
  }

  #moveOn(): void {
    this.#partition = (this.#partition + 1) % this.place.length;
  }

  /** A long poll begins a new walk each time, and must not always begin with the same busy partition. */
  #furthestBehind(): number {
    const stamps = this.place.map(({ records }, partition) =>
      this.#isAtEndOfView(partition) ? Infinity : records.stamp || (records.nextStamp ?? 0),
    );
    return stamps.indexOf(Math.min(...stamps));
  }

  #isAtEndOfView(partition: number): boolean {
    const { records, notices, passed } = this.place[partition] as PartitionCursor;
    return !this.isAhead && !passed && isAtEnd(records, this.#recent(partition)) && isAtEnd(notices, this.view.notices);
  }

  #readerOf(partition: number): PartitionReader {
    const cursor = storedCursor(this.place[partition] as PartitionCursor);
    return new PartitionReader(this.#logsOf(partition), partition, cursor);
  }

  #logsOf(partition: number): PartitionLogs {
    return this.isAhead
      ? this.#hub.direct(partition)
      : { records: this.#recent(partition), notices: this.view.notices };
  }

  #recent(partition: number): RecentLog {
    return this.view.records[partition] as RecentLog;
  }
}

function isAtEnd({ next, stamp, nextStamp }: LogCursor, { end }: RecentLog): boolean {
  return next === end.next && stamp === end.stamp && nextStamp === undefined;
}

/** Whether a new reader would not have to read unfinished parts, or the identities of recent records, again. */
function saysAll({ records, passed }: PartitionCursor): boolean {
  return !passed && records.headerlessAt === undefined;
}
