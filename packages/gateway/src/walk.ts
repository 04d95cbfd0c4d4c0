import {
  type Cursor,
  cursorAt,
  type FeedItem,
  type From,
  isForSnapshots,
  mayMatch,
  PartitionReader,
  storedCursor,
  type Test,
} from "@kova-feed/listener/internal";
import type { PartitionCursor } from "@kova-feed/protocol/internal";
import { cursorText, fitTo } from "./cursor-text.ts";
import type { Hub, View } from "./hub.ts";

export interface Filter {
  test: Test;
  snapshots: boolean;
}

export interface Entry {
  kind: "record" | "notice";
  json: string;
}

interface Lane {
  reader: PartitionReader;
  /** What has been read and not yet taken, last first. */
  waiting: FeedItem[];
  taken: Cursor;
}

/** One client's way through all partitions. */
export class Walk {
  readonly #lanes: Lane[];
  readonly #view: View | undefined;
  #turn = 0;

  static async open(hub: Hub, start: From | PartitionCursor[], signal: AbortSignal): Promise<Walk> {
    const view = await hub.refresh(signal);
    const shared = view.records.map((records) => ({ records, notices: view.notices }));
    const cursors = Array.isArray(start)
      ? fitTo(start, shared.length)
      : await Promise.all(
          shared.map((logs, index) =>
            cursorAt(start === "now" ? logs : hub.direct(index), start, { partition: index }),
          ),
        );
    // To a reader that is ahead of the shared view, that view would look like a log that lost its tail.
    const isAhead = cursors.some(
      ({ records, notices }, index) =>
        records.next > (view.records[index]?.next ?? 0) || notices.next > view.notices.next,
    );
    const readers = cursors.map(
      (cursor, index) => new PartitionReader((!isAhead && shared[index]) || hub.direct(index), index, cursor),
    );
    return new Walk(readers, isAhead ? undefined : view);
  }

  private constructor(readers: PartitionReader[], view: View | undefined) {
    this.#lanes = readers.map((reader) => ({ reader, waiting: [], taken: reader.cursor }));
    this.#view = view;
  }

  /** False when a new walk from `cursors` would spare Iggy. */
  get shared(): boolean {
    return this.#view?.notices.stale === false;
  }

  get cursors(): PartitionCursor[] {
    return this.#lanes.map(({ taken }) => storedCursor(taken));
  }

  /** The place after the last entry taken. */
  get cursor(): string {
    return cursorText(this.cursors);
  }

  /** Reads where nothing is waiting. False if every partition is at its end. */
  async fill(): Promise<boolean> {
    let more = false;
    for (const lane of this.#lanes) {
      if (lane.waiting.length === 0) lane.waiting = (await lane.reader.read({ checkNotices: true })).reverse();
      if (lane.waiting.length === 0) lane.taken = lane.reader.cursor;
      more ||= lane.waiting.length > 0 || !lane.reader.atEnd;
    }
    return more;
  }

  /** The next entry that has been read. Partitions take turns. */
  take(filter: Filter): Entry | undefined {
    for (let empty = 0; empty < this.#lanes.length; ) {
      const lane = this.#lanes[this.#turn++ % this.#lanes.length] as Lane;
      const item = lane.waiting.pop();
      empty = item ? 0 : empty + 1;
      if (!item) continue;
      lane.taken = lane.waiting.length > 0 ? item.after : lane.reader.cursor;
      const entry = entryOf(item, filter);
      if (entry) return entry;
    }
    return undefined;
  }
}

function entryOf(item: FeedItem, { test, snapshots }: Filter): Entry | undefined {
  if (!snapshots && isForSnapshots(item)) return undefined;
  if (item.kind === "notice") return { kind: "notice", json: JSON.stringify(item.notice) };
  return item.kind === "record" && mayMatch(test, item.record) ? { kind: "record", json: item.json } : undefined;
}
