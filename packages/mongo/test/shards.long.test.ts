import { amendCheckpoint } from "@kova-feed/lease";
import { startRelay } from "@kova-feed/mongo";
import { OutageTracker, withDependencies } from "@kova-feed/runtime";
import { adminCommand, hasMongos, memoryLogger, until } from "@kova-feed/testkit";
import { clusterKit } from "@kova-feed/testkit/cluster-kit";
import { finished, kovaFeed, owned, publishing } from "@kova-feed/testkit/kit";
import { describe, expect, test } from "vitest";

const isSkipped = !(await hasMongos());
const sorted = (ids) => ids.toSorted((a, b) => a - b);

describe.skipIf(isSkipped).each(["7.0", "8.0"])(
  "shards of MongoDB %s (skipped where there is no mongos)",
  (version) => {
    const kit = clusterKit({ version, routers: 2, spareShards: 3, args: [] });
    const transfer = (n) =>
      kit.transaction((options) =>
        kit.orders.insertMany(
          [
            { _id: n, sk: -1 },
            { _id: n + 0.5, sk: 1 },
          ],
          options,
        ),
      );
    const listening = async () => {
      const [batches, gaps] = [[], []];
      const onBatch = (batch) => batches.push(sorted(batch.map(({ id }) => id)));
      await kit.listen({ wholeTransactions: true, batchSize: 1, onBatch, onNotice: ({ reason }) => gaps.push(reason) });
      return { batches, gaps };
    };
    const withThirdShard = async (meanwhile) => {
      const shard = await kit.mongo.startShard();
      await kit.mongo.addShard(shard);
      await kit.move(100, shard.name);
      await meanwhile(shard);
      await kit.move(100, "s1");
      await kit.mongo.removeShard(shard);
      return shard;
    };

    test("G5: a shard without a relay is unhealthy, and its late relay publishes from when it joined", async () => {
      const relays = await Promise.all(kit.mongo.shards.map(({ uri }) => publishing(kit.config({ uri }))));
      const { batches, gaps } = await listening();
      await withThirdShard(async ({ name, uri }) => {
        await kit.orders.insertMany([1, 2].map((_id) => ({ _id, sk: 100 })));
        const problem = { code: "NO_RELAY", reason: expect.stringContaining(name) };
        await expect.poll(kit.status).toMatchObject({ healthy: false, problem });
        expect((await finished(kit.config(), "relay", "handover")).stderr).toContain(`${name} has no relay`);
        relays.push(await publishing(kit.config({ uri })));
        await expect.poll(() => [batches.flat(), gaps]).toEqual([[1, 2], []]);
        await expect.poll(kit.status).toMatchObject({ healthy: true });
      });
    });

    test("G5: a shard comes and goes under a router's relay, which also outlasts each router", async () => {
      const logger = memoryLogger();
      await publishing(kit.config(), logger);
      const { batches, gaps } = await listening();
      const shard = await withThirdShard(() => kit.orders.insertOne({ _id: 0, sk: 100 }));
      await transfer(1);
      await expect.poll(() => batches).toEqual([[0], [1, 1.5]]);
      await expect.poll(kit.status).toMatchObject({ healthy: true, shards: [{ name: "s0" }, { name: "s1" }] });
      expect(logger.lines.join()).not.toMatch(/Cursor not found|refused/);
      await shard.members[0].server.kill();
      for (const [index, { server }] of kit.mongo.routers.entries()) {
        await server.kill();
        await until("a transfer commits", () => transfer(2 + index));
        await expect.poll(() => batches).toHaveLength(3 + index);
        await server.start();
      }
      expect(gaps).toEqual([]);
    });

    test("G5: a shard that is removed while the relay is down stops it with that reason", async () => {
      const shard = await withThirdShard(async () => {
        await (await publishing(kit.config())).stop();
        await kit.orders.insertOne({ _id: 0, sk: 100 });
      });
      const reason = `the shard ${shard.name} was removed`;
      await expect(publishing(kit.config())).rejects.toThrow(reason);
      expect((await finished(kit.config(), "doctor")).stdout).toContain(reason);
      const { batches, gaps } = await listening();
      await publishing(kit.config({ on_history_lost: "skip" }));
      await transfer(1);
      await expect.poll(() => [gaps, batches]).toEqual([["history_lost"], [[1, 1.5]]]);
    });

    test("G10: a backlog with a slow commit is published whole, without being held to its end", async () => {
      await (await publishing(kit.config())).stop();
      const { batches, gaps } = await listening();
      const release = await kit.holdCommits(kit.mongo.shards[1]);
      const slow = transfer(0);
      await until("s0 has committed", () => kit.orders.findOne({ sk: -1 }));
      const timeNow = async () => (await kit.admin({ ping: 1 })).operationTime.t;
      const [began, between] = [await timeNow(), []];
      for (let _id = 1_000; (await timeNow()) < began + 4; _id++)
        between.push([(await kit.orders.insertOne({ _id, sk: -2 })).insertedId]);
      await release();
      await slow;
      for (const n of [1, 2]) await transfer(n);
      owned(startRelay(withDependencies({ config: kit.config(), logger: memoryLogger() }, { mostHeldBytes: 1 })));
      await expect.poll(() => batches).toEqual([[0, 0.5], ...between, [1, 1.5], [2, 2.5]]);
      expect(gaps).toEqual([]);
    });

    test("G5, G7: a handover that is killed halts the feed loudly, and goes on when it is run again", async () => {
      const relays = await Promise.all(kit.mongo.shards.map(({ uri }) => publishing(kit.config({ uri }))));
      const { batches } = await listening();
      const handover = owned(kovaFeed(kit.config(), "relay", "handover"));
      await until(
        "s0 is halted",
        async () => (await kit.feed.store.relay("s0").lease.read()).value.checkpoint.handover,
      );
      await handover.kill();
      await kit.orders.insertMany([
        { _id: 1, sk: -1 },
        { _id: 2, sk: 1 },
      ]);
      await expect.poll(kit.status).toMatchObject({ healthy: false });
      await expect(publishing(kit.config())).rejects.toThrow(/relay handover/);
      expect(await finished(kit.config(), "relay", "handover")).toMatchObject({ code: 0 });
      await Promise.all(relays.map(({ done }) => done));
      await publishing(kit.config());
      await kit.orders.insertOne({ _id: 3, sk: 1 });
      await expect.poll(() => sorted(batches.flat())).toEqual([1, 2, 3]);
    });

    test("a checkpoint that lists no shards goes on by itself, and later transactions are whole", async () => {
      await (await publishing(kit.config())).stop();
      const { lease } = kit.feed.store.relay("router");
      const asItWas = async ({ place: { shards, ...place }, stoppedCleanly, ...rest }) => ({ ...rest, place });
      await amendCheckpoint(lease, new OutageTracker(memoryLogger(), ""), asItWas);
      const { batches } = await listening();
      await transfer(1);
      await publishing(kit.config({ via_router: true }));
      await transfer(2);
      await expect
        .poll(() => [sorted(batches.flat()), batches.at(-1)])
        .toEqual([
          [1, 1.5, 2, 2.5],
          [2, 2.5],
        ]);
    });

    test("G5: a router's relay refuses the address of a shard or of the config servers", async () => {
      await (await publishing(kit.config({ name: "own" }))).stop();
      const [{ uri }] = kit.mongo.shards;
      await expect(publishing(kit.config({ name: "own", uri }))).rejects.toThrow(/has read a whole cluster/);
      await expect(publishing(kit.config({ uri: kit.mongo.config.uri }))).rejects.toThrow(/config server/);
    });

    test("G5: shards' relays that differ in include are unhealthy, and give a gap once they agree", async () => {
      const [s0, s1] = kit.mongo.shards.map(({ uri }) => ({ uri }));
      await publishing(kit.config(s0));
      const narrow = await publishing(kit.config({ ...s1, include: [`${kit.name}.other`] }));
      const { gaps } = await listening();
      await expect
        .poll(kit.status)
        .toMatchObject({ healthy: false, problem: { reason: expect.stringContaining("differ in include") } });
      await narrow.stop();
      await publishing(kit.config(s1));
      await expect.poll(() => gaps).toEqual(["unpublished"]);
      await expect.poll(kit.status).toMatchObject({ healthy: true });
    });

    test("status names a shard that is down", async () => {
      await publishing(kit.config());
      const { server } = kit.mongo.shards[1].members[0];
      await server.kill();
      await expect
        .poll(async () => (await kit.status()).relays[0].problem?.reason)
        .toContain("The shard s1 has no primary");
      await server.start();
      await expect.poll(kit.status).toMatchObject({ healthy: true });
    });
  },
);

