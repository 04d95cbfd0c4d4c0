import { parseFrom } from "@kova-feed/log";
import { sleep } from "@kova-feed/runtime";
import { Type } from "@sinclair/typebox";
import type { FastifyReply } from "fastify";
import { grantOf, WITH_SCOPE } from "../access.ts";
import type { App } from "../app.ts";
import type { Grant } from "../grant.ts";
import { Changes, ChangesQuery, EventsQuery, Found, REFUSALS, type ReadingQuery, SearchQuery } from "../schemas.ts";
import { dropWhenStalled, type Traffic } from "../traffic.ts";
import { AT_START, cursorText, scopeDigestIn, withScope } from "./cursor-text.ts";
import { EventStream, RETRY_AFTER_MS, unlessPassing } from "./event-stream.ts";
import type { Feed, Start } from "./feed.ts";
import { Filter } from "./filter.ts";
import { gather, replyText } from "./long-poll.ts";
import { type Ask, Reading } from "./reading.ts";
import { search } from "./search.ts";

function startOf({ after, from = "now" }: ReadingQuery, { identity }: Feed): Start {
  if (after === undefined) return parseFrom(from);
  const cursor = identity.read(after);
  return cursor.from === undefined ? cursor : new Date(cursor.from);
}

function askOf(query: ReadingQuery, grant: Grant | undefined, feed: Feed): Ask {
  const filter = new Filter(query, grant?.scope);
  return { filter, start: startOf(query, feed), scopeDigest: scopeDigestIn(query.after) };
}

const CHANGES = {
  summary: "Long poll",
  security: WITH_SCOPE,
  querystring: ChangesQuery,
  response: { 200: Changes, ...REFUSALS },
};

/** Not for an access token: its counts and its collections tell of the whole feed. */
const SEARCH = {
  summary: "Search the feed by document, collection, condition and time",
  querystring: SearchQuery,
  response: { 200: Found, ...REFUSALS },
};

const EVENTS = {
  summary: "Server-sent events",
  security: WITH_SCOPE,
  querystring: EventsQuery,
  headers: Type.Object({ "last-event-id": Type.Optional(Type.String({ description: "It wins over after." })) }),
  response: {
    200: {
      content: { "text/event-stream": { schema: Type.String() } },
      description: "Records, and events named notice.",
    },
    ...REFUSALS,
  },
};

export function addReadingRoutes(app: App, feed: Feed, traffic: Traffic): void {
  function send(reply: FastifyReply, body: string, items: number): FastifyReply {
    traffic.count(items);
    feed.unsent.hold(reply.raw, body.length);
    dropWhenStalled(reply.raw);
    return reply.type("application/json; charset=utf-8").send(body);
  }

  app.get("/v1/changes", { schema: CHANGES }, async (request, reply) => {
    const { query } = request;
    const { limit = 100, wait = 0, times = false } = query;
    const grant = grantOf(request);
    const ask = askOf(query, grant, feed);
    const signal = traffic.admit(reply, grant);
    using reading = await Reading.open(feed, ask, signal);
    const { items } = await gather(reading, { limit, waitMs: wait * 1000, signal });
    return send(reply, replyText(items, reading.cursor, times), items.length);
  });

  app.get("/v1/search", { schema: SEARCH }, async ({ query }, reply) => {
    const start = startOf(query, feed);
    const { body, rows } = await search(feed, query, { start, signal: traffic.admit(reply) });
    return send(reply, body, rows);
  });

  app.get("/v1/events", { schema: EVENTS }, async (request, reply) => {
    const { query, headers } = request;
    const grant = grantOf(request);
    const ask = askOf({ ...query, after: headers["last-event-id"] || query.after }, grant, feed);
    const askedAt = new Date();
    const signal = traffic.admit(reply, grant);
    const open = () => Reading.open(feed, ask, signal).catch(unlessPassing);
    let opened = await open();
    const { raw } = reply.hijack();
    using stream = new EventStream(raw, feed.unsent);
    dropWhenStalled(raw);
    if (!opened && ask.start === "now") {
      // Where the feed ends is not known, and by the time that it is, more may have been written.
      ask.start = askedAt;
      const cursor = cursorText({ partitions: [AT_START], feed: feed.identity.name, from: askedAt.getTime() });
      stream.mark(withScope(cursor, ask.filter.scopeDigest));
    }
    while (!opened && !signal.aborted) opened = await sleep(RETRY_AFTER_MS, signal).then(open);
    using reading = opened;
    if (reading) await stream.pour(reading, signal, (items) => traffic.count(items));
  });
}
