import { readLease, seedCheckpoint } from "@kova-feed/lease";
import type { Store } from "@kova-feed/log";
import { FeedError, type Logger } from "@kova-feed/protocol";
import { OutageTracker } from "@kova-feed/runtime";

/** What a relay's checkpoint says of one topic only. */
const OF_THE_TOPIC = ["ends", "backfill", "load", "upgradedAtEpoch"];

/** Has the stopped relays of one topic go on in another, from where they were. Gives their names. */
export async function continueRelays(from: Store, to: Store, logger: Logger): Promise<string[]> {
  const [old, names] = [JSON.stringify(from.records.name), await from.list("relay")];
  if (from.records.name === to.records.name) {
    throw new FeedError("BAD_OPTION", `${old} is the config's own topic.`, "Set feed.topic to the new topic first.");
  }
  if (names.length === 0) throw new FeedError("NOT_FOUND", `The topic ${old} has no relay.`, "Check its name.");
  const checkpoints = new Map<string, object>();
  for (const name of names) {
    const { value } = await readLease(from.relay(name).lease);
    // One that was killed has published beyond its checkpoint, and those writes would be in both topics.
    if (value?.holder) {
      const reason = `The relay ${JSON.stringify(name)} of ${old} is running, or did not stop cleanly.`;
      throw new FeedError("BUSY", reason, "Stop it with SIGTERM once it shows no lag, and its standbys before it.");
    }
    const kept = Object.entries(value?.checkpoint ?? {}).filter(([key]) => !OF_THE_TOPIC.includes(key));
    if (value) checkpoints.set(name, { ...Object.fromEntries(kept), upgradedAtEpoch: 0 });
  }
  await to.ensure();
  const outages = new OutageTracker(logger, "Iggy answers again.");
  for (const [name, checkpoint] of checkpoints) {
    const { lease } = to.relay(name);
    await seedCheckpoint(lease, outages, async () => checkpoint);
    if (JSON.stringify((await readLease(lease)).value?.checkpoint) === JSON.stringify(checkpoint)) continue;
    const reason = `The relay ${JSON.stringify(name)} has already run on "${to.records.name}".`;
    throw new FeedError("BUSY", reason, "Continue in a topic on which no relay has run.");
  }
  return [...checkpoints.keys()];
}
