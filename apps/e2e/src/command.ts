import { createRequire } from "node:module";
import type { FeedSection } from "@kova-feed/protocol";
import { Child, configFile } from "@kova-feed/testkit";

export const COMMAND = createRequire(import.meta.url).resolve("@kova-feed/cli/bin/kova-feed.js");

/** Runs the built `kova-feed` command. */
export function kovaFeed(config: FeedSection, ...args: string[]): Child {
  return new Child([COMMAND, ...args, "--config", configFile(config)]);
}

/** How often a relay has begun to publish. */
export function sessionsOf(relay: Child): number {
  return relay.stderr.split('"msg":"publishing"').length - 1;
}
