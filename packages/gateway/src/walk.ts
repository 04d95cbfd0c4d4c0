import type { StoredPartitionCursor, Topic } from "@kova-feed/log";
import {
  cursorAt,
  type FeedItem,
  type From,
  type PartitionCursor,
  PartitionReader,
  storedCursor,
} from "@kova-feed/log";
import { type ClientCursor, cursorText, type SeenMessage } from "./cursor-text.ts";
import type { Entry, Filter } from "./filter.ts";
import { fitTo } from "./fit-cursors.ts";
import type { Hub, View } from "./hub.ts";
import type { Identity } from "./identity.ts";

/** What all walks of one gateway read. */
export interface Feed {
  hub: Hub;
  identity: Identity;
  topic: Topic;
}

/** A client's cursor is checked first. The cursors of an earlier walk are not. */
export type Start = From | ClientCursor | StoredPartitionCursor[];

interface Origin {
  name: string;
  view: View;
  witness: SeenMessage | undefined;
}

interface Lane {
  reader: PartitionReader;
  /** What has been read and not yet taken, last first. */
  waiting: FeedItem[];
  taken: PartitionCursor;
}

/** One client's way through all partitions. */
export class Walk {
  readonly #lanes: Lane[];
  readonly #origin: Origin;
  readonly #isAhead: boolean;
  #turn = 0;

  static async open({ hub, identity, topic }: Feed, start: Start, signal: AbortSignal): Promise<Walk> {
    const view = await hub.refresh(signal);
    const shared = view.records.map((records) => ({ records, notices: view.notices }));
    const witness = await identity.witnessOf(view);
    const cursors =
      typeof start === "string" || start instanceof Date
        ? await Promise.all(
            shared.map((logs, index) =>
              cursorAt(start === "now" ? logs : hub.direct(index), start, { partition: index }),
            ),
          )
        : await fitTo(Array.isArray(start) ? start : await identity.cursorsOf(start, view), shared.length, topic);
    // To a reader that is ahead of the shared view, that view would look like a log that lost its tail.
    const isAhead = cursors.some(
      ({ records, notices }, index) =>
        records.next > (view.records[index]?.next ?? 0) || notices.next > view.notices.next,
    );
    const readers = cursors.map(
      (cursor, index) => new PartitionReader((!isAhead && shared[index]) || hub.direct(index), index, cursor),
    );
    return new Walk(readers, { name: identity.name, view, witness }, isAhead);
  }

  private constructor(readers: PartitionReader[], origin: Origin, isAhead: boolean) {
    this.#lanes = readers.map((reader) => ({ reader, waiting: [], taken: reader.cursor }));
    this.#origin = origin;
    this.#isAhead = isAhead;
  }

  /** False when a new walk from `cursors` would spare Iggy, or give cursors that say more of their feed. */
  get shared(): boolean {
    const { view, witness } = this.#origin;
    return (
      !this.#isAhead && !view.notices.stale && (witness !== undefined || view.records.every(({ next }) => next === 0))
    );
  }

  get cursors(): StoredPartitionCursor[] {
    return this.#lanes.map(({ taken }) => storedCursor(taken));
  }

  /** The cursor after the last entry taken. */
  get cursor(): string {
    const { name, witness } = this.#origin;
    return cursorText({ partitions: this.cursors, feed: name, seen: witness });
  }

  /** Reads where nothing is waiting, and waits until the filter may test it. False if every partition is at its end. */
  async fill(filter: Filter, signal: AbortSignal): Promise<boolean> {
    let more = false;
    for (const lane of this.#lanes) {
      if (lane.waiting.length === 0) lane.waiting = (await lane.reader.read({ checkNotices: true })).reverse();
      if (lane.waiting.length === 0) lane.taken = lane.reader.cursor;
      more ||= lane.waiting.length > 0 || !lane.reader.atEnd;
    }
    await filter.prepare(
      this.#lanes.map(({ waiting }) => waiting),
      signal,
    );
    return more;
  }

  /** The next entry that has been read and that the filter may test now. Partitions take turns. */
  take(filter: Filter): Entry | undefined {
    for (let empty = 0; empty < this.#lanes.length; ) {
      const lane = this.#lanes[this.#turn % this.#lanes.length] as Lane;
      const next = lane.waiting.at(-1);
      if (next && !filter.affords(next)) return undefined;
      this.#turn++;
      const item = lane.waiting.pop();
      empty = item ? 0 : empty + 1;
      if (!item) continue;
      // From here on the cursors may be in another history than the witness.
      if (item.kind === "rewind") this.#origin.witness = undefined;
      lane.taken = lane.waiting.length > 0 ? item.after : lane.reader.cursor;
      const entry = filter.entryOf(item);
      if (entry) return entry;
    }
    return undefined;
  }
}
