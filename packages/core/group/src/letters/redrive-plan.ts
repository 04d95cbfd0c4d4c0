// Decides in which order the letters of a redrive go, and what the checkpoint says after each. No I/O.

import { type Entry, type Standing, stateOf } from "./catalog.ts";

/** Letters below `below` are all gone, and none from `highest` on has been redriven. */
export interface Bounds {
  below: number;
  highest: number;
}

export interface RedrivePlan {
  asked: Entry[];
  /** By the checkpoint's `from`. */
  bounds: ReadonlyMap<number, Bounds>;
}

export const ticketAfter = ({ ticket = 0 }: Entry): number => ticket + 1;

export function planRedrive(entries: readonly Entry[], standing: Standing, start: Bounds): RedrivePlan {
  const asked = entries.filter((entry) => stateOf(entry, standing) === "asked");
  asked.sort((one, other) => ticketAfter(one) - ticketAfter(other));
  const firstWaiting = entries.find((entry) => stateOf(entry, standing) === "waiting");
  const belows: number[] = [];
  let lowestLeft = firstWaiting?.number ?? (entries.at(-1)?.number ?? -1) + 1;
  for (const { number } of asked.toReversed()) {
    belows.push(Math.max(start.below, lowestLeft));
    lowestLeft = Math.min(lowestLeft, number);
  }
  const bounds = new Map<number, Bounds>();
  let reached = start;
  for (const entry of asked) {
    reached = { below: belows.pop() as number, highest: Math.max(reached.highest, entry.number + 1) };
    bounds.set(ticketAfter(entry), reached);
  }
  return { asked, bounds: bounds.set(standing.until, reached) };
}
