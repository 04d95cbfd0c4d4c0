import type { RawFeed } from "@kova-feed/testkit";
import { expectInTopic, interleave, leaveCheckpoint, measure, openArena, type Plan, scaled } from "../arena.ts";
import { createOrders, type Workload, writeBacklog } from "../backlog.ts";
import { debezium } from "../debezium.ts";
import { cpuSecondsOf } from "../host.ts";
import { otherCheckout } from "../other-checkout.ts";
import { type Row, rateRows, rowsOf } from "../rows.ts";

export const MAIN: Workload = { name: "Relay, 1 KB", documents: 40_000, sizeBytes: 1_000 };
const OTHER_RELAY = "the other checkout's relay";
const OTHER_LISTENER = "the other checkout's listener";

/** The relay beside its peers on one backlog, and then a listener beside a bare loop on what the relay published. */
export async function throughput(
  plan: Plan & { debezium: boolean; against?: string },
  workload: Workload,
): Promise<Row[]> {
  const other = plan.against === undefined ? undefined : await otherCheckout(plan.against);
  await using arena = await openArena();
  const documents = scaled(plan, workload.documents);
  const events = documents * 3;
  const orders = await createOrders(arena.mongo.client);
  const relay = { uri: arena.mongo.uri, ...(workload.include && { include: workload.include }) };
  const feedsAfter = async (leave: typeof leaveCheckpoint) => {
    const made = await Promise.all(Array.from({ length: plan.repeats }, () => arena.feed({ relay })));
    await Promise.all(made.map(({ config }) => leave(config)));
    return made;
  };
  const feeds = await feedsAfter(leaveCheckpoint);
  const otherFeeds = other ? await feedsAfter(other.leaveCheckpoint) : [];
  const start = await writeBacklog(arena.mongo.client, orders, { ...workload, documents });
  const job = { config: (feeds[0] as RawFeed).config, start, events };
  const intoIggy = async (contestant: string, feed: RawFeed, run = measure) => {
    const measured = await run(contestant, { ...job, config: feed.config });
    await expectInTopic(feed, events);
    return measured;
  };
  const mongodMicros = { "the limit": [] as number[], relay: [] as number[] };
  const onMongod = async <T>(subject: keyof typeof mongodMicros, run: () => Promise<T>) => {
    const { pid } = (await arena.mongo.primary()).server;
    const before = cpuSecondsOf(pid);
    return run().finally(() => mongodMicros[subject].push(((cpuSecondsOf(pid) - before) * 1e6) / events));
  };
  const peer = plan.debezium && workload === MAIN ? await debezium() : undefined;
  if (plan.debezium && workload === MAIN && !peer) console.error("Debezium is left out: it needs java and mvn.");

  // Unmeasured, so that every contestant finds the backlog in MongoDB's cache.
  await measure("limit", job);
  const relayed = await interleave(plan, {
    "the limit": () => onMongod("the limit", () => measure("limit", job)),
    relay: (round) => onMongod("relay", () => intoIggy("relay", feeds[round] as RawFeed)),
    ...(other && { [OTHER_RELAY]: (round: number) => intoIggy("relay", otherFeeds[round] as RawFeed, other.measure) }),
    ...(!workload.include && { "driver and EJSON": async () => intoIggy("driver", await arena.feed()) }),
    ...(peer && { "Debezium, no sink": () => peer(job) }),
  });
  const { [OTHER_RELAY]: othersRounds, ...ownRounds } = relayed;
  const rows = [...rateRows(workload.name, ownRounds), ...rowsOf(`${workload.name}: mongod`, "µs/event", mongodMicros)];
  if (othersRounds) {
    rows.push(...rateRows(`${workload.name}, by commit`, { [OTHER_RELAY]: othersRounds, relay: relayed.relay ?? [] }));
  }
  if (workload !== MAIN) return rows;
  const { [OTHER_LISTENER]: heardByOther, ...heard } = await interleave(plan, {
    "bare loop": () => measure("bare-poll", job),
    listener: () => measure("listener", job),
    ...(other && { [OTHER_LISTENER]: () => other.measure("listener", job) }),
  });
  rows.push(...rateRows("Listener, 1 KB", heard));
  if (heardByOther) {
    rows.push(
      ...rateRows("Listener, 1 KB, by commit", { [OTHER_LISTENER]: heardByOther, listener: heard.listener ?? [] }),
    );
  }
  return rows;
}
