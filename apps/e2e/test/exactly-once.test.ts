import { feedStatus, GroupAdmin } from "@kova-feed/group";
import { listen } from "@kova-feed/listener";
import { inMongo } from "@kova-feed/mongo";
import { inPostgres } from "@kova-feed/postgres";
import { createPublisher } from "@kova-feed/publisher";
import { FaultProxy, hasPostgres, memoryLogger, startPostgres, startRedis, until } from "@kova-feed/testkit";
import { owned, publishing, relayKit } from "@kova-feed/testkit/kit";
import { watch } from "@kova-feed/watcher";
import { MongoClient } from "mongodb";
import pg from "pg";
import { beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";

const kit = relayKit();
const logger = memoryLogger();
const canRunPostgres = await hasPostgres();
let postgres;
beforeAll(async () => {
  postgres = canRunPostgres ? await startPostgres() : undefined;
  return () => postgres?.[Symbol.asyncDispose]();
});

function poolFor(connectionString) {
  const pool = new pg.Pool({ connectionString });
  onTestFinished(() => pool.end());
  return pool;
}

/** A table or collection `effects` to which handlers add a row, reached through a proxy. */
const TARGETS = {
  async PostgreSQL() {
    await postgres.pool.query("drop table if exists effects, kova_feed_checkpoints; create table effects (id text)");
    const proxy = owned(await FaultProxy.start(postgres.port));
    const { pool } = postgres;
    return {
      proxy,
      commitText: "guard; commit",
      target: inPostgres(poolFor(proxy.inFrontOf(postgres.url))),
      add: (tx, id) => tx.query("insert into effects values ($1)", [id]),
      swallow: (tx) => tx.query("select 1 / 0").catch(() => {}),
      ends: { commit: (tx) => tx.query("commit"), rollback: (tx) => tx.query("rollback") },
      effects: async () => (await pool.query("select id from effects order by id")).rows.map(({ id }) => id),
      version: async () => String((await pool.query("select version from kova_feed_checkpoints")).rows[0]?.version),
      rows: async () => (await pool.query("select * from kova_feed_checkpoints")).rows,
      restore: (rows) =>
        pool.query(`delete from kova_feed_checkpoints; truncate effects; insert into kova_feed_checkpoints
          select * from json_populate_recordset(null::kova_feed_checkpoints, $json$${JSON.stringify(rows)}$json$)`),
    };
  },
  async MongoDB() {
    const [{ uri }] = kit.mongo.members;
    const proxy = owned(await FaultProxy.start(Number(new URL(uri).port)));
    const client = new MongoClient(proxy.inFrontOf(uri), { serverSelectionTimeoutMS: 500 });
    onTestFinished(() => client.close());
    const [db, effects] = [client.db(kit.name), await kit.db.createCollection("effects")];
    const rows = kit.db.collection("kova_feed_checkpoints");
    return {
      proxy,
      commitText: "commitTransaction",
      target: inMongo(db),
      add: (session, id) => db.collection("effects").insertOne({ id }, { session }),
      swallow: (session) =>
        db
          .collection("effects")
          .insertMany([{ _id: 1 }, { _id: 1 }], { session })
          .catch(() => {}),
      ends: { commit: async (tx) => tx.commitTransaction(), rollback: async (tx) => tx.abortTransaction() },
      effects: async () => (await effects.find().sort({ id: 1 }).toArray()).map(({ id }) => id),
      version: async () => String((await rows.findOne())?.version),
      rows: () => rows.find().toArray(),
      restore: (saved) =>
        kit.transaction(async (options) => {
          for (const each of [effects, rows]) await each.deleteMany({}, options);
          if (saved.length > 0) await rows.insertMany(saved, options);
        }),
    };
  },
};

/** Resolves once Iggy has them. */
async function publish(...ids) {
  const hook = createPublisher({ config: kit.feed.config, role: () => "primary", logger });
  for (const id of ids) hook.committed({ lsn: Date.now(), writes: [{ op: "insert", ns: kit.ns, id, after: {} }] });
  await hook.close();
}

const listening = async (options) =>
  owned(await listen({ config: kit.feed.config, group: "g", from: "start", logger, ...options }));

describe.for(Object.keys(TARGETS))("G11: in %s", (name) => {
  let books;
  beforeEach(async ({ skip }) => {
    skip(name === "PostgreSQL" && !canRunPostgres, "There is no PostgreSQL, Docker or micromamba here.");
    books = await TARGETS[name]();
  });
  const posting = (more, onChange = ({ id }, { tx }) => books.add(tx, id)) =>
    listening({ exactlyOnce: books.target, onChange, ...more });

  /** The group's first rows, from before it has any effect. */
  const firstRows = (count) =>
    until("it has its rows", () => books.rows().then((rows) => rows.length === count && rows));

  test("a group whose row is gone stops, and does not repeat what it has done", async () => {
    await publish("a");
    const first = await posting();
    await expect.poll(books.effects).toEqual(["a"]);
    await first.stop();
    await books.restore([]);
    await expect((await posting()).done).rejects.toThrow(/has committed before.*empty what the group has built/);
    expect(await books.effects()).toEqual([]);
  });

  test("a failure rolls back the changes that shared its transaction, and only it uses up attempts", async () => {
    const earlier = await posting();
    const backup = await firstRows(1);
    await earlier.stop();
    await publish("a", "bad", "c");
    const calls = [];
    let refuses = true;
    const listener = await posting({ attempts: 2 }, async ({ id }, { tx, attempt }) => {
      calls.push(`${id} ${attempt}`);
      await books.add(tx, id);
      if (id === "bad" && refuses) throw new Error("No.");
    });
    await expect.poll(books.effects).toEqual(["a", "c"]);
    expect(calls).toEqual(["a 1", "bad 1", "a 1", "bad 2", "c 1"]);
    const admin = await GroupAdmin.open(kit.feed.store, "g", logger);
    await admin.redrive();
    await expect.poll(() => listener.status().deadLettered).toBe(2);
    refuses = false;
    await admin.redrive();
    await expect.poll(books.effects).toEqual(["a", "bad", "c"]);

    // As after a restore to the group's beginning: the letter is redriven again, and not also read from the log.
    await books.restore(backup);
    await publish("d");
    await expect.poll(books.effects).toEqual(["a", "bad", "c", "d"]);
    await admin.seek("start");
    await expect.poll(books.effects).toEqual([..."aa", "bad", "bad", ..."ccdd"]);
  });

  test("a commit whose reply is lost is not repeated, and an outage uses up no attempt and shows in status", async () => {
    const listener = await posting({ attempts: 1 });
    await publish("a");
    await expect.poll(books.effects).toEqual(["a"]);
    books.proxy.loseRepliesTo(books.commitText);
    await publish("b");
    await until("a reply is lost", () => books.proxy.interrupted > 0);
    books.proxy.heal();
    books.proxy.break("refuse");
    await publish("c");
    await expect
      .poll(async () => (await feedStatus(kit.feed.store)).groups)
      .toMatchObject([{ healthy: false, problem: { reason: new RegExp(name) } }]);
    books.proxy.heal();
    await expect.poll(books.effects).toEqual(["a", "b", "c"]);
    await expect.poll(() => listener.status()).toMatchObject({ problem: undefined, retried: 0, deadLettered: 0 });
  });

  test("a target that is down at the start is waited for", async () => {
    books.proxy.break("refuse");
    const listener = await posting();
    await publish("a");
    await expect.poll(() => listener.status().problem?.code).toBe("UNREACHABLE");
    books.proxy.heal();
    await expect.poll(books.effects).toEqual(["a"]);
  });

  test("a swallowed error is a failed attempt that says so", async () => {
    await publish("a");
    let swallows = true;
    const listener = await posting({}, ({ id }, { tx }) => books.add(tx, id).then(() => swallows && books.swallow(tx)));
    await expect.poll(() => listener.status().problem?.reason).toMatch(/swallowed/);
    expect(await books.effects()).toEqual([]);
    swallows = false;
    await expect.poll(books.effects).toEqual(["a"]);
  });

  test("a swallowed error is held against its own change, and not the next", async () => {
    await publish("a", "bad", "c");
    const listener = await posting({ attempts: 1 }, ({ id }, { tx }) =>
      id === "bad" ? books.swallow(tx) : books.add(tx, id),
    );
    await expect.poll(books.effects).toEqual(["a", "c"]);
    expect(listener.status().deadLettered).toBe(1);
  });

  test.for(["commit", "rollback"])(
    "a handler's own %s stops the listener, and nothing is kept or lost",
    async (end) => {
      await publish("a", "b");
      const listener = await posting({}, async ({ id }, { tx }) => {
        await books.add(tx, id);
        await books.ends[end](tx).catch(() => {});
        await books.add(tx, id);
      });
      await expect(listener.done).rejects.toMatchObject({ code: "BAD_OPTION", fix: /Leave that to Kova Feed/ });
      expect(await books.effects()).toEqual([]);
      await posting();
      await expect.poll(books.effects).toEqual(["a", "b"]);
    },
  );

  test.for(["commit", "rollback"])("a write that was queued behind a handler's own %s is not kept", async (end) => {
    await publish("a");
    const listener = await posting({}, ({ id }, { tx }) =>
      Promise.allSettled([books.ends[end](tx), books.add(tx, id)]),
    );
    await expect(listener.done).rejects.toMatchObject({ code: "BAD_OPTION" });
    expect(await books.effects()).toEqual([]);
  });

  test("a call that passes timeoutMs is rolled back, and what it writes later is refused", async () => {
    await publish("a");
    let late;
    await posting({ timeoutMs: 1_000 }, async ({ id }, { tx, attempt }) => {
      await books.add(tx, id);
      if (attempt > 1) return;
      late = () => books.add(tx, "late");
      await new Promise(() => {});
    });
    await expect.poll(books.effects).toEqual(["a"]);
    await expect(late()).rejects.toThrow();
    expect(await books.effects()).toEqual(["a"]);
  });

  test("a deposed member's open transaction is ended, and cannot commit", async () => {
    const write = (expected, version) => ({ key: "k", expected, version, checkpoint: "" });
    const { target } = books;
    await target.read("k");
    await target.commit(write(undefined, "1"), async () => {});
    let thaw;
    const frozen = target.commit(write("1", "frozen"), (tx) =>
      books.add(tx, "frozen").then(() => new Promise((resolve) => (thaw = resolve))),
    );
    await until("it has its transaction open", () => thaw);
    await until("its successor commits", () => target.commit(write("1", "2"), (tx) => books.add(tx, "successor")));
    thaw();
    await expect(frozen).rejects.toMatchObject({ retriable: true });
    expect([await target.commit(write("1", "3"), async () => {}), await books.effects()]).toEqual([
      false,
      ["successor"],
    ]);
  });

  test("the checkpoint moves past unwanted changes", async () => {
    await posting({ when: { ns: "other.things" } });
    await until("the row is there", async () => (await books.version()) !== "undefined");
    const before = await books.version();
    await publish("unwanted");
    await expect.poll(books.version).not.toBe(before);
  });

  test("watch commits once too, and goes back with its target", async () => {
    const { url: redis } = owned(await startRedis());
    const onChange = ({ id }, { tx }) => books.add(tx, id);
    owned(
      await watch({
        group: "g",
        collection: kit.orders,
        redis,
        partitions: 2,
        exactlyOnce: books.target,
        onChange,
        logger,
      }),
    );
    const backup = await firstRows(2);
    await kit.orders.insertMany([..."abcd"].map((_id) => ({ _id })));
    await expect.poll(books.effects).toEqual([..."abcd"]);
    await books.restore(backup);
    await expect.poll(books.effects).toEqual([..."abcd"]);
  });
});

test("G11: checkpoints in the database that the relay publishes are not published", async () => {
  await publishing(kit.config());
  const seen = [];
  await listening({ exactlyOnce: inMongo(kit.db), onChange: ({ ns }) => seen.push(ns) });
  await kit.orders.insertOne({ _id: "a" });
  await expect.poll(() => kit.db.collection("kova_feed_checkpoints").findOne({ checkpoint: /"next":1/ })).toBeTruthy();
  expect([await kit.published(), seen[0]]).toMatchObject([[{ id: "a" }], kit.ns]);
});

test("a refused login or table fails the start with the fix", async ({ skip }) => {
  skip(!canRunPostgres, "There is no PostgreSQL, Docker or micromamba here.");
  await postgres.pool.query("drop table if exists kova_feed_checkpoints; create user clerk password 'right-secret'");
  const start = (password) =>
    listening({
      exactlyOnce: inPostgres(poolFor(postgres.url.replace("postgres@", `clerk:${password}@`))),
      onChange() {},
    }).catch((error) => error);
  const refusal = await start("wrong-secret");
  expect(refusal).toMatchObject({ code: "LOGIN_REFUSED", fix: /user and password/ });
  expect(refusal.message).not.toContain("secret");
  expect(await start("right-secret")).toMatchObject({ code: "FORBIDDEN", message: /kova_feed_checkpoints.*grant/ });
});

test("a checkpoint stays text, whatever a handler's error has put in it", async ({ skip }) => {
  skip(!canRunPostgres, "There is no PostgreSQL, Docker or micromamba here.");
  const checkpoint = "'; select 1/0; -- \\' \\\\ $1 é";
  for (const setting of ["on", "off"]) {
    const target = inPostgres(poolFor(`${postgres.url}?options=-c%20standard_conforming_strings%3D${setting}`));
    const key = `it's ${setting}`;
    const commit = (expected, version) => target.commit({ key, expected, version, checkpoint }, async () => {});
    await target.read(key);
    expect([await commit(undefined, "1'"), await commit("1'", "2\\"), await commit("1'", "3")]).toEqual([
      true,
      true,
      false,
    ]);
    expect(await target.read(key)).toEqual({ version: "2\\", checkpoint });
  }
});

test("a statement with too few parameters is the handler's failure, and no outage", async ({ skip }) => {
  skip(!canRunPostgres, "There is no PostgreSQL, Docker or micromamba here.");
  await postgres.pool.query("drop table if exists kova_feed_checkpoints");
  await publish("a");
  const onChange = (_, { tx }) => tx.query("select $1::int, $2::int", [1]);
  const listener = await listening({ exactlyOnce: inPostgres(postgres.pool), attempts: 1, onChange });
  await expect.poll(() => listener.status().deadLettered).toBe(1);
});

test("a row that an earlier group of the name has left is refused if that loaded other collections", async () => {
  const options = { exactlyOnce: inMongo(kit.db), onChange() {} };
  const first = await listening(options);
  await until("it has a row", () => kit.db.collection("kova_feed_checkpoints").findOne());
  await first.stop();
  await (await GroupAdmin.open(kit.feed.store, "g", logger)).delete();
  const second = await listening({ ...options, from: "snapshot", when: { ns: kit.ns } });
  await expect(second.done).rejects.toThrow(/earlier group of this name.*Delete its rows/);
});

test("G11: a deleted group that is to begin from the start again is refused until its rows are gone", async () => {
  const rows = kit.db.collection("kova_feed_checkpoints");
  const seen = [];
  const options = { exactlyOnce: inMongo(kit.db), from: "start", onChange: ({ id }) => void seen.push(id) };
  await publish("a");
  const first = await listening(options);
  await expect.poll(() => first.status().handled).toBe(1);
  await first.stop();
  await (await GroupAdmin.open(kit.feed.store, "g", logger)).delete();
  await expect((await listening(options)).done).rejects.toThrow(/earlier group of this name.*delete its rows/);
  await rows.deleteMany();
  await listening(options);
  await expect.poll(() => seen).toEqual(["a", "a"]);
});
