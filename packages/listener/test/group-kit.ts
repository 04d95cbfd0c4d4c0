import { GroupAdmin, groupReports } from "@kova-feed/group";
import { FaultProxy, memoryLogger, rawFeed, startIggy } from "@kova-feed/testkit";
import { beforeAll, beforeEach, onTestFinished } from "vitest";
import { listen } from "../src/index.ts";

export const change = (id, lsn, more) => ({
  op: "update",
  ns: "db.c",
  id,
  before: { n: 0 },
  after: { n: lsn },
  lsn,
  ...more,
});
export const headed = (record, header) => ({ payload: Buffer.from(JSON.stringify(record)), header });

/** One Iggy for the file and a topic for each test. `join` notes each change's lsn and each notice's reason or kind. */
export function groupKit(iggyOptions) {
  const kit = {};
  beforeAll(async () => {
    kit.iggy = await startIggy(iggyOptions);
    return () => kit.iggy[Symbol.asyncDispose]();
  });
  beforeEach(async () => {
    const feed = await rawFeed(kit.iggy);
    const listeners = [];
    Object.assign(kit, { feed, seen: [], logger: memoryLogger() });
    kit.join = async (options = {}) => {
      const handlers = {
        onChange: options.onBatch ? undefined : ({ lsn }) => kit.seen.push(lsn),
        onNotice: ({ kind, reason }) => kit.seen.push(reason ?? kind),
      };
      const defaults = { config: feed.config, group: "g", from: "start", logger: kit.logger, stopTimeoutMs: 5_000 };
      return listeners[listeners.push(await listen({ ...defaults, ...handlers, ...options })) - 1];
    };
    kit.admin = (group = "g") => GroupAdmin.open(feed.store, group, kit.logger);
    kit.deadLetters = async () => {
      const letters = [];
      for await (const letter of (await kit.admin()).deadLetters()) letters.push(letter);
      return letters;
    };
    kit.letterTopics = async () => {
      const names = feed.store.letterGenerationsIn(await feed.store.topicNames(), "g");
      return names.map((name) => feed.store.letters(name, 3));
    };
    kit.report = async () => (await groupReports(feed.store))[0];
    /** A proxy in front of the HTTP API, and the config that goes through it. */
    kit.proxied = async () => {
      const proxy = await FaultProxy.start(kit.iggy.httpPort);
      onTestFinished(() => proxy[Symbol.asyncDispose]());
      return { proxy, config: { ...feed.config, address: proxy.inFrontOf(kit.iggy.httpUrl) } };
    };
    return () => Promise.all(listeners.map((listener) => listener.stop())).then(feed[Symbol.asyncDispose]);
  });
  return kit;
}

export function gate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
