import { FeedError, type FeedSection } from "@kova-feed/protocol";
import { AbortScope } from "@kova-feed/runtime";
import type { Call } from "../call.ts";

/** One part that fails stops the others too, so that a supervisor hears of it. */
export async function run(call: Call): Promise<void> {
  const config = call.readConfig();
  const parts = await partsOf(config);
  if (parts.length === 0) {
    const fix = "Add [feed.relay], [feed.http], [[feed.webhook]] or [[feed.copy]]. A relay also needs enabled = true.";
    throw new FeedError("BAD_CONFIG", `${call.configPath} has nothing to run.`, fix);
  }
  if (config.relay && !config.enabled) call.logger.warn({}, "The relay is off: set enabled = true under [feed].");
  using scope = new AbortScope(call.stopSignal());
  const shared = { ...call, readConfig: () => config, stopSignal: () => scope.signal };
  const runs = parts.map((part) => part(shared));
  await Promise.all(runs).finally(() => {
    scope.abort();
    return Promise.allSettled(runs);
  });
}

async function partsOf({ enabled, relay, http, webhook = [], copy = [] }: FeedSection) {
  const parts: ((call: Call) => Promise<void>)[] = [];
  if (relay && enabled) parts.push((await import("./relay.ts")).relay);
  if (http || webhook.length > 0) parts.push((await import("./serve.ts")).serve);
  if (copy.length > 0) parts.push((await import("./copy.ts")).copy);
  return parts;
}
