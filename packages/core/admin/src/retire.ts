import { readLease } from "@kova-feed/lease";
import type { Store } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { clock } from "@kova-feed/runtime";
import { liveHolder } from "./health.ts";

/** Deletes a stopped relay's lease and checkpoint, so that the feed's health no longer waits for it. */
export async function retireRelay(store: Store, name: string): Promise<void> {
  if (!(await store.list("relay")).includes(name)) {
    throw new FeedError("NOT_FOUND", `There is no relay ${JSON.stringify(name)}.`, "`kova-feed status` lists them.");
  }
  const { topic, lease } = store.relay(name);
  const holder = liveHolder(await readLease(lease), clock.wallTime());
  if (holder) {
    const reason = `The relay ${JSON.stringify(name)} is running, as ${holder}.`;
    throw new FeedError("BUSY", reason, "Stop it and its standbys first.");
  }
  await topic.delete();
}
