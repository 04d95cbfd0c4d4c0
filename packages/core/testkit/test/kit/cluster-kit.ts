import { feedStatus } from "@kova-feed/group";
import { listen } from "@kova-feed/listener";
import { adminCommand, memoryLogger, startCluster } from "@kova-feed/testkit";
import { owned, relayKit } from "@kova-feed/testkit/kit";
import { beforeEach, onTestFinished } from "vitest";

/** The relay's kit on two shards. `orders` is sharded by `sk`: below 0 on s0, and from 0 and from 100 on s1. */
export function clusterKit(options = {}) {
  // So that nothing but the relay's nudges moves an idle shard on.
  const args = ["--setParameter", "writePeriodicNoops=false"];
  const kit = relayKit(() => startCluster({ args, ...options }));
  kit.admin = (command) => kit.mongo.client.db("admin").command(command);
  kit.move = (sk, to) => kit.admin({ moveChunk: kit.ns, find: { sk }, to, _waitForDelete: true });
  kit.status = () => feedStatus(kit.feed.store);
  kit.listen = async (more) =>
    owned(await listen({ config: kit.feed.config, group: "g", logger: memoryLogger(), ...more }));
  /** Gives the function that lets the shard commit again. */
  kit.holdCommits = async ({ members: [{ uri }] }) => {
    const failPoint = (mode) => adminCommand(uri, { configureFailPoint: "hangBeforeCommitingTxn", mode });
    await failPoint("alwaysOn");
    onTestFinished(() => failPoint("off"));
    return () => failPoint("off");
  };
  beforeEach(async () => {
    await kit.admin({ shardCollection: kit.ns, key: { sk: 1 } });
    for (const sk of [0, 100]) await kit.admin({ split: kit.ns, middle: { sk } });
    await kit.move(-1, "s0");
    for (const sk of [1, 100]) await kit.move(sk, "s1");
  });
  return kit;
}
