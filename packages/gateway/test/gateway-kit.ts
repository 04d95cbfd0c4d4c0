import { once } from "node:events";
import { get as httpGet } from "node:http";
import { memoryLogger, rawFeed, startIggy, until } from "@kova-feed/testkit";
import { beforeAll, beforeEach, onTestFinished } from "vitest";
import { startGateway } from "../src/index.ts";

export const record = (lsn, more) => ({
  op: "update",
  ns: "db.c",
  id: lsn,
  before: { n: 0 },
  after: { n: lsn },
  lsn,
  ...more,
});
export const headed = (value, lsn = value.lsn) => ({
  payload: Buffer.from(JSON.stringify(value)),
  header: `1 ra 1 ${lsn} 0 0`,
});

export function gatewayKit() {
  const kit = {};
  beforeAll(async () => {
    kit.iggy = await startIggy();
    return () => kit.iggy[Symbol.asyncDispose]();
  });
  beforeEach(async () => {
    const feed = await rawFeed(kit.iggy);
    Object.assign(kit, { feed, logger: memoryLogger() });
    kit.serve = async (more = {}) => {
      const config = { ...feed.config, ...more, http: { address: "127.0.0.1:0", ...more.http } };
      const gateway = await startGateway({ config, logger: kit.logger });
      onTestFinished(gateway.stop);
      const get = (path, query, headers) => fetch(`${gateway.url}${path}?${new URLSearchParams(query)}`, { headers });
      return { ...gateway, get, changes: async (query) => (await get("/v1/changes", query)).json() };
    };
    return () => feed[Symbol.asyncDispose]();
  });
  return kit;
}

/** Resolves once the stream has given its first cursor. */
export async function eventsFrom({ url }, query) {
  const request = httpGet(`${url}/v1/events?${new URLSearchParams(query)}`, { agent: false });
  const close = () => void request.destroy();
  onTestFinished(close);
  const [response] = await once(request, "response");
  const stream = { items: [], cursors: [], cursor: undefined, response, close };
  stream.ended = new Promise((resolve) => response.on("close", resolve));
  let rest = "";
  response.setEncoding("utf8").on("error", () => {});
  response.on("data", (chunk) => {
    const events = (rest + chunk).split("\n\n");
    rest = events.pop();
    for (const event of events) {
      const [id, data] = [/^id: (.*)/m, /^data: (.*)/m].map((field) => field.exec(event)?.[1]);
      stream.cursor = id ?? stream.cursor;
      if (data) stream.items.push(JSON.parse(data));
      if (data) stream.cursors.push(id);
    }
  });
  await until("the stream has a cursor", () => stream.cursor);
  return stream;
}
