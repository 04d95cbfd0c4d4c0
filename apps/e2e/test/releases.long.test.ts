// Each release, installed from git beside the working tree. A program written for it must keep working, and today's code
// must take over all that it stored, once its processes have stopped.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { feedStatus } from "@kova-feed/group";
import {
  Child,
  configFile,
  FaultProxy,
  freePort,
  hasPostgres,
  scratchDirectory,
  startPostgres,
  startRedis,
  until,
} from "@kova-feed/testkit";
import { ROOT } from "@kova-feed/testkit/docs";
import { owned, relayKit } from "@kova-feed/testkit/kit";
import { Decimal128, Long, UUID } from "mongodb";
import { beforeAll, describe, expect, test } from "vitest";
import { install, packed, typeCheck } from "./installing.ts";

/** A release's own program, `released/VERSION.js`, uses what that release added. */
const COMMITS = {
  "0.1.0": "2121b079c1d4d4ef9876c831898f8938dea694bf",
  "0.2.0": "aaf1d0c94c73d237f1cf2838fcfda0e6e482d422",
};
const RELEASES = Object.keys(COMMITS);
const since = (version) => RELEASES.slice(RELEASES.indexOf(version));

const lacksPostgres = !(await hasPostgres());
const kit = relayKit();
const { path: outside } = scratchDirectory();
const projectOf = (release) => join(outside, release);

beforeAll(async () => {
  await install(projectOf("today"), await packed());
  // A dependency of theirs asks for a later Node than it needs.
  for (const release of RELEASES)
    await install(projectOf(release), `git+file://${ROOT}#${COMMITS[release]}`, "--no-engine-strict");
  for (const release of [...RELEASES, "today"])
    cpSync(new URL("released", import.meta.url), projectOf(release), { recursive: true });
}, 1_200_000);

// These projects have no SDK.
const configWith = (more) =>
  configFile(kit.config({}, { address: kit.iggy.httpUrl, http: { address: "127.0.0.1:0" }, ...more }));

/** Starts parts of the program that was written for `version`, on the package of any release. */
const programOf =
  (version) =>
  (release, part, argument = "", more = {}) =>
    owned(new Child([`${version}.js`, part, configWith(more), argument], { cwd: projectOf(release) }));

function command(release, ...args) {
  const program = join(projectOf(release), "node_modules/.bin/kova-feed");
  return owned(new Child([...args, "--config", configWith()], { program }));
}

async function relayOf(release, more) {
  const relay = programOf("0.1.0")(release, "relay", "", more);
  await relay.prints("publishing");
  return relay;
}

/** A relay that Iggy refuses after two sends of records. A load then has one chunk that counts, and one that may not. */
async function stallingRelayOf(release) {
  const proxy = owned(await FaultProxy.start(kit.iggy.httpPort));
  const isSend = (line) => line.startsWith("POST") && line.endsWith(`/${kit.feed.config.topic}/messages`);
  let sends = 0;
  proxy.impersonate((line) => (isSend(line) && ++sends > 2 ? { status: 502 } : undefined));
  const relay = await relayOf(release, { address: proxy.inFrontOf(kit.iggy.httpUrl) });
  return { relay, stalled: () => until("the load has stalled", () => proxy.interrupted > 0) };
}

const printed = (child, field) =>
  child.lines.map((line) => JSON.parse(line)[field]).filter((each) => each !== undefined);
const idsOf = (child) => printed(child, "id");
const insert = (...ids) => kit.orders.insertMany(ids.map((_id) => ({ _id })));
const holdsPartition = (child) => until("it holds a partition", () => printed(child, "partitions").at(-1)?.length > 0);

const backfillEnds = () =>
  until("the backfill ends", async () => (await kit.feed.notices()).some(({ kind }) => kind === "backfill_end"));

async function succeeds(child) {
  expect(await child.ended, child.stderr).toBe(0);
  return child;
}

async function stop(...children) {
  for (const child of children) expect(await child.stop(), child.stderr).toBe(0);
}

/** More than the first two chunks of a load hold. */
const ORDERS = 1_100;
const insertOrders = () => kit.orders.insertMany(Array.from({ length: ORDERS }, (_, _id) => ({ _id, total: _id + 1 })));

