// Reads the feed's metrics from Iggy, for a process that has no gateway to do so.

import { settingsOf } from "@kova-feed/config";
import { type FeedStatus, feedStatus, groupReport } from "@kova-feed/group";
import { openStore } from "@kova-feed/iggy";
import type { Store } from "@kova-feed/log";
import type { FeedSection, Logger } from "@kova-feed/protocol";
import { AbortScope, problemOf } from "@kova-feed/runtime";
import { feedSamples, groupSamples } from "./feed-samples.ts";
import { GapTally } from "./gap-tally.ts";
import type { Parts } from "./parts.ts";
import { StatusWatch } from "./status-watch.ts";

export type Watched = { of: "feed" } | { of: "groups"; names: readonly string[] };

export async function watchFeed(
  parts: Parts,
  watched: Watched,
  { config, logger }: { config: FeedSection; logger: Logger },
): Promise<AsyncDisposable> {
  const store = await openStore(settingsOf(config), logger);
  const scope = new AbortScope();
  const read = () => (watched.of === "feed" ? feedStatus(store, config) : statusOfGroups(store, watched.names));
  const status = new StatusWatch(read, { refresh: (signal) => store.records.info({ signal }) });
  void status.start(scope.signal);
  if (watched.of === "feed") {
    const gaps = new GapTally(store.notices.log(0), scope.signal);
    parts.addFeedSamples(async () => feedSamples(await status.forMetrics()));
    parts.addFeedSamples(() => gaps.samples());
  } else {
    parts.addFeedSamples(async () => groupSamples((await status.forMetrics()).groups));
  }
  return {
    [Symbol.asyncDispose]() {
      scope[Symbol.dispose]();
      return store.close();
    },
  };
}

/** Never rejects, like `feedStatus`. A group that has not been made yet has no report. */
async function statusOfGroups(store: Store, names: readonly string[]): Promise<FeedStatus> {
  try {
    const made = (await store.list("group")).filter((name) => names.includes(name));
    const groups = await Promise.all(made.map((name) => groupReport(store, name)));
    return { healthy: groups.every(({ healthy }) => healthy), relays: [], hooks: [], groups };
  } catch (error) {
    return { healthy: false, problem: problemOf(error), relays: [], hooks: [], groups: [] };
  }
}
