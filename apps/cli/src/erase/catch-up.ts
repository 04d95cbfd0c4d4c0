import { endsOf, feedStatus, groupReport, hasPassed } from "@kova-feed/group";
import type { Store } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { sleep } from "@kova-feed/runtime";

const WAIT_MS = 60_000;
const LOOK_EVERY_MS = 250;
/** A publisher tells its lag each second, and in whole seconds. */
const LAG_KNOWN_WITHIN_SECONDS = 2;

/** Resolves once these groups have handled every write that was committed before the call. */
export async function catchUp(store: Store, groups: readonly string[]): Promise<void> {
  const startMs = performance.now();
  const waitFor = async (obstacle: () => Promise<string | undefined>) => {
    for (let found = await obstacle(); found; found = await sleep(LOOK_EVERY_MS).then(obstacle)) {
      if (performance.now() - startMs < WAIT_MS) continue;
      const fix = "Have it run until `kova-feed status` shows no lag, and try again.";
      throw new FeedError("BUSY", `Nothing was erased. ${found}, and could still add to a history.`, fix);
    }
  };
  await waitFor(async () => {
    const waitedSeconds = (performance.now() - startMs) / 1000;
    const { relays, hooks } = await feedStatus(store);
    const late = [...relays, ...hooks].find(
      ({ healthy, lagSeconds }) => !healthy || lagSeconds + LAG_KNOWN_WITHIN_SECONDS > waitedSeconds,
    );
    return late && `The publisher ${JSON.stringify(late.name)} is behind or down`;
  });
  const ends = await endsOf(store);
  for (const group of groups) {
    await waitFor(async () => {
      const isLoading = (await groupReport(store, group)).progress !== undefined;
      const isThrough = !isLoading && (await hasPassed(store, group, ends));
      return isThrough ? undefined : `The group ${JSON.stringify(group)} is behind or down`;
    });
  }
}