/** Touches documents on both sides of where a load stalls. */
async function changeOrders() {
  await kit.orders.updateMany({ _id: { $in: [0, ORDERS - 1] } }, { $inc: { total: 5_000 } });
  await kit.orders.deleteMany({ _id: { $in: [1, ORDERS - 2] } });
  await kit.orders.insertOne({ _id: -1, total: 70_000 });
}

const sumOf = (numbers) => numbers.reduce((sum, each) => sum + each, 0);
const trueTotal = async () => sumOf((await kit.orders.find().toArray()).map(({ total }) => total));

describe.each([
  { version: "0.1.0", lines: 8 },
  { version: "0.2.0", lines: 4 },
])("the program for $version", ({ version, lines }) => {
  test("type-checks against that release and today's, and prints the same on both", async () => {
    for (const release of [version, "today"]) await typeCheck(projectOf(release), [], [`${version}.js`]);
    const before = await succeeds(programOf(version)(version, "offline"));
    const after = await succeeds(programOf(version)("today", "offline"));
    expect(before.lines).toHaveLength(lines);
    expect(after.lines).toEqual(before.lines);
  });
});

describe.each(since("0.1.0"))("after %s", (old) => {
  const start = programOf("0.1.0");

  test("a relay's, a group's and a watcher's checkpoints are taken over, with the dead letters", async () => {
    const { url } = owned(await startRedis());
    const relay = await relayOf(old);
    const member = start(old, "member", "bad");
    const watcher = start(old, "watcher", url);
    await holdsPartition(watcher);
    await insert("a", "bad", "b");
    await expect.poll(() => idsOf(member).sort()).toEqual(["a", "b"]);
    await expect.poll(() => idsOf(watcher)).toEqual(["a", "bad", "b"]);
    await stop(member, watcher, relay);

    await insert("while stopped");
    const newMember = start("today", "member");
    const newWatcher = start("today", "watcher", url);
    await relayOf("today");
    await expect.poll(() => idsOf(newMember)).toEqual(["while stopped"]);
    await expect.poll(() => idsOf(newWatcher)).toEqual(["while stopped"]);
    await succeeds(command("today", "dead-letters", "redrive", "g"));
    await expect.poll(() => idsOf(newMember)).toEqual(["while stopped", "bad"]);
    await insert("last");
    await expect.poll(() => idsOf(newMember)).toEqual(["while stopped", "bad", "last"]);
  });

  test("a cursor goes on", async () => {
    async function changes(gateway, query) {
      const url = await until("it serves", () => printed(gateway, "url")[0]);
      return (await fetch(`${url}/v1/changes?wait=60&${query}`)).json();
    }
    const relay = await relayOf(old);
    const gateway = start(old, "gateway");
    await insert("a");
    const first = await changes(gateway, "from=start");
    expect(first.items).toMatchObject([{ id: "a" }]);
    await stop(gateway, relay);

    await insert("b");
    const newGateway = start("today", "gateway");
    await relayOf("today");
    const second = await changes(newGateway, `after=${first.cursor}`);
    expect(second.items).toMatchObject([{ id: "b" }]);
    await insert("c");
    expect((await changes(newGateway, `after=${second.cursor}`)).items).toMatchObject([{ id: "c" }]);
  });

  test("a spool is sent, before the next hook's writes", async () => {
    using directory = scratchDirectory();
    const away = { spool_dir: directory.path, address: `http://127.0.0.1:${await freePort()}` };
    await start(old, "hook", "a,hurried", away).ended;
    const hook = await succeeds(start("today", "hook", "b", { spool_dir: directory.path }));
    expect(printed(hook, "closed")).toEqual([true]);
    expect(await kit.feed.records()).toMatchObject([{ id: "a" }, { id: "hurried" }, { id: "b" }]);
    expect(await kit.feed.notices()).toEqual([]);
  });

  test("a backfill that was under way is finished", async () => {
    await insertOrders();
    const { relay, stalled } = await stallingRelayOf(old);
    const backfill = command(old, "backfill", kit.ns);
    await stalled();
    await backfill.stop();
    await relay.stop();
    expect((await kit.feed.records()).length).toBeLessThan(ORDERS);

    await relayOf("today");
    await backfillEnds();
    expect(new Set((await kit.feed.records()).map(({ id }) => id)).size).toBe(ORDERS);
  });
});

