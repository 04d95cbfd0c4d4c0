// Cuts a batch into slices, which bounds the memory of a very large transaction and lets the lease be renewed during it.

import { type Change, changeOf } from "@kova-feed/delivery";
import type { BulkText, RecordText } from "@kova-feed/group";
import type { FeedRecord } from "@kova-feed/protocol";

/** A change, with the text of its record. */
export type Arrival = { change: Change; json: string };

/** Each makes its arrivals when it is called. */
export type Slices = (() => Arrival[])[];

const SLICE = 2_000;

/** `texts` has one for each change. */
export function slicesOf(changes: readonly Change[], texts: readonly (RecordText | BulkText)[]): Slices {
  const slices: Slices = [];
  let open: Arrival[] | undefined;
  for (const [index, text] of texts.entries()) {
    if ("changeAt" in text) {
      for (let from = 0; from < text.length; from += SLICE) slices.push(() => sliceOfBulk(text, from));
      open = undefined;
      continue;
    }
    if (!open || open.length >= SLICE) {
      const arrivals: Arrival[] = [];
      slices.push(() => arrivals);
      open = arrivals;
    }
    open.push({ change: changes[index] as Change, json: text.json });
  }
  return slices;
}

function sliceOfBulk({ length, changeAt }: BulkText, from: number): Arrival[] {
  return Array.from({ length: Math.min(SLICE, length - from) }, (_, index) => {
    const source = changeAt(from + index);
    return { change: changeOf(source.record as FeedRecord, source) as Change, json: source.extra.json };
  });
}

export function* arrivalsIn(slices: Slices): Generator<Arrival> {
  for (const slice of slices) yield* slice();
}
