import { Parts, watchFeed } from "@kova-feed/gateway/process-status";
import { FeedError, type FeedSection } from "@kova-feed/protocol";
import { AbortScope } from "@kova-feed/runtime";
import type { Call } from "../call.ts";
import { serveParts } from "../status-address.ts";

interface Command {
  /** The parts that it adds to the process's health. */
  names: string[];
  start(call: Call, parts: Parts): Promise<void>;
}

/** One part that fails stops the others too, so that a supervisor hears of it. */
export async function run(call: Call): Promise<void> {
  const { logger } = call;
  const config = call.readConfig();
  const commands = await commandsOf(config);
  if (commands.length === 0) {
    const fix = "Add [feed.relay], [feed.http], [[feed.webhook]] or [[feed.copy]]. A relay also needs enabled = true.";
    throw new FeedError("BAD_CONFIG", `${call.configPath} has nothing to run.`, fix);
  }
  if (config.relay && !config.enabled) logger.warn({}, "The relay is off: set enabled = true under [feed].");
  using scope = new AbortScope(call.stopSignal());
  const names = commands.flatMap((command) => command.names);
  const parts = new Parts(names);
  await using server = await serveParts(parts, { config, logger });
  // A gateway reads the feed's status already.
  const needsWatch = server !== undefined && !names.includes("gateway");
  await using _watch = needsWatch ? await watchFeed(parts, { of: "feed" }, { config, logger }) : undefined;
  const shared = { ...call, readConfig: () => config, stopSignal: () => scope.signal };
  const runs = commands.map((command) => command.start(shared, parts));
  await Promise.all(runs).finally(() => {
    scope.abort();
    return Promise.allSettled(runs);
  });
}

async function commandsOf({ enabled, relay, http, webhook = [], copy = [] }: FeedSection): Promise<Command[]> {
  const commands: Command[] = [];
  if (relay && enabled) commands.push({ names: ["relay"], start: (await import("./relay.ts")).relay });
  if (http || webhook.length > 0) commands.push({ names: ["gateway"], start: (await import("./serve.ts")).serve });
  if (copy.length > 0) {
    const { groupsOf, runCopies } = await import("./copy.ts");
    const names = copy.map(({ name }) => name);
    commands.push({ names: groupsOf(names), start: (call, parts) => runCopies(call, names, parts) });
  }
  return commands;
}