describe.each(since("0.2.0"))("after %s, of what 0.2.0 added", (old) => {
  const start = programOf("0.2.0");

  test("a dead letter that holds a transaction is redriven whole, with its context", async () => {
    const relay = await relayOf(old);
    const member = start(old, "transactions", "bad");
    await succeeds(start(old, "write", "a,bad"));
    await succeeds(start(old, "write", "b,c"));
    await expect.poll(() => printed(member, "transaction")).toEqual([{ ids: ["b", "c"], actor: "ada" }]);
    await stop(member, relay);

    const newMember = start("today", "transactions");
    await relayOf("today");
    await succeeds(start("today", "write", "d,e"));
    await newMember.prints('"e"');
    await succeeds(command("today", "dead-letters", "redrive", "transactions"));
    await expect
      .poll(() => printed(newMember, "transaction"))
      .toEqual([
        { ids: ["d", "e"], actor: "ada" },
        { ids: ["a", "bad"], actor: "ada" },
      ]);
  });

  test("a watcher goes on from its exactlyOnce row in MongoDB", async () => {
    const { url } = owned(await startRedis());
    const counted = () => kit.mongo.client.db(`${kit.name}_counts`).collection("counts").findOne();
    const watcher = start(old, "counter", url);
    await holdsPartition(watcher);
    await insert("a", "b");
    await expect.poll(counted).toMatchObject({ n: 2 });
    await stop(watcher);

    await insert("c");
    start("today", "counter", url);
    await expect.poll(counted).toMatchObject({ n: 3 });
  });

  test("a listener that has loaded a collection loads it again", async () => {
    await insert("a");
    for (const release of [old, "today"]) {
      const relay = await relayOf(release);
      const listener = start(release, "load");
      await listener.prints("started");
      await expect.poll(() => idsOf(listener)).toEqual(["a"]);
      await stop(listener, relay);
    }
  });

  describe.skipIf(lacksPostgres)("with PostgreSQL (skipped where there is none)", () => {
    let postgres;
    beforeAll(async () => {
      postgres = await startPostgres();
      return () => postgres[Symbol.asyncDispose]();
    });
    const rows = async (text) => (await postgres.pool.query({ text, rowMode: "array" })).rows;
    const revenue = async () => Number((await rows(`select total from ${kit.name}`))[0][0]);
    const requestedLoads = async () => (await kit.feed.store.loadRequests().read()).value.requests.length;
    const differences = (...members) => sumOf(members.flatMap((member) => printed(member, "difference")));

    test("a total goes on from its exactlyOnce row", async () => {
      await insertOrders();
      const relay = await relayOf(old);
      const member = start(old, "revenue", postgres.url);
      await expect.poll(revenue).toBe(await trueTotal());
      await kit.orders.insertOne({ _id: "live", total: 3 });
      await expect.poll(revenue).toBe(await trueTotal());
      await stop(member, relay);

      await changeOrders();
      start("today", "revenue", postgres.url);
      await relayOf("today");
      await expect.poll(revenue).toBe(await trueTotal());
    });

    test.each([
      { running: "revenue", waiting: "differences" },
      { running: "differences", waiting: "revenue" },
    ])("the first load of $running goes on, and that of $waiting begins", async ({ running, waiting }) => {
      await insertOrders();
      const { relay, stalled } = await stallingRelayOf(old);
      const members = { [running]: start(old, running, postgres.url) };
      await stalled();
      members[waiting] = start(old, waiting, postgres.url);
      await members[waiting].prints("started");
      const partial = async () => (running === "revenue" ? revenue() : differences(members.differences));
      await expect.poll(partial).toBeGreaterThan(0);
      await until("both loads are asked for", async () => (await requestedLoads()) === 2);
      await stop(members.revenue, members.differences);
      await relay.stop();
      expect(await partial()).toBeLessThan(await trueTotal());

      await changeOrders();
      start("today", "revenue", postgres.url);
      const newMember = start("today", "differences");
      await relayOf("today");
      await newMember.prints('"last":true');
      await kit.orders.insertOne({ _id: "live", total: 3 });
      await expect.poll(revenue).toBe(await trueTotal());
      await expect.poll(() => differences(members.differences, newMember)).toBe(await trueTotal());
      expect(printed(newMember, "kind")).not.toContain("gap");
    });

    function copyWith(columns) {
      const tables = { [kit.ns]: { columns, history: true } };
      return { copy: [{ name: "c", to: postgres.url, schema: kit.name, tables }] };
    }
    const copied = () => rows(`select id::int, total from ${kit.name}.orders order by 1`);
    const countOf = async (table) => (await rows(`select count(*)::int from ${kit.name}.${table}`))[0][0];
    const stored = async () =>
      (await kit.orders.find().sort({ _id: 1 }).toArray()).map(({ _id, total }) => [_id, total]);

    async function loadedCopy(config) {
      await insertOrders();
      const relay = await relayOf(old);
      const copy = start(old, "copy", "", config);
      await backfillEnds();
      await kit.orders.insertOne({ _id: ORDERS, total: 3 });
      await expect.poll(() => countOf("orders")).toBe(ORDERS + 1);
      await stop(copy, relay);
    }

    async function takeOverCopy(config) {
      await changeOrders();
      start("today", "copy", "", config);
      await relayOf("today");
      await expect.poll(copied).toEqual(await stored());
      await expect.poll(async () => (await feedStatus(kit.feed.store)).healthy).toBe(true);
    }

    async function expectRightCopy(config) {
      const verify = await succeeds(start("today", "verify", "", config));
      expect(printed(verify, "right")).toEqual([true]);
    }

    test("a copy goes on following, with no new load and no hole in its history", async () => {
      const config = copyWith({ total: "integer" });
      await loadedCopy(config);

      await takeOverCopy(config);
      expect((await kit.feed.records()).filter(({ snapshot }) => snapshot)).toHaveLength(ORDERS);
      expect(await countOf("orders_history")).toBe(ORDERS + 6);
      await expectRightCopy(config);
    });

    test("a copy's ids get today's spelling in place, and the user's index, view and column stay", async () => {
      const uuid = new UUID();
      const ids = [uuid, Long.fromString("9007199254740993"), Decimal128.fromString("7.0"), '{"$numberLong":"1"}'];
      await kit.orders.insertMany(ids.map((_id) => ({ _id, total: 1 })));
      const config = copyWith({ total: "integer" });
      const relay = await relayOf(old);
      const copy = start(old, "copy", "", config);
      await backfillEnds();
      await expect.poll(() => countOf("orders")).toBe(ids.length);
      await stop(copy, relay);
      await postgres.pool.query(`set search_path = ${kit.name}; alter table orders add mine int default 5;
        create unique index mine on orders (id, total); create view mine_view as select id, mine, total from orders; reset search_path`);

      await kit.orders.updateMany({}, { $set: { total: 2 } });
      start("today", "copy", "", config);
      await relayOf("today");
      const spelt = [String(uuid), "9007199254740993", "7", ids[3]].sort();
      const inView = () => rows(`select * from ${kit.name}.mine_view order by id collate "C"`);
      await expect.poll(inView).toEqual(spelt.map((id) => [id, 5, 2]));
      expect(
        await rows(`select id, count(*)::int from ${kit.name}.orders_history group by 1 order by id collate "C"`),
      ).toEqual(spelt.map((id) => [id, 2]));
      expect(
        await rows(`select indexname::text from pg_indexes where schemaname = '${kit.name}' and indexname = 'mine'`),
      ).toEqual([["mine"]]);
      await expectRightCopy(config);
    });

    test("a copy finishes its first load", async () => {
      const config = copyWith({ total: "integer" });
      await insertOrders();
      const { relay, stalled } = await stallingRelayOf(old);
      const copy = start(old, "copy", "", config);
      await stalled();
      await expect.poll(() => countOf("orders")).toBeGreaterThan(0);
      await stop(copy);
      await relay.stop();
      expect(await countOf("orders")).toBeLessThan(ORDERS);

      await takeOverCopy(config);
      await expectRightCopy(config);
    });

    test("a copy finishes the load for a new column, of which it had staged a part", async () => {
      await loadedCopy(copyWith({}));
      const config = copyWith({ total: "integer" });
      const { relay, stalled } = await stallingRelayOf(old);
      const copy = start(old, "copy", "", config);
      await stalled();
      const [[staged]] = await rows(
        `select tablename from pg_tables where schemaname = '${kit.name}' and tablename like 'kova_feed_staged%'`,
      );
      await expect.poll(() => countOf(staged)).toBeGreaterThan(0);
      await stop(copy);
      await relay.stop();

      await takeOverCopy(config);
      await expectRightCopy(config);
    });
  });
});
