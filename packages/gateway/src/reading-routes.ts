import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import { oneLine, parseFrom } from "@kova-feed/log";
import { isFeedError } from "@kova-feed/protocol";
import { sleep } from "@kova-feed/runtime";
import { Type } from "@sinclair/typebox";
import type { App } from "./app.ts";
import { AT_START, cursorText } from "./cursor-text.ts";
import { type Entry, Filter } from "./filter.ts";
import type { Hub } from "./hub.ts";
import { Changes, ChangesQuery, EventsQuery, REFUSALS, type ReadingQuery } from "./schemas.ts";
import { dropWhenStalled, type Traffic } from "./traffic.ts";
import { Turns } from "./turns.ts";
import { type Feed, type Start, Walk } from "./walk.ts";

/** A reply ends with the item that passes this. */
const REPLY_BYTES = 4 * 2 ** 20;
const SCAN_FOR_MS = 1_000;
const HEARTBEAT_EVERY_MS = 5_000;
const WRITE_BYTES = 64 * 1024;
const MAX_PARKED = 16;

function startOf({ after, from = "now" }: ReadingQuery, { identity }: Feed): Start {
  if (after === undefined) return parseFrom(from);
  const cursor = identity.read(after);
  return cursor.from === undefined ? cursor : new Date(cursor.from);
}

/** Some clients ignore an id that comes without data. The event's own name keeps it from their handlers. */
const cursorEvent = (cursor: string) => `event: cursor\nid: ${cursor}\ndata:{}\n\n`;

export function addReadingRoutes(app: App, feed: Feed, traffic: Traffic): void {
  const { hub, identity } = feed;
  const turns = new Turns();
  /** Walks that long polls left, by their cursor: the next poll then finds its page already read. */
  const parked = new Map<string, Walk>();

  const changes = { summary: "Long poll", querystring: ChangesQuery, response: { 200: Changes, ...REFUSALS } };
  app.get("/v1/changes", { schema: changes }, async ({ query }, reply) => {
    const [filter, start] = [new Filter(query, turns), startOf(query, feed)];
    const signal = traffic.admit(reply);
    const { after = "", limit = 100, wait = 0 } = query;
    const resumed = parked.get(after);
    parked.delete(after);
    if (resumed) await hub.refresh(signal);
    const walk = resumed?.shared ? resumed : await Walk.open(feed, start, signal);
    const items = await gather(hub, walk, filter, { limit, waitMs: wait * 1000, signal });
    const { cursor } = walk;
    parked.set(cursor, walk);
    for (const oldest of parked.keys()) if (parked.size > MAX_PARKED) parked.delete(oldest);
    traffic.items += items.length;
    dropWhenStalled(reply.raw);
    // Sent as text: parsing and writing a record again would reorder its integer-like keys.
    const times = query.times
      ? `,"times":${JSON.stringify(items.map(({ timeMs }) => (timeMs === undefined ? null : new Date(timeMs))))}`
      : "";
    const body = `{"items":[${items.map(({ json }) => json).join()}],"cursor":"${cursor}"${times}}`;
    return reply.type("application/json; charset=utf-8").send(body as never);
  });

  const stream = {
    content: { "text/event-stream": { schema: Type.String() } },
    description: "Records, and events named notice.",
  };
  const events = {
    summary: "Server-sent events",
    querystring: EventsQuery,
    headers: Type.Object({ "last-event-id": Type.Optional(Type.String({ description: "It wins over after." })) }),
    response: { 200: stream, ...REFUSALS },
  };
  app.get("/v1/events", { schema: events }, async ({ query, headers }, reply) => {
    const filter = new Filter(query, turns);
    let start = startOf({ ...query, after: headers["last-event-id"] || query.after }, feed);
    const askedAt = new Date();
    const signal = traffic.admit(reply);
    const open = () => Walk.open(feed, start, signal).catch(unlessPassing);
    let walk = await open();
    const { raw } = reply.hijack();
    raw.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-store", "x-accel-buffering": "no" });
    raw.write("retry: 1000\n\n");
    if (!walk && start === "now") {
      // Where the feed ends is not known, and by the time that it is, more may have been written.
      start = askedAt;
      raw.write(cursorEvent(cursorText({ partitions: [AT_START], feed: identity.name, from: askedAt.getTime() })));
    }
    dropWhenStalled(raw);
    const heartbeat = setInterval(() => raw.writableLength === 0 && raw.write(": heartbeat\n\n"), HEARTBEAT_EVERY_MS);
    try {
      // An EventSource never comes back after an error status, so an outage is waited out inside the stream.
      while (!walk && !signal.aborted) walk = await sleep(500, signal).then(open);
      if (walk) await pour(feed, walk, filter, { raw, traffic, signal });
    } finally {
      clearInterval(heartbeat);
      raw.end();
    }
  });
}

function unlessPassing(error: unknown): undefined {
  if (!isFeedError(error) || !error.retriable) throw error;
}

async function gather(
  hub: Hub,
  walk: Walk,
  filter: Filter,
  { limit, waitMs, signal }: { limit: number; waitMs: number; signal: AbortSignal },
): Promise<Entry[]> {
  const startMs = performance.now();
  const items: Entry[] = [];
  for (let sizeBytes = 0; !signal.aborted; ) {
    const { version } = hub;
    const more = await walk.fill(filter, signal);
    for (let entry = walk.take(filter); entry; entry = walk.take(filter)) {
      sizeBytes += entry.json.length;
      if (items.push(entry) >= limit || sizeBytes >= REPLY_BYTES) return items;
    }
    const spentMs = performance.now() - startMs;
    const mayWait = items.length === 0 && spentMs < waitMs;
    if (!mayWait && (!more || spentMs >= SCAN_FOR_MS)) break;
    await (more ? nextTurn() : hub.changedSince(version, signal, waitMs - spentMs));
  }
  return items;
}

async function pour(
  feed: Feed,
  first: Walk,
  filter: Filter,
  { raw, traffic, signal }: { raw: ServerResponse; traffic: Traffic; signal: AbortSignal },
): Promise<void> {
  const write = async (text: string) => raw.write(text) || (await once(raw, "drain", { signal }).catch(() => {}));
  const { hub } = feed;
  let markedAtMs = -Infinity;
  for (let walk = first; !signal.aborted; ) {
    // This moves the client's cursor, before the first event and past what its condition leaves out.
    if (performance.now() - markedAtMs >= HEARTBEAT_EVERY_MS) {
      await write(cursorEvent(walk.cursor));
      markedAtMs = performance.now();
    }
    const { version } = hub;
    const more = await walk.fill(filter, signal).catch(unlessPassing);
    let text = "";
    for (let entry = walk.take(filter); entry && !signal.aborted; entry = walk.take(filter)) {
      text += `${entry.kind === "notice" ? "event: notice\n" : ""}id: ${walk.cursor}\ndata: ${oneLine(entry.json)}\n\n`;
      traffic.items++;
      if (text.length < WRITE_BYTES) continue;
      await write(text);
      text = "";
    }
    if (text) await write(text);
    await (more ? nextTurn() : hub.changedSince(version, signal, more === undefined ? 500 : HEARTBEAT_EVERY_MS));
    if (more === false && !walk.shared)
      walk = (await Walk.open(feed, walk.cursors, signal).catch(unlessPassing)) ?? walk;
  }
}
