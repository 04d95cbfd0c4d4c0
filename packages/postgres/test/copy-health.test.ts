import { feedStatus, GroupAdmin } from "@kova-feed/group";
import { hasPostgres, memoryLogger, rawFeed, startIggy, startMongo, until } from "@kova-feed/testkit";
import { copyKit } from "@kova-feed/testkit/copy-kit";
import { finished, IMAGES, owned, publishing } from "@kova-feed/testkit/kit";
import { describe, expect, test } from "vitest";

describe.skipIf(!(await hasPostgres()))(
  "G13: a copy is right, or says that it is not (skipped where there is no PostgreSQL)",
  () => {
    const kit = copyKit();
    const ids = async (table = "orders") => (await kit.rows(`select id from $.${table} order by 1`)).flat();
    const history = async () =>
      (await kit.rows("select concat_ws(' ', op, id, after -> 'n') from $.orders_history order by id, seq")).flat();
    const admin = () => GroupAdmin.open(kit.feed.store, "copy-c", memoryLogger());
    const ending = (config) => kit.start(config).then(({ done }) => done);
    const withHistory = () => kit.copyConfig({ orders: { history: true } });
    const insert = (...names) => kit.orders.insertMany(names.map((_id) => ({ _id, n: 1 })));

    test("it reloads after its group and its checkpoint are deleted", async () => {
      await insert("a");
      await publishing(kit.config());
      await (await kit.loaded(withHistory())).stop();
      await insert("b");
      await kit.feed.before("b");
      await until("the group is deleted", async () => (await admin()).delete().then(() => true));
      await kit.rows("delete from $.kova_feed_checkpoints");
      await kit.loaded(withHistory());
      expect(await ids()).toEqual(["a", "b"]);
      expect(await history()).toEqual(["insert a 1", "insert b 1"]);
    });

    test("another feed's copy of the same name is refused, in this Iggy and in another, until it is told to take over", async () => {
      await insert("a");
      await publishing(kit.config());
      const production = await kit.loaded(kit.copyConfig());
      const { copy } = kit.copyConfig();
      const [mongo, iggy] = (await Promise.all([startMongo(), startIggy()])).map(owned);
      await (await mongo.client.db(kit.name).createCollection("orders", IMAGES)).insertOne({ _id: "staging" });
      const twin = owned(await rawFeed(iggy, { topic: kit.feed.config.topic, relay: { uri: mongo.uri } }));
      await publishing(twin.config);
      await expect(ending({ ...kit.feed.config, topic: "staging", copy })).rejects.toThrow(/belong to the feed/);
      const refusal = await ending({ ...twin.config, copy }).catch((error) => error);
      expect(refusal.reason).toMatch(/belong to a feed of this name in another Iggy/);
      expect((await finished({ ...twin.config, copy }, "doctor")).stdout).toMatch(/FAIL +Copy c: .*another Iggy/);
      await insert("b");
      await expect.poll(ids).toEqual(["a", "b"]);
      await production.stop();
      await kit.rows(refusal.fix.split("run: ")[1]);
      await kit.loaded({ ...twin.config, copy });
      await expect.poll(ids).toEqual(["staging"]);
      await expect(ending(kit.copyConfig())).rejects.toThrow(/another Iggy/);
    });

    test("a history that was off gets the net difference, a seek back adds no row twice, and verify checks it", async () => {
      await insert("a", "b", "c");
      await publishing(kit.config());
      await (await kit.loaded(withHistory())).stop();
      const without = await kit.loaded(kit.copyConfig());
      await kit.orders.updateOne({ _id: "a" }, { $set: { n: 2 } });
      await kit.orders.updateOne({ _id: "a" }, { $set: { n: 3 } });
      await kit.orders.deleteOne({ _id: "b" });
      await insert("d");
      await expect.poll(ids).toEqual(["a", "c", "d"]);
      await without.stop();
      const copy = await kit.loaded(withHistory());
      await kit.orders.updateOne({ _id: "d" }, { $set: { n: 4 } });
      const rows = ["insert a 1", "update a 3", "insert b 1", "delete b", "insert c 1", "insert d 1", "update d 4"];
      await expect.poll(history).toEqual(rows);
      await copy.stop();
      await insert("e");
      await (await admin()).seek("start");
      await kit.loaded(withHistory());
      expect(await history()).toEqual([...rows, "insert e 1"]);
      await kit.rows("update $.orders_history set after = '{\"_id\": \"a\"}' where id = 'a'");
      expect(await kit.verify(withHistory(), { repair: true })).toMatchObject({
        repaired: true,
        tables: [{ history: { ids: ["a"] } }],
      });
      expect(await kit.verify(withHistory())).toMatchObject({ right: true });
    });

    test("a new redaction rule reaches the table by itself, and its field is never written again", async () => {
      await kit.orders.insertMany(["a", "b"].map((_id) => ({ _id, cards: [{ pin: "1234", n: 1 }] })));
      const relay = await publishing(kit.config());
      const config = kit.copyConfig({ orders: { history: true, columns: "auto" } });
      await kit.loaded(config);
      await relay.stop();
      await kit.orders.deleteOne({ _id: "b" });
      await publishing(kit.config(undefined, { redact: { [kit.ns]: ["cards.pin"] } }));
      await expect.poll(() => kit.rows("select pin, n from $.orders__cards")).toEqual([[null, "1"]]);
      await kit.orders.drop();
      await expect.poll(ids).toEqual([]);
      expect(await kit.verify(config, { repair: true })).toMatchObject({ right: true });
      const later = await kit.rows("select op, (before || after)::text from $.orders_history where seq > 2");
      expect(later.map(([op]) => op)).toEqual(["delete", "update", "delete"]);
      expect(String(later)).not.toContain("1234");
    });

    test.each([
      ["truncate $.orders", "a write to another row follows"],
      ["delete from $.orders", "a write to another row follows"],
      ["truncate $.orders, $.orders_history", "nothing follows"],
    ])("after %s it reloads, also if %s", async (statement, then) => {
      await insert("a", "b", "c", "d");
      await publishing(kit.config());
      await kit.loaded(withHistory());
      await kit.rows(statement);
      const more = then === "nothing follows" ? [] : ["e"];
      if (more.length > 0) await insert(...more);
      const all = ["a", "b", "c", "d", ...more];
      await expect.poll(kit.report).toMatchObject({ healthy: false, state: "running", problem: { code: "LOADING" } });
      await expect.poll(ids).toEqual(all);
      await expect.poll(history).toEqual(all.map((id) => `insert ${id} 1`));
      await expect.poll(kit.report).toMatchObject({ healthy: true });
    });

    test("a collection that is rebuilt all the time holds up no other table, nor the verdict on it", async () => {
      await insert("a");
      await publishing(kit.config({ images: "optional" }));
      const config = kit.copyConfig({ orders: {}, report: {} });
      await kit.loaded(config);
      let rebuilds = true;
      const rebuilding = until("the test is over", async () => {
        await kit.orders.aggregate([{ $out: "report" }]).toArray();
        return !rebuilds;
      });
      try {
        await expect
          .poll(kit.report)
          .toMatchObject({ warnings: expect.arrayContaining([expect.objectContaining({ code: "RELOADING" })]) });
        await insert("b");
        await expect.poll(ids).toEqual(["a", "b"]);
        const { right, tables } = await kit.verify(config);
        expect(right).toBe(false);
        expect(tables).toMatchObject([
          { rows: 2, missing: { count: 0 } },
          { unverified: expect.stringMatching(/again and again/) },
        ]);
      } finally {
        rebuilds = false;
        await rebuilding;
      }
      await expect.poll(() => ids("report")).toEqual(["a", "b"]);
    });

    test("doctor, status and verify each name a slip in a collection or a field, with the nearest name", async () => {
      await kit.orders.insertOne({ _id: "a", placedAt: new Date(), margin: 1 });
      await kit.db.createCollection("sessions", IMAGES);
      await publishing(kit.config());
      const slips = [
        [{ Orders: {} }, `Did you mean "${kit.ns}"?`],
        [{ orders: { columns: { placed_at: "timestamptz" } } }, 'Did you mean "placedAt"?'],
        [{ "*": { except: [`${kit.name}.session`], omit: ["margn"] } }, `Did you mean "${kit.name}.sessions"?`],
      ];
      for (const [index, [tables, fix]] of slips.entries()) {
        const config = kit.copyConfig(tables, { name: `c${index}`, schema: `${kit.name}_${index}` });
        const doctor = finished({ ...config, relay: kit.config().relay }, "doctor");
        const copy = await kit.loaded(config);
        expect(copy.status().problem).toMatchObject({ code: "NO_MATCH", fix });
        const [verified, withMongo] = await Promise.all([finished(config, "verify"), doctor]);
        expect(withMongo.stdout).toContain(`Fix: ${fix}`);
        expect(verified.stdout).toContain(fix);
        expect([withMongo.code, verified.code]).toEqual([1, 1]);
        if (index < 2) continue;
        expect(verified.stdout).toContain('Did you mean "margin"?');
        expect((await finished({ ...config, relay: undefined }, "doctor")).stdout).toContain(`Fix: ${fix}`);
      }
      expect((await feedStatus(kit.feed.store)).groups.map(({ problem }) => problem.code)).toEqual(
        Array(3).fill("NO_MATCH"),
      );
    });

    test("a collection that is yet to come is only a warning, which ends with its first write", async () => {
      await publishing(kit.config());
      await kit.loaded(kit.copyConfig({ refunds: {} }));
      await expect.poll(kit.report).toMatchObject({ healthy: true, warnings: [{ code: "NO_MATCH" }] });
      await kit.db.collection("refunds").insertOne({});
      await expect.poll(kit.report).toMatchObject({ healthy: true, warnings: [] });
    });

    test("a wildcard's table that the relay no longer publishes, or makes an outbox, is unhealthy and then reloads", async () => {
      await insert("a");
      const first = await publishing(kit.config());
      await kit.loaded(kit.copyConfig({ "*": {} }));
      await first.stop();
      const second = await publishing(kit.config({ outbox: [kit.ns] }));
      await expect.poll(kit.report).toMatchObject({ problem: { reason: expect.stringMatching(/is an outbox/) } });
      await kit.orders.deleteOne({});
      await insert("b");
      await kit.feed.before("b");
      await second.stop();
      await publishing(kit.config());
      await expect.poll(ids).toEqual(["b"]);
      await expect.poll(kit.report).toMatchObject({ healthy: true });
    });

    test("a standby with another config does not take over until the first has gone", async () => {
      await publishing(kit.config());
      await kit.loaded(kit.copyConfig({ orders: { omit: ["margin"] } }));
      const standby = await kit.start(kit.copyConfig());
      await expect.poll(kit.report).toMatchObject({ healthy: false });
      expect(standby.status()).toMatchObject({ state: "standby", warning: expect.anything() });
    });

    test("a second copy of one name into another schema is not healthy, and verify vouches only for its own tables", async () => {
      await publishing(kit.config());
      const first = await kit.loaded(kit.copyConfig());
      await kit.start(kit.copyConfig(undefined, { schema: `${kit.name}_staging` }));
      await expect.poll(kit.report).toMatchObject({ problem: { reason: expect.stringMatching(/another database/) } });
      await first.stop();
      await expect.poll(kit.report).toMatchObject({ healthy: true });
      await expect(kit.verify(kit.copyConfig())).rejects.toThrow(/writes to another database or schema/);
    });
  },
);
