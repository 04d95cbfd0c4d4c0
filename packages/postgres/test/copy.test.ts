import { feedStatus, GroupAdmin } from "@kova-feed/group";
import { readLoadRequests, standaloneNotice } from "@kova-feed/log";
import { annotate } from "@kova-feed/mongo";
import { hasPostgres, memoryLogger, until } from "@kova-feed/testkit";
import { copyKit } from "@kova-feed/testkit/copy-kit";
import { blocksIn } from "@kova-feed/testkit/docs";
import { finished, IMAGES, kovaFeed, owned, publishing } from "@kova-feed/testkit/kit";
import { ObjectId } from "mongodb";
import { describe, expect, onTestFinished, test, vi } from "vitest";

describe.skipIf(!(await hasPostgres()))("a copy (skipped where there is no PostgreSQL)", () => {
  const kit = copyKit();
  const numbered = (length) => Array.from({ length }, (_, n) => ({ _id: `d${n}`, n }));
  const idsIn = async (table = "orders") => (await kit.rows(`select id from $.${table} order by 1`)).flat();

  test("the command loads what exists, resumes after a kill, and follows", async () => {
    await kit.orders.insertMany(numbered(20_000));
    const config = kit.copyConfig({ orders: { columns: { n: "integer" }, history: true } });
    const first = owned(kovaFeed(config, "copy"));
    await expect.poll(kit.report).toMatchObject({ healthy: false, problem: { code: "NO_RELAY" } });
    await using blocker = await lockRow("d5");
    await publishing(kit.config());
    await expect
      .poll(kit.report)
      .toMatchObject({ healthy: false, progress: { doing: `loading ${kit.ns}`, total: 20_000 } });
    expect((await finished(config, "status")).stdout).toMatch(/copy-c +\w+, loading \S+ \(\d+ of about 20000/);
    await first.kill();
    await blocker[Symbol.asyncDispose]();
    const second = owned(kovaFeed(config, "copy", "c"));
    await second.prints("following");
    await kit.orders.deleteOne({ _id: "d1" });
    const counts = "select count(*)::int, sum(n)::int, (select count(*)::int from $.orders_history) from $.orders";
    await expect.poll(() => kit.rows(counts)).toEqual([[19_999, 199_990_000 - 1, 20_001]]);
    expect((await kit.feed.records()).filter(({ snapshot }) => snapshot)).toHaveLength(20_000);
    expect(await second.stop()).toBe(0);
  });

  test("a load outlasts a stop, and is not published again", async () => {
    await kit.orders.insertMany(numbered(3));
    const relay = await publishing(kit.config());
    await (await kit.loaded(kit.copyConfig())).stop();
    await relay.stop();
    await kit.rows("truncate $.orders");
    const first = await kit.start(kit.copyConfig());
    await expect.poll(() => first.status().problem?.code).toBe("NO_RELAY");
    await first.stop();
    const requests = () => readLoadRequests(kit.feed.store.loadRequests());
    await publishing(kit.config());
    await expect.poll(requests).toMatchObject(Array(3).fill({ done: true }));
    await kit.loaded(kit.copyConfig());
    expect(await idsIn()).toEqual(["d0", "d1", "d2"]);
    expect(await requests()).toHaveLength(3);
  });

  test("a collection that the relay leaves out for a while is unhealthy, and then reloads", async () => {
    const problem = async () => (await feedStatus(kit.feed.store)).groups[0].problem?.code;
    const first = await publishing(kit.config());
    await kit.loaded(kit.copyConfig());
    await first.stop();
    const narrow = await publishing(kit.config({ exclude: [kit.ns] }));
    await expect.poll(problem).toBe("NOT_PUBLISHED");
    await kit.orders.insertOne({ _id: "missed" });
    await narrow.stop();
    await publishing(kit.config());
    await expect.poll(idsIn).toEqual(["missed"]);
    await expect.poll(problem).toBeUndefined();
  });

  /** Holds the load up at this document. */
  async function lockRow(id) {
    const client = await kit.postgres.pool.connect();
    await client.query(`begin; insert into ${kit.name}.orders values ('', '{}', 0, now(), 0, sha256('"${id}"'))`);
    let released;
    return { [Symbol.asyncDispose]: () => (released ??= client.query("rollback").then(() => client.release())) };
  }

  test("under constant writes verify finds exactly what was done by hand, and repairs exactly that", async () => {
    await kit.orders.insertMany(numbered(3_000));
    await publishing(kit.config(undefined, { redact: { [kit.ns]: ["secret"] } }));
    const config = kit.copyConfig({ orders: { columns: { n: "integer" } } });
    const copy = await kit.loaded(config);
    let writes = true;
    const writing = (async () => {
      for (let round = 0; writes; round++) {
        const filter = (step) => ({ _id: `d${100 + ((round * step) % 3_500)}` });
        const update = { $inc: { n: 1 }, $set: { secret: round } };
        await kit.orders.bulkWrite([
          { updateOne: { filter: filter(37), update, upsert: true } },
          { deleteOne: { filter: filter(101) } },
        ]);
      }
    })();
    onTestFinished(() => {
      writes = false;
      return writing;
    });
    expect(await kit.verify(config)).toMatchObject({ right: true });
    await kit.rows(`update $.orders set doc = doc || '{"x": 1}' where id = 'd1'; update $.orders set n = 0 where id = 'd2';
      delete from $.orders where id = 'd3'; insert into $.orders values ('mine', '{}', 0, now(), 0, 'mine')`);
    const found = await finished(config, "verify", "c");
    expect(found.lines.slice(0, 4).map((line) => line.split(/ {2,}/).join())).toEqual([
      "missing,orders,d3",
      "extra,orders,mine",
      "different,orders,d1,x: expected nothing, found 1",
      "different,orders,d2,column n: expected 2, found 0",
    ]);
    expect(found.code).toBe(1);
    const versions = async () => new Map(await kit.rows("select id, xmin::text from $.orders where length(id) < 4"));
    const before = await versions();
    await copy.stop();
    const repair = await finished(config, "verify", "c", "--repair", "--json");
    expect(JSON.parse(repair.stdout)).toMatchObject({
      ...{ right: false, repaired: true },
      tables: [{ missing: { ids: ["d3"] }, extra: { ids: ["mine"] }, different: { count: 2 } }],
    });
    expect(repair.code).toBe(0);
    const touched = [...(await versions())].filter(([id, version]) => before.get(id) !== version);
    expect(touched.map(([id]) => id).sort()).toEqual(["d1", "d2", "d3"]);
    expect(await kit.verify(config)).toMatchObject({ right: true });
    expect(await kit.rows("select id from $.orders where doc ? 'secret'")).toEqual([]);
  });

  test("after a rename only that table waits, with its old rows and its lag, and keeps its indexes, views and grants", async () => {
    const people = await kit.db.createCollection("people", IMAGES);
    await kit.orders.insertMany([
      { _id: "a", email: "1" },
      { _id: "b", email: "2" },
      { _id: "gone", email: "3" },
    ]);
    const relay = await publishing(kit.config());
    const config = kit.copyConfig({ orders: { columns: { email: "text" }, history: true }, people: {} });
    const copy = await kit.loaded(config);
    await kit.rows(`create unique index on $.orders (email); create view $.emails as select id, email from $.orders order by 1;
      grant select on $.orders to pg_monitor; alter table $.orders add mine int; update $.orders set mine = 7`);
    await copy.stop();
    const drafts = await kit.db.createCollection("drafts", IMAGES);
    await drafts.insertMany([
      { _id: "a", email: "2" },
      { _id: "b", email: "1" },
      { _id: "new", email: "3" },
    ]);
    await drafts.rename("orders", { dropTarget: true });
    await people.insertOne({ _id: "p" });
    await kit.feed.before("p");
    await relay.stop();
    const again = await kit.start(config);
    await expect.poll(() => again.status()).toMatchObject({ handled: 1, warnings: [{ code: "RELOADING" }] });
    expect([await idsIn(), await idsIn("people")]).toEqual([["a", "b", "gone"], ["p"]]);
    await expect.poll(async () => (await kit.report()).lagSeconds).toBeGreaterThan(2);
    expect(await kit.report()).toMatchObject({ lagRecords: 0 });
    await publishing(kit.config());
    await expect.poll(idsIn).toEqual(["a", "b", "new"]);
    expect(await kit.rows("select * from $.emails")).toEqual([
      ["a", "2"],
      ["b", "1"],
      ["new", "3"],
    ]);
    expect(
      await kit.rows("select count(mine)::int, has_table_privilege('pg_monitor', '$.orders', 'select') from $.orders"),
    ).toEqual([[2, true]]);
    expect((await kit.rows("select op || ' ' || id from $.orders_history where seq > 3 order by 1")).flat()).toEqual([
      "delete gone",
      "insert new",
      "update a",
      "update b",
    ]);
  });

  /** A running copy of one order, "a". */
  async function copyOfOne() {
    await kit.orders.insertOne({ _id: "a" });
    await publishing(kit.config());
    return kit.loaded(kit.copyConfig());
  }

  test("a gap reloads it", async () => {
    await copyOfOne();
    await kit.rows("insert into $.orders values ('mine', '{}', 0, now(), 'mine')");
    await kit.feed.store.notices.append(0, [standaloneNotice({ kind: "gap", lsn: 0, reason: "overflow" })]);
    await expect.poll(idsIn).toEqual(["a"]);
  });

  test("a drop of the database empties it", async () => {
    await copyOfOne();
    await kit.db.dropDatabase();
    await expect.poll(idsIn).toEqual([]);
  });

  test("verify does not join a copy that is running", async () => {
    await copyOfOne();
    const pool = { connect: () => kit.postgres.pool.connect(), totalCount: 0, listenerCount: () => 1 };
    const connect = vi.spyOn(pool, "connect");
    expect(await kit.verify(kit.copyConfig(), { pool })).toMatchObject({ right: true });
    // It reads the copy's state twice before, and twice after. A member would also read the checkpoint.
    expect(connect).toHaveBeenCalledTimes(4);
  });

  test("verify lists a thousand long ids, which take more than one message", async () => {
    await copyOfOne();
    await kit.rows(`insert into $.orders select lpad(n::text, 300, '0'), '{}', 0, now(), n::text::bytea
      from generate_series(1, 1001) n`);
    const [{ extra }] = (await kit.verify(kit.copyConfig())).tables;
    expect(extra.count).toBe(1_001);
    expect(extra.ids).toEqual(Array.from({ length: 1_000 }, (_, n) => String(n + 1).padStart(300, "0")));
  });

  test("a transaction swaps two values under a user's unique index, and the history says who did it", async () => {
    await kit.orders.insertMany([
      { _id: "674a1c", email: "1" },
      { _id: "b", email: "2" },
    ]);
    await publishing(kit.config());
    const copy = await kit.loaded(kit.copyConfig({ orders: { columns: { email: "text" }, history: true } }));
    await kit.rows("create unique index on $.orders (email); create unique index on $.orders ((doc ->> 'email'))");
    await kit.transaction(async (options) => {
      await annotate(kit.db, options.session, { actor: "ada" });
      for (const [_id, email] of [
        ["674a1c", "spare"],
        ["b", "1"],
        ["674a1c", "2"],
      ])
        await kit.orders.updateOne({ _id }, { $set: { email } }, options);
    });
    await expect.poll(() => kit.rows("select email from $.orders order by id")).toEqual([["2"], ["1"]]);
    expect(copy.status().retried).toBe(0);
    const [, who, what] = blocksIn("docs/guides/copy.md", "sql").map((query) =>
      query.replace("orders_history", "$.orders_history"),
    );
    expect((await kit.rows(who)).map((row) => row.slice(1))).toEqual([
      ["insert", null, {}, { _id: "674a1c", email: "1" }],
      ["update", "ada", { _id: "674a1c", email: "1" }, { _id: "674a1c", email: "2" }],
    ]);
    expect(await kit.rows(what.replace(/'2026-.*?'/, "now()"))).toEqual([[{ _id: "674a1c", email: "2" }]]);
  });

  test("an added table or column is filled while readers go on, and a removed one is left in place", async () => {
    const people = await kit.db.createCollection("people", IMAGES);
    for (const each of [kit.orders, people]) await each.insertOne({ _id: "a", n: 1, m: 2 });
    await publishing(kit.config());
    await (await kit.loaded(kit.copyConfig({ orders: { columns: { n: "integer" } } }))).stop();
    const reader = await kit.postgres.pool.connect();
    await reader.query(`begin; select from ${kit.name}.orders`);
    const wider = kit.copyConfig({ orders: { columns: { m: "integer" }, history: true }, people: {} });
    await expect(kit.verify(wider)).rejects.toThrow(/other tables or columns.*Restart/);
    const copy = await kit.start(wider);
    await expect.poll(() => copy.status().problem?.reason).toMatch(/waits for \S+"orders", on which process \d+/);
    expect(await idsIn()).toEqual(["a"]);
    await reader.query("commit").finally(() => reader.release());
    await expect.poll(() => kit.rows("select n, m from $.orders")).toEqual([[1, 2]]);
    expect([await idsIn("people"), await idsIn("orders_history")]).toEqual([["a"], ["a"]]);
    await copy.stop();
    const narrower = await kit.loaded(kit.copyConfig());
    await people.deleteOne({});
    await kit.orders.insertOne({ _id: "b" });
    await expect.poll(idsIn).toEqual(["a", "b"]);
    expect(await idsIn("people")).toEqual(["a"]);
    await narrower.stop();
    await kit.start(wider);
    await expect.poll(() => idsIn("people")).toEqual([]);
  });

  test("a change without its image shows in status, and only its document is published again", async () => {
    const people = await kit.db.createCollection("people");
    const hex = "a".repeat(24);
    await people.insertMany([...numbered(50), { _id: hex }, { _id: new ObjectId(hex) }, { _id: "b".repeat(24) }]);
    await publishing(kit.config({ images: "optional" }));
    const config = kit.copyConfig({ people: { columns: { n: "integer" }, history: true } });
    await kit.loaded(config);
    await people.updateOne({ _id: "d1" }, { $set: { n: 200 } });
    await people.deleteMany({ _id: { $in: [new ObjectId(hex), "b".repeat(24)] } });
    await expect.poll(kit.report).toMatchObject({ healthy: false, problem: { code: "IMAGES_OFF" } });
    await expect.poll(kit.report).toMatchObject({ healthy: true });
    expect(await kit.rows("select n from $.people where id = 'd1'")).toEqual([[200]]);
    expect(await kit.rows("select doc -> '_id' from $.people where length(id) = 24")).toEqual([[hex]]);
    const snapshots = (await kit.feed.records()).filter(({ snapshot }) => snapshot);
    expect(snapshots.slice(53).map(({ id }) => id)).toEqual(expect.arrayContaining(["d1", hex]));
    expect(snapshots).toHaveLength(55);
    expect(await kit.verify(config)).toMatchObject({ right: true });
  });

  test("a table that is dropped by hand is made again, and misses no change", async () => {
    await copyOfOne();
    await kit.rows("drop table $.orders");
    await kit.orders.insertOne({ _id: "b" });
    await expect.poll(idsIn).toEqual(["a", "b"]);
  });

  test("verify waits for a table that was dropped by hand to be made again", async () => {
    await copyOfOne();
    await kit.rows("drop table $.orders");
    expect(await kit.verify(kit.copyConfig())).toMatchObject({ right: true, tables: [{ rows: 1 }] });
  });

  test("it goes on from its own checkpoint after its group is deleted", async () => {
    const copy = await copyOfOne();
    await copy.stop();
    await until("the group is deleted", async () =>
      (await GroupAdmin.open(kit.feed.store, "copy-c", memoryLogger())).delete().then(() => true),
    );
    await kit.orders.deleteOne({ _id: "a" });
    await kit.start(kit.copyConfig());
    await expect.poll(idsIn).toEqual([]);
  });
});
