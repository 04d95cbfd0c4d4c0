import type { From, Message, PartitionCursor } from "@kova-feed/log";
import type { Feed } from "./feed.ts";
import { Filter } from "./filter.ts";
import type { Walk } from "./walk.ts";
import { type Place, progressOf, type Step } from "./way.ts";

/** The first time that is after every message before the place. Undefined if there is no such message. */
export function timeAfter(place: Place): Date | undefined {
  const stamp = Math.max(...place.flatMap(({ records, notices }) => [records.stamp, notices.stamp]));
  return stamp > 0 ? new Date(stamp + 1) : undefined;
}

/** Where a search ends, and how far a place is from there. It goes by when Iggy stored a message, so it never moves. */
export class Span {
  /** Undefined for a search that follows the feed. Its end is then where the feed ended at the request. */
  readonly until: Date | undefined;
  readonly #end: Walk;

  /** Rejects while Iggy is away. */
  static async open(feed: Feed, until: Exclude<From, "start"> | undefined, signal: AbortSignal): Promise<Span> {
    const everything = new Filter({});
    const present = await feed.walk("now", everything, signal);
    if (until === undefined) return new Span(present, undefined);
    // Iggy's clock may be ahead of ours.
    const now = new Date(Math.max(Date.now(), timeAfter(present.place)?.getTime() ?? 0));
    if (until === "now" || until >= now) return new Span(present, now);
    return new Span(await feed.walk(until, everything, signal), until);
  }

  private constructor(end: Walk, until: Date | undefined) {
    this.#end = end;
    this.until = until;
  }

  get recentNotices(): readonly Message[] {
    return this.#end.view.notices.messages;
  }

  endsBefore({ item, partition, after }: Step): boolean {
    const end = this.#end.place[partition];
    if (!this.until || !end) return false;
    if (item.kind === "record") return item.id[0] >= progressOf(end);
    return after.notices.next > end.notices.next;
  }

  /** Counts repeats and parts too. */
  messagesLeft(place: Place): number {
    return this.#distanceOf(place, progressOf);
  }

  isPassedBy(place: Place): boolean {
    return this.messagesLeft(place) === 0 && this.#distanceOf(place, ({ notices }) => notices.next) === 0;
  }

  #distanceOf(place: Place, offsetOf: (cursor: PartitionCursor) => number): number {
    const distances = this.#end.place.map((end, partition) => offsetOf(end) - offsetOf(place[partition] ?? end));
    return distances.reduce((sum, distance) => sum + Math.max(0, distance), 0);
  }
}
