import { type Parts, serveStatus } from "@kova-feed/gateway/process-status";
import type { FeedSection, Logger } from "@kova-feed/protocol";

/** The variable is named since two processes on one machine often share their file. */
const KEY = "feed.status_address, or KOVA_FEED_STATUS_ADDRESS for this process alone,";

/** Undefined if the config has no `status_address`. */
export async function serveParts(
  parts: Parts,
  { config, logger }: { config: FeedSection; logger: Logger },
): Promise<AsyncDisposable | undefined> {
  if (!config.status_address) return undefined;
  const server = await serveStatus(config.status_address, KEY, parts);
  logger.info({ url: server.url }, `Serving /healthz and /metrics on ${server.url}`);
  return server;
}
