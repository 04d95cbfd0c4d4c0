import { readLease } from "@kova-feed/lease";
import { type Deployment, type RelayState, readsShard, relayStateIn, type Store } from "@kova-feed/log";

/** The relays of the other shards of this one's cluster. Empty unless this is a shard. */
export async function fellowsOf(store: Store, { shard, shards = [] }: Deployment): Promise<RelayState[]> {
  if (shard === undefined) return [];
  const others = shards.filter(({ name }) => name !== shard);
  const fellows: RelayState[] = [];
  for (const name of await store.list("relay")) {
    const { value } = await readLease(store.relay(name).lease);
    const state = value && relayStateIn(value.checkpoint);
    if (state && others.some((other) => readsShard(state.deployment, other))) fellows.push(state);
  }
  return fellows;
}