describe.skipIf(isSkipped)("shards with access control (skipped where there is no mongos)", () => {
  const kit = clusterKit({ auth: true });
  const asReader = (uri) => uri.replace("root:root", `${kit.name}:secret`);
  const createReader = async (uri) => {
    const privileges = [
      { resource: { db: kit.name, collection: "" }, actions: ["find", "changeStream", "listCollections"] },
    ];
    await adminCommand(uri, { createRole: kit.name, privileges, roles: [] });
    await adminCommand(uri, { createUser: kit.name, pwd: "secret", roles: [kit.name] });
  };

  test("a router's relay is refused without inprog and listShards, and needs no more than those", async () => {
    await createReader(kit.mongo.uri);
    const config = kit.config({ uri: asReader(kit.mongo.uri) });
    for (const action of ["listShards", "inprog"]) {
      await expect(publishing(config)).rejects.toMatchObject({
        code: "FORBIDDEN",
        fix: expect.stringContaining(action),
      });
      expect((await finished(config, "doctor")).stdout).toMatch(/FAIL +MongoDB (shards|commits)/);
      await kit.admin({
        grantPrivilegesToRole: kit.name,
        privileges: [{ resource: { cluster: true }, actions: [action] }],
      });
    }
    await publishing(config);
    await kit.transaction((options) => kit.orders.insertMany([{ sk: -1 }, { sk: 1 }], options));
    expect(await kit.published()).toHaveLength(2);
    expect((await finished(config, "doctor")).stdout).toMatch(/ok +MongoDB commits/);
  });

  test("a shard's relay that may not ask for the others is unhealthy, and stops at a sharded collection's write", async () => {
    const [{ uri }] = kit.mongo.shards[0].members;
    await createReader(uri);
    const config = kit.config({ uri: asReader(uri), images: "optional" });
    const relay = await publishing(config);
    expect(relay.status().problem).toMatchObject({ code: "FORBIDDEN" });
    await kit.orders.insertOne({ _id: 1, sk: -1 });
    await expect(relay.done).rejects.toThrow(/clusterMonitor/);
    await adminCommand(uri, { grantRolesToUser: kit.name, roles: ["clusterMonitor"] });
    await publishing(config);
    await expect.poll(kit.feed.records).toMatchObject([{ id: 1 }]);
  });
});
