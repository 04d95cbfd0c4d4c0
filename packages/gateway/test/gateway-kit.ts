import { memoryLogger, rawFeed, startIggy } from "@kova-feed/testkit";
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
