import { join, resolve } from "node:path";
import { KEEP_APART } from "@kova-feed/change-stream";
import { isLoopback, type Settings, settingsOf } from "@kova-feed/config";
import { parseAddresses } from "@kova-feed/iggy";
import { MEMORY_BYTES, type MemoryBroker, type Streams, startMemoryBroker } from "@kova-feed/iggy-model";
import { FeedError, isFeedError } from "@kova-feed/protocol";
import { digestOf, stateDirectory } from "@kova-feed/runtime";
import type { Call } from "../call.ts";
import { keepSaving, readBroker } from "../dev/saved-broker.ts";
import { run } from "./run.ts";

const BEGIN_ANEW = "To begin anew, run `kova-feed dev --reset`.";

export async function dev(call: Call, { reset = false }): Promise<void> {
  const { logger } = call;
  const config = { http: {}, ...call.readConfig() };
  const settings = settingsOf(config);
  const url = brokerUrl(settings);
  const path = join(
    stateDirectory(),
    "dev",
    `${digestOf(`${resolve(call.configPath)} ${url.host}`).slice(0, 16)}.json`,
  );
  const broker = await listenAt(url, settings, reset ? lastingIn(path, settings) : earlierIn(path));
  const saving = new AbortController();
  const saved = keepSaving(broker.streams, path, logger, saving.signal);
  logger.warn(
    {},
    `This is not for production. A broker in memory stands in for Iggy at ${url.origin}. It keeps only the last ${MEMORY_BYTES / 2 ** 20} MB of records, and a crash can lose the latest. A copy in ${path} carries it over a restart.`,
  );
  try {
    await run({ ...call, readConfig: () => config });
  } catch (error) {
    // The saved checkpoint is of a MongoDB that has been replaced, or has moved on too far.
    const isOfCheckpoint = isFeedError(error) && (error.code === "HISTORY_LOST" || error.fix.includes(KEEP_APART));
    throw isOfCheckpoint ? withReset(error) : error;
  } finally {
    await broker.stop();
    saving.abort();
    await saved;
  }
}

function brokerUrl({ addresses }: Settings): URL {
  const [url, ...others] = parseAddresses(addresses);
  if (url.protocol === "http:" && isLoopback(url.hostname) && others.length === 0) return url;
  throw new FeedError(
    "BAD_CONFIG",
    "dev serves its broker only over plain HTTP, at one address of this machine.",
    'Set feed.address or KOVA_FEED_ADDRESS to one like "http://127.0.0.1:3090". With a real Iggy, use `kova-feed run`.',
  );
}

async function listenAt(url: URL, { credentials }: Settings, streams: Streams): Promise<MemoryBroker> {
  try {
    const host = url.hostname.replace(/^\[|\]$/g, "");
    return await startMemoryBroker({ credentials, streams, host, port: Number(url.port || 80) });
  } catch (error) {
    const reason = `dev cannot serve its broker at ${url.host} (${(error as NodeJS.ErrnoException).code}).`;
    const fix =
      "If Iggy is there, use `kova-feed run`. Otherwise stop what has the port, or give feed.address another.";
    throw new FeedError("BAD_CONFIG", reason, fix);
  }
}

function earlierIn(path: string): Streams {
  try {
    return readBroker(path);
  } catch (error) {
    throw withReset(error);
  }
}

/** What outlasts a reset: the feed's id, so that a copy reloads its tables and does not take them for another feed's. */
function lastingIn(path: string, { stream, topic }: Settings): Streams {
  try {
    const id = readBroker(path).get(stream)?.get(`${topic}.id`);
    return new Map(id && [[stream, new Map([[id.name, id]])]]);
  } catch {
    return new Map();
  }
}

function withReset(error: unknown): unknown {
  return isFeedError(error) ? new FeedError(error.code, error.reason, BEGIN_ANEW) : error;
}
