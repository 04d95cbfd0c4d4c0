/**
 * Keeps a cursor short however many partitions it has. They mostly share one place among the notices, and their marks differ
 * little, so each number is written as its difference from the one before it of the same kind, and the whole is deflated.
 */

import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { StoredLogCursor, StoredPartitionCursor } from "@kova-feed/log";

type Mark = StoredLogCursor["marks"][number];
type Rest = Pick<StoredPartitionCursor, "passed" | "headerlessAt"> & Pick<StoredLogCursor, "nextStamp">;
type Packed = [next: number, stamp: number, notices: number, marks: number[], rest?: Rest];

const MAX_UNPACKED_BYTES = 2 ** 20;
/** A stream packs a cursor for each event, and zlib takes longer to set up its default buffers than to deflate one. */
const SMALL_BUFFERS = { memLevel: 4, windowBits: 11, chunkSize: 1024 };

/** Gives each distinct value a number. There are few, and making a key of each would cost more than comparing them. */
class Table<Value> {
  readonly values: Value[] = [];
  readonly #isSame: (one: Value, other: Value) => boolean;

  constructor(isSame: (one: Value, other: Value) => boolean) {
    this.#isSame = isSame;
  }

  indexOf(value: Value): number {
    const index = this.values.findLastIndex((known) => this.#isSame(known, value));
    return index >= 0 ? index : this.values.push(value) - 1;
  }
}

const isSameList = (one: readonly unknown[], other: readonly unknown[] = []) =>
  one.every((each, index) => each === other[index]);

function isSamePlace(one: StoredLogCursor, other: StoredLogCursor): boolean {
  if (one.next !== other.next || one.stamp !== other.stamp || one.nextStamp !== other.nextStamp) return false;
  return one.marks.length === other.marks.length && one.marks.every((mark, at) => isSameList(mark, other.marks[at]));
}

/** Remembers the last number of each kind. */
class Deltas {
  readonly #last = new Map<string | number, number>();

  to(kind: string | number, value: number): number {
    const delta = value - (this.#last.get(kind) ?? 0);
    this.#last.set(kind, value);
    return delta;
  }

  from(kind: string | number, delta: number): number {
    const value = (this.#last.get(kind) ?? 0) + delta;
    this.#last.set(kind, value);
    return value;
  }
}

export function pack({ partitions, ...more }: { partitions: StoredPartitionCursor[] }): Buffer {
  const sources = new Table<[string, number]>(isSameList);
  const places = new Table(isSamePlace);
  const deltas = new Deltas();
  const packed = partitions.map(
    ({ records: { next, stamp, nextStamp, marks }, notices, passed, headerlessAt }): Packed => {
      const numbers: number[] = [];
      for (const [origin, generation, major, minor] of marks) {
        const source = sources.indexOf([origin, generation]);
        numbers.push(source, deltas.to(source, major), minor);
      }
      const own: Packed = [deltas.to("next", next), deltas.to("stamp", stamp), places.indexOf(notices), numbers];
      if ((nextStamp ?? passed ?? headerlessAt) !== undefined) own[4] = { nextStamp, passed, headerlessAt };
      return own;
    },
  );
  return deflateRawSync(JSON.stringify([more, sources.values, places.values, packed]), SMALL_BUFFERS);
}

/** Throws for what `pack` did not make. The result must still be checked. */
export function unpack(bytes: Buffer): object {
  const text = inflateRawSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }).toString();
  const [more, sources, places, packed]: [object, [string, number][], StoredLogCursor[], Packed[]] = JSON.parse(text);
  const deltas = new Deltas();
  // Partitions share what `places` holds, so their number bounds the work.
  const partitions = packed.slice(0, 1_000).map(([next, stamp, place, numbers, { nextStamp, ...rest } = {}]) => {
    const marks: Mark[] = [];
    for (let at = 0; at < numbers.length; at += 3) {
      const [source, major, minor] = numbers.slice(at, at + 3) as [number, number, number];
      marks.push([...(sources[source] as [string, number]), deltas.from(source, major), minor]);
    }
    const records = { next: deltas.from("next", next), stamp: deltas.from("stamp", stamp), nextStamp, marks };
    return { ...rest, records, notices: places[place] };
  });
  if (places.some(({ marks }) => marks.length > 1_000)) throw new RangeError("It has too many marks.");
  return { ...more, partitions };
}
