/**
 * What a client's own cursor knows beyond a place in the journal. Another gateway may have given it the partitions in
 * another order, so it can be further in some of them. It can also hold high-water marks from before the journal began.
 * A client's cursor is never trusted for others, so none of this goes into the journal.
 */

import { HighWaterMarks, type LogCursor, type PartitionCursor, storedCursor } from "@kova-feed/log";
import { digestOf } from "@kova-feed/runtime";
import { type Place, progressOf, type Step } from "./way.ts";

export class Lead {
  /** Whether it holds nothing but marks. */
  readonly #isOvertaken: boolean;
  /** By partition. */
  readonly #cursors: ReadonlyMap<number, PartitionCursor>;
  #key: string | undefined;

  static of(place: Place): Lead {
    return new Lead(new Map(place.entries()), false);
  }

  private constructor(cursors: ReadonlyMap<number, PartitionCursor>, isOvertaken: boolean) {
    this.#cursors = cursors;
    this.#isOvertaken = isOvertaken;
  }

  /** The same for leads that know the same. */
  get key(): string {
    this.#key ??= digestOf(JSON.stringify([...this.#cursors].map(([at, cursor]) => [at, storedCursor(cursor)])));
    return this.#key;
  }

  /** Whether the client has had this step already, or a repeat of it. */
  hasPassed({ item, partition }: Step): boolean {
    const own = this.#cursors.get(partition);
    if (!own) return false;
    if (item.kind === "record")
      return item.id[0] < own.records.next || (item.position !== undefined && own.records.marks.covers(item.position));
    if (item.kind !== "notice") return true;
    // The reader finds this gap by itself, so it has no place among the notices.
    if (item.notice.reason === "broken_parts") return progressOf(item.after) <= own.records.next;
    return item.after.notices.next <= own.notices.next;
  }

  hasReached(place: Place): boolean {
    return place.every((cursor, partition) => isAtOrPast(this.#cursors.get(partition), cursor));
  }

  /** Itself, until the place has caught up with it in every partition. */
  beyond(place: Place): Lead {
    if (this.#isOvertaken) return this;
    const cursors = [...this.#cursors];
    if (!cursors.every(([partition, own]) => isAtOrPast(place[partition], own))) return this;
    const left = new Map<number, PartitionCursor>();
    for (const [partition, own] of cursors) {
      const { records, notices } = place[partition] as PartitionCursor;
      const marks = { records: marksBeyond(own.records, records), notices: marksBeyond(own.notices, notices) };
      const hasMarks = Object.values(marks).some((side) => side.marks.stored().length > 0);
      if (hasMarks) left.set(partition, { ...marks, passed: undefined });
    }
    return new Lead(left, true);
  }

  /** The place of a client that has this lead, and has been offered all up to `place`. */
  appliedTo(place: Place): Place {
    return place.map((cursor, partition) => {
      const own = this.#cursors.get(partition);
      if (!own) return cursor;
      const leads = own.records.next > progressOf(cursor);
      return {
        records: leads ? joined(own.records, cursor.records) : joined(cursor.records, own.records),
        notices:
          own.notices.next > cursor.notices.next
            ? joined(own.notices, cursor.notices)
            : joined(cursor.notices, own.notices),
        passed: leads ? undefined : cursor.passed,
      };
    });
  }
}

function isAtOrPast(one: PartitionCursor | undefined, other: PartitionCursor): boolean {
  return one !== undefined && progressOf(one) >= progressOf(other) && one.notices.next >= other.notices.next;
}

function marksBeyond(own: LogCursor, other: LogCursor): LogCursor {
  return { next: 0, stamp: 0, marks: HighWaterMarks.from([]).raisedTo(own.marks.beyond(other.marks)) };
}

function joined(further: LogCursor, other: LogCursor): LogCursor {
  const marks = further.marks.raisedTo(other.marks.beyond(further.marks));
  return { ...further, marks, headerlessAt: further.headerlessAt ?? other.headerlessAt };
}
