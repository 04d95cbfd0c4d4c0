/**
 * One request of a search. It reads for about a second, like any client that is behind, and then tells how far it has got.
 * The gateway keeps nothing between requests, so a search stops when its client stops asking.
 */

import { type From, parseFrom } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import type { SearchQuery } from "../schemas.ts";
import type { Feed, Start } from "./feed.ts";
import { gather } from "./long-poll.ts";
import { Reading } from "./reading.ts";
import { SearchFilter } from "./search-filter.ts";
import { Span, timeAfter } from "./span.ts";

function untilOf({ until }: SearchQuery, start: Start): Exclude<From, "start"> | undefined {
  const end = until === undefined ? undefined : parseFrom(until);
  if (end === "start" || (end instanceof Date && start instanceof Date && end < start))
    throw new FeedError("BAD_OPTION", "The search ends before it begins.", "Give a later end, or an earlier start.");
  return end;
}

/** In words that mean the same place tomorrow. Undefined for a request that goes on from a cursor. */
function lastingStart(start: Start, reading: Reading): Date | "start" | undefined {
  if (start === "now") return timeAfter(reading.place) ?? "start";
  return start === "start" || start instanceof Date ? start : undefined;
}

export async function search(
  feed: Feed,
  query: SearchQuery,
  { start, signal }: { start: Start; signal: AbortSignal },
): Promise<{ body: string; rows: number }> {
  const { limit = 100, wait = 0 } = query;
  const span = await Span.open(feed, untilOf(query, start), signal);
  const filter = new SearchFilter(query, span);
  using reading = await Reading.open(feed, { start, filter, scopeDigest: undefined }, signal);
  const from = lastingStart(start, reading);
  const { items, more } = await gather(reading, {
    limit,
    waitMs: span.until ? 0 : wait * 1000,
    signal,
    isOver: () => span.until !== undefined && span.isPassedBy(reading.place),
  });
  const left = span.messagesLeft(reading.place);
  const facts = JSON.stringify({
    cursor: reading.cursor,
    from,
    until: span.until,
    // A notice may be placed after records that Iggy has lost, and is then never reached.
    done: span.isPassedBy(reading.place) || (left === 0 && !more),
    left,
    scanned: filter.scanned,
    inCollection: filter.inCollection,
    collections: [...filter.collections],
    nearest: filter.nearest,
  });
  return { body: `{"rows":[${items.map(({ json }) => json).join()}],${facts.slice(1)}`, rows: items.length };
}
