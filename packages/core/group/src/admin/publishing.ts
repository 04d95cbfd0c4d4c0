import { readLease } from "@kova-feed/lease";
import { readHookTerms, relayStateIn, type Store } from "@kova-feed/log";
import { isPublishedAmong, type NamedRelay } from "./coverage.ts";

/** Gives a test of a collection or `db.*`. It holds wherever that cannot be known, and a hook publishes whatever it is given. */
export async function readWhatIsPublished(store: Store): Promise<(ns: string) => boolean> {
  const names = await store.list("relay");
  if (names.length === 0 || (await readHookTerms(store.hookTerms())).length > 0) return () => true;
  const relays: NamedRelay[] = [];
  for (const name of names) {
    const { value } = await readLease(store.relay(name).lease);
    relays.push({ name, state: value ? relayStateIn(value.checkpoint) : {} });
  }
  return (ns) => isPublishedAmong(ns, relays);
}
