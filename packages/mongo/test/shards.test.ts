import { annotate } from "@kova-feed/mongo";
import { startCopy, verifyCopy } from "@kova-feed/postgres";
import { hasMongos, hasPostgres, memoryLogger, startPostgres, until } from "@kova-feed/testkit";
import { clusterKit } from "@kova-feed/testkit/cluster-kit";
import { brief, finished, owned, publishing } from "@kova-feed/testkit/kit";
import { watch } from "@kova-feed/watcher";
import { describe, expect, test } from "vitest";

const withPostgres = await hasPostgres();

describe.skipIf(!(await hasMongos()))("two shards (skipped where there is no mongos)", () => {
  const kit = clusterKit();
  const relaysOfShards = () => Promise.all(kit.mongo.shards.map(({ uri }) => publishing(kit.config({ uri }))));

  test.each([
    ["a relay for each shard", relaysOfShards, ["delete left", "insert left"]],
    ["a router's relay", () => publishing(kit.config()), ["update left"]],
  ])("G2, G3, G7: %s publishes each write once, and a migration not at all", async (_, start, ofNewKey) => {
    await start();
    const seen = [];
    await kit.listen({ onChange: (change) => seen.push(change) });
    await kit.orders.insertMany([
      { _id: "left", sk: -1, n: 0 },
      { _id: "right", sk: 1, n: 0 },
      { _id: "migrant", sk: 100 },
    ]);
    await kit.move(100, "s0");
    await kit.transaction(async (options) => {
      for (const sk of [-1, 1, -1, 1]) await kit.orders.updateOne({ sk }, { $inc: { n: 1 } }, options);
    });
    await kit.orders.updateOne({ _id: "left", sk: -1 }, { $set: { sk: 2 } });
    await kit.orders.insertMany([
      { _id: "marker 0", sk: -9 },
      { _id: "marker 1", sk: 9 },
    ]);
    await expect.poll(() => seen.filter(({ key }) => key.startsWith("marker"))).toHaveLength(2);
    const changes = seen.filter(({ key }) => !key.startsWith("marker"));
    const inserts = ["insert left", "insert migrant", "insert right"];
    expect(brief(changes).sort()).toEqual([...inserts, "update left", "update right", ...ofNewKey].sort());
    const counted = changes.filter(({ before, after }) => before.n === 0 && after.n === 2);
    expect(counted).toHaveLength(2);
    expect((await kit.status()).shards.map(({ name, relay }) => relay && name)).toEqual(["s0", "s1"]);
  });

  test("G10: a transaction is whole across shards, and status names the shard that holds its commit", async () => {
    await publishing(kit.config());
    const batches = [];
    await kit.listen({ wholeTransactions: true, batchSize: 1, onBatch: (batch) => batches.push(batch) });
    const release = await kit.holdCommits(kit.mongo.shards[1]);
    const committing = kit.transaction(async ({ session }) => {
      await annotate(kit.db, session, { actor: "ada" });
      const documents = [-2, -1, 1, 2].map((sk) => ({ _id: sk, sk }));
      await kit.orders.insertMany(documents, { session });
    });
    await until("s0 has committed", () => kit.orders.findOne({ sk: -1 }));
    await kit.orders.insertOne({ _id: "later", sk: -5 });
    const problem = { code: "HELD_COMMIT", reason: expect.stringContaining("the shard s1") };
    await expect.poll(async () => (await kit.status()).relays[0].problem).toMatchObject(problem);
    expect(batches).toEqual([]);
    await release();
    await committing;
    await expect.poll(() => batches.map((batch) => batch.map(({ id }) => id))).toEqual([[-2, -1, 1, 2], ["later"]]);
    expect(batches[0].map(({ context, transaction }) => `${context.actor} ${transaction.count}`)).toEqual(
      Array(4).fill("ada 4"),
    );
  });

  test("two shards' documents of one _id have an idempotencyKey each, which a dead letter keeps", async () => {
    await publishing(kit.config({ via_router: true }));
    const [keys, plain] = [[], []];
    await kit.listen({ snapshots: true, onChange: (change) => (change.ns === kit.ns ? keys : plain).push(change) });
    let redriven;
    const failUntilRedriven = (change) => (change.ns !== kit.ns ? undefined : redriven.push(change.idempotencyKey));
    const failing = await kit.listen({ group: "dead", attempts: 1, onChange: failUntilRedriven });
    const twins = [-1, 1].map((sk) => ({ _id: 1, sk }));
    await kit.transaction((options) => kit.orders.insertMany(twins, options));
    await kit.db.collection("unsharded").insertOne({ _id: 1 });
    expect((await finished(kit.feed.config, "backfill", kit.ns)).code).toBe(0);
    await expect.poll(() => [keys.length, plain.length, failing.status().deadLettered]).toEqual([4, 1, 2]);
    expect(new Set(keys.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(4);
    expect(plain[0].idempotencyKey).toBe(`insert:${plain[0].lsn}:"${kit.name}.unsharded":1`);
    redriven = [];
    await finished(kit.feed.config, "dead-letters", "redrive", "dead");
    await expect.poll(() => redriven).toEqual(keys.slice(0, 2).map(({ idempotencyKey }) => idempotencyKey));
  });

  test.skipIf(!withPostgres)("G13: they are two rows in a copy (skipped where there is no PostgreSQL)", async () => {
    const postgres = owned(await startPostgres());
    const tables = { [kit.ns]: { history: true } };
    const options = {
      config: { ...kit.feed.config, copy: [{ name: "c", to: postgres.url, tables }] },
      logger: memoryLogger(),
    };
    const rows = async () => (await postgres.pool.query("select id || ' ' || (doc ->> 'sk') as row from orders")).rows;
    const expectRows = (...texts) =>
      expect.poll(async () => (await rows()).map(({ row }) => row).sort()).toEqual(texts);
    await kit.orders.insertMany([
      { _id: 1, sk: -1 },
      { _id: 1, sk: 1 },
      { _id: 2, sk: -1 },
    ]);
    await publishing(kit.config());
    owned(await startCopy(options));
    await expectRows("1 -1", "1 1", "2 -1");
    await kit.orders.insertOne({ _id: 2, sk: 1 });
    await kit.orders.updateOne({ _id: 2, sk: 1 }, { $set: { sk: 5 } });
    await kit.orders.deleteOne({ _id: 1, sk: -1 });
    await expectRows("1 1", "2 -1", "2 5");
    expect(await verifyCopy(options)).toMatchObject({ right: true });
    await postgres.pool.query(`delete from orders where doc ->> 'sk' = '5'`);
    expect(await verifyCopy({ ...options, repair: true })).toMatchObject({
      repaired: true,
      tables: [{ missing: { count: 1 } }],
    });
    await kit.orders.deleteOne({ _id: 2, sk: -1 });
    await kit.orders.updateOne({ _id: 1, sk: 1 }, { $set: { sk: -7 } });
    await expectRows("1 -7", "2 5");
    expect(await verifyCopy(options)).toMatchObject({ right: true });
  });

  test("G5, G7: a handover under writes loses and repeats nothing, and a first load that waited for it follows", async () => {
    const own = await relaysOfShards();
    const [seen, loaded] = [[], []];
    await kit.listen({ onChange: ({ id }) => seen.push(id) });
    await kit.listen({
      group: "a load",
      from: "snapshot",
      when: { ns: kit.ns },
      onChange: ({ id }) => loaded.push(id),
    });
    const ids = [];
    let isWriting = true;
    const writing = (async () => {
      for (let _id = 0; isWriting; _id++)
        ids.push((await kit.orders.insertOne({ _id, sk: _id % 2 ? 1 : -1 })).insertedId);
    })();
    await expect.poll(async () => (await kit.status()).groups[0].problem?.fix).toMatch(/relay handover/);
    await expect(publishing(kit.config())).rejects.toThrow(/relay handover/);
    expect(await finished(kit.config(), "relay", "handover")).toMatchObject({ code: 0 });
    await Promise.all(own.map(({ done }) => done));
    await publishing(kit.config());
    isWriting = false;
    await writing;
    const inOrder = (list) => list.toSorted((a, b) => a - b);
    await expect.poll(() => [inOrder(seen), inOrder(loaded)]).toEqual([ids, ids]);
    await expect.poll(kit.status).toMatchObject({ healthy: true, relays: [{ name: "router" }] });
    expect(await finished(kit.config(), "relay", "handover")).toMatchObject({ code: 0 });
    await expect(relaysOfShards()).rejects.toThrow(/through a router/);
  });

  test("G12: first loads through a router are exact under transactions across shards", async () => {
    await kit.orders.insertMany([-4, -3, -2, -1, 1, 2, 3, 4].map((sk) => ({ _id: sk, sk, n: 0 })));
    await publishing(kit.config());
    let writes = true;
    const writers = [1, 2, 3, 4].map(async (sk) => {
      const both = { sk: { $in: [sk, -sk] } };
      while (writes) await kit.transaction((options) => kit.orders.updateMany(both, { $inc: { n: 1 } }, options));
    });
    const sums = [0, 0, 0, 0];
    for (const index of sums.keys()) {
      const onChange = ({ before, after }) => {
        sums[index] += after.n - (before.n ?? 0);
      };
      await kit.listen({ group: `g${index}`, from: "snapshot", when: { ns: kit.ns }, onChange });
    }
    await expect.poll(() => sums.every((sum) => sum > 0)).toBe(true);
    writes = false;
    await Promise.all(writers);
    const sum = (await kit.orders.find().toArray()).reduce((sum, { n }) => sum + n, 0);
    await expect.poll(() => sums).toEqual(sums.map(() => sum));
  });

  test("doctor tries the probe, and watch refuses to promise whole transactions", async () => {
    const { stdout } = await finished(kit.config(), "doctor");
    expect(stdout).toMatch(/ok +MongoDB shards: s0, s1\n.*ok +MongoDB commits/);
    const options = { collection: kit.orders, group: "g", redis: "redis://127.0.0.1:1", onChange() {} };
    await expect(watch({ ...options, wholeTransactions: true })).rejects.toThrow(/across the shards/);
  });
});
