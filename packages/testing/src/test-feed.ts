import { checkConfig, settingsOf } from "@kova-feed/config";
import { openStore } from "@kova-feed/iggy";
import { MEMORY_BYTES, startMemoryBroker } from "@kova-feed/iggy-model";
import { type Relay, startRelay } from "@kova-feed/mongo";
import { type FeedConfig, FeedError, type FeedSection, type Logger } from "@kova-feed/protocol";
import {
  AbortScope,
  clock,
  collectLocalWork,
  loggerOf,
  randomText,
  refuseUnknownKeys,
  sleep,
} from "@kova-feed/runtime";
import { settle } from "./settle.ts";

export interface TestFeedOptions {
  /** A replica set or a cluster. Without it there is no relay: give `feed.config` to `createPublisher`. */
  mongoUri?: string | undefined;
  /** The application's `[feed]` section, for its redaction, partitions and collections. Its servers are never contacted. */
  config?: FeedSection;
  logger?: Logger;
}

export interface TestFeed extends AsyncDisposable {
  /** For `listen`, `createPublisher` and the rest. */
  config: FeedConfig;
  /** Resolves once every running listener has handled every write so far. Rejects with the cause after `timeoutMs` (default 20,000). */
  settled(options?: { timeoutMs?: number }): Promise<void>;
  /** Stop the listeners first. Never rejects. */
  stop(): Promise<void>;
}

const START_WITHIN_MS = 20_000;
const SETTLE_WITHIN_MS = 20_000;
const LOOK_EVERY_MS = 20;
const NOT_FOR_PRODUCTION = `This test feed is not for production. It keeps the last ${MEMORY_BYTES / 2 ** 20} MB of records, in memory.`;

let hasWarned = false;

/** A feed of its own, on a broker in memory. It is for tests, and not for production. */
export async function startTestFeed(options: TestFeedOptions = {}): Promise<TestFeed> {
  refuseUnknownKeys(options, ["mongoUri", "config", "logger"], "the options of startTestFeed", "BAD_OPTION");
  if ("mongoUri" in options && !options.mongoUri) {
    const fix = "Give a replica set's address. For a commit hook, leave the key out.";
    throw new FeedError("BAD_OPTION", "mongoUri is empty, so no write would arrive.", fix);
  }
  const logger = loggerOf(options.logger);
  const credentials = { username: "test", password: randomText(12) };
  const shared = sharedWith(options);
  if (!hasWarned) logger.warn({}, NOT_FOR_PRODUCTION);
  hasWarned = true;

  const broker = await startMemoryBroker({ credentials });
  const address = `http://127.0.0.1:${broker.port}`;
  const config: FeedConfig = { ...shared, ...credentials, address, enabled: true, spool_dir: false };
  const local = collectLocalWork(address);
  const scope = new AbortScope();
  const store = await openStore(settingsOf(config), logger);
  let relay: Relay | undefined;
  let stopped: Promise<void> | undefined;
  const end = async () => {
    scope.abort(new FeedError("BAD_OPTION", "The test feed has been stopped.", "Start another."));
    local[Symbol.dispose]();
    await relay?.stop();
    await store.close();
    await broker.stop();
  };
  const stop = () => {
    stopped ??= end();
    return stopped;
  };
  try {
    await store.ensure();
    relay = config.relay && startRelay({ config, logger });
    if (relay) await untilPublishing(relay);
  } catch (error) {
    await stop();
    throw error;
  }
  const settled: TestFeed["settled"] = ({ timeoutMs = SETTLE_WITHIN_MS } = {}) =>
    settle({ store, relay, local: local.all, timeoutMs, signal: scope.signal });
  return { config, settled, stop, [Symbol.asyncDispose]: stop };
}

/** Webhooks, copies and every address are left out, so that a test cannot reach production through its config. */
function sharedWith({ mongoUri, config = {} }: TestFeedOptions): FeedConfig {
  const { stream, topic, partitions, redact, relay } = checkConfig(config);
  const { include, exclude, outbox, numbers } = relay ?? {};
  const ownRelay = mongoUri && { uri: mongoUri, images: "enable", include, exclude, outbox, numbers };
  // Through JSON, which drops the keys that are undefined.
  const shared = JSON.parse(JSON.stringify({ stream, topic, partitions, redact, relay: ownRelay }));
  return checkConfig(shared) as FeedConfig;
}

async function untilPublishing(relay: Relay): Promise<void> {
  const deadlineMs = clock.now() + START_WITHIN_MS;
  const { done } = relay;
  while (relay.status().state !== "publishing") {
    const { problem } = relay.status();
    if (clock.now() >= deadlineMs) {
      const reason = `The test feed's relay has not started in ${START_WITHIN_MS / 1000} s. ${problem?.reason ?? "The server is not primary."}`;
      throw new FeedError("UNREACHABLE", reason, problem?.fix ?? "Give the primary's address, or the whole set's.");
    }
    await Promise.race([done, sleep(LOOK_EVERY_MS)]);
  }
}
