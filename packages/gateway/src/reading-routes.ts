import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import { compileCondition, type From, oneLine, parseFrom, parseWhen } from "@kova-feed/listener/internal";
import { isFeedError } from "@kova-feed/protocol";
import { type PartitionCursor, Scope, sleep } from "@kova-feed/protocol/internal";
import { Type } from "@sinclair/typebox";
import type { FastifyReply } from "fastify";
import type { App } from "./app.ts";
import { readCursor } from "./cursor-text.ts";
import type { Hub } from "./hub.ts";
import { Changes, ChangesQuery, EventsQuery, LIMITS, REFUSALS, type ReadingQuery } from "./schemas.ts";
import { type Filter, Walk } from "./walk.ts";

/** A reply ends with the item that passes this. */
const REPLY_BYTES = 4 * 2 ** 20;
const SCAN_FOR_MS = 1_000;
const HEARTBEAT_EVERY_MS = 5_000;
const STALLED_AFTER_MS = 15_000;
const WRITE_BYTES = 64 * 1024;
const MAX_PARKED = 16;

export interface Traffic {
  clients: number;
  items: number;
}

function readingOf({ after, from = "now", when, snapshots = false }: ReadingQuery): {
  start: From | PartitionCursor[];
  filter: Filter;
} {
  const test = compileCondition(when === undefined ? undefined : parseWhen(when), { safeOnly: true });
  return { start: after === undefined ? parseFrom(from) : readCursor(after), filter: { test, snapshots } };
}

export function addReadingRoutes(app: App, hub: Hub, traffic: Traffic, closing: AbortSignal): void {
  /** Walks that long polls left, by their cursor: the next poll then finds its page already read. */
  const parked = new Map<string, Walk>();

  /** The signal aborts when the client has gone. */
  function admit({ raw }: FastifyReply): AbortSignal {
    if (traffic.clients >= LIMITS.clients) {
      throw Object.assign(new Error(`There are already ${LIMITS.clients} clients.`), { statusCode: 429 });
    }
    const scope = new Scope(closing);
    const leave = () => {
      traffic.clients--;
      scope[Symbol.dispose]();
    };
    traffic.clients++;
    if (raw.closed) leave();
    else raw.once("close", leave);
    return scope.signal;
  }

  const changes = { summary: "Long poll", querystring: ChangesQuery, response: { 200: Changes, ...REFUSALS } };
  app.get("/v1/changes", { schema: changes }, async ({ query }, reply) => {
    const { start, filter } = readingOf(query);
    const signal = admit(reply);
    const { after = "", limit = 100, wait = 0 } = query;
    const resumed = parked.get(after);
    parked.delete(after);
    if (resumed) await hub.refresh(signal);
    const walk = resumed?.shared ? resumed : await Walk.open(hub, start, signal);
    const items = await gather(hub, walk, filter, { limit, waitMs: wait * 1000, signal });
    const { cursor } = walk;
    parked.set(cursor, walk);
    for (const oldest of parked.keys()) if (parked.size > MAX_PARKED) parked.delete(oldest);
    traffic.items += items.length;
    dropWhenStalled(reply.raw);
    // Sent as text: parsing and writing a record again would reorder its integer-like keys.
    const body = `{"items":[${items.join()}],"cursor":"${cursor}"}`;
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
    const { start, filter } = readingOf({ ...query, after: headers["last-event-id"] || query.after });
    const signal = admit(reply);
    const open = () => Walk.open(hub, start, signal).catch(unlessPassing);
    let walk = await open();
    const { raw } = reply.hijack();
    raw.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-store", "x-accel-buffering": "no" });
    raw.write("retry: 1000\n\n");
    dropWhenStalled(raw);
    const heartbeat = setInterval(() => raw.writableLength === 0 && raw.write(": heartbeat\n\n"), HEARTBEAT_EVERY_MS);
    try {
      // An EventSource never comes back after an error status, so an outage is waited out inside the stream.
      while (!walk && !signal.aborted) walk = await sleep(500, signal).then(open);
      if (walk) await pour(hub, walk, filter, { raw, traffic, signal });
    } finally {
      clearInterval(heartbeat);
      raw.end();
    }
  });
}

function unlessPassing(error: unknown): undefined {
  if (!isFeedError(error) || !error.retriable) throw error;
}

function dropWhenStalled(raw: ServerResponse): void {
  raw.setTimeout(STALLED_AFTER_MS, () => raw.destroy());
}

async function gather(
  hub: Hub,
  walk: Walk,
  filter: Filter,
  { limit, waitMs, signal }: { limit: number; waitMs: number; signal: AbortSignal },
): Promise<string[]> {
  const startMs = performance.now();
  const items: string[] = [];
  for (let sizeBytes = 0; !signal.aborted; ) {
    const { version } = hub;
    const more = await walk.fill();
    for (let entry = walk.take(filter); entry; entry = walk.take(filter)) {
      sizeBytes += entry.json.length;
      if (items.push(entry.json) >= limit || sizeBytes >= REPLY_BYTES) return items;
    }
    const spentMs = performance.now() - startMs;
    const mayWait = items.length === 0 && spentMs < waitMs;
    if (!mayWait && (!more || spentMs >= SCAN_FOR_MS)) break;
    await (more ? nextTurn() : hub.changedSince(version, signal, waitMs - spentMs));
  }
  return items;
}

async function pour(
  hub: Hub,
  first: Walk,
  filter: Filter,
  { raw, traffic, signal }: { raw: ServerResponse; traffic: Traffic; signal: AbortSignal },
): Promise<void> {
  const write = async (text: string) => raw.write(text) || (await once(raw, "drain", { signal }).catch(() => {}));
  let markedAtMs = -Infinity;
  for (let walk = first; !signal.aborted; ) {
    // An id alone moves the client's place, before the first event and past what its condition leaves out.
    if (performance.now() - markedAtMs >= HEARTBEAT_EVERY_MS) {
      await write(`id: ${walk.cursor}\n\n`);
      markedAtMs = performance.now();
    }
    const { version } = hub;
    const more = await walk.fill().catch(unlessPassing);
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
      walk = (await Walk.open(hub, walk.cursors, signal).catch(unlessPassing)) ?? walk;
  }
}
