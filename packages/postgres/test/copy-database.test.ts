import { listen } from "@kova-feed/listener";
import { hasPostgres, memoryLogger } from "@kova-feed/testkit";
import { copyKit } from "@kova-feed/testkit/copy-kit";
import { blocksIn } from "@kova-feed/testkit/docs";
import { finished, IMAGES, owned, publishing } from "@kova-feed/testkit/kit";
import { Binary, Decimal128, Double, Long, ObjectId, UUID } from "mongodb";
import { describe, expect, test } from "vitest";

describe.skipIf(!(await hasPostgres()))("a copy of a whole database (skipped where there is no PostgreSQL)", () => {
  const kit = copyKit();
  const relay = (more) => publishing(kit.config({ images: "enable", include: [`${kit.name}.*`], ...more }));
  const collection = (name) => kit.db.collection(name);
  const relations = async () => {
    const text =
      'select table_name::text from information_schema.tables where table_schema = $1 order by table_name collate "C"';
    return (await kit.rows(text, [kit.name])).flat().filter((name) => !name.startsWith("kova_feed_"));
  };
  const rowsIfAny = (text) => kit.rows(text).catch(() => []);

  test("it has every collection but those excepted, also later ones, and nothing that is omitted", async () => {
    await kit.orders.insertOne({ _id: "a", total: 5, margin: 2, lines: [{ sku: "mug", margin: 1 }] });
    await collection("sessions").insertOne({ token: "t" });
    await kit.db.createCollection("recent", { viewOn: "orders" });
    await kit.db.createCollection("metrics", { timeseries: { timeField: "at" } });
    await relay();
    const config = kit.copyConfig({
      "*": { except: [`${kit.name}.sessions`] },
      orders: { history: true, omit: ["margin", "lines.margin"] },
    });
    await kit.loaded(config);
    await kit.orders.updateOne({}, { $set: { margin: 3, total: "free" } });
    await collection("sessions").insertOne({ token: "u" });
    await collection("later").insertOne({ _id: "l", placedAt: new Date(0) });
    await expect.poll(() => rowsIfAny("select id, placed_at from $.later")).toEqual([["l", new Date(0)]]);
    expect(await kit.rows("select total, total__text from $.orders")).toEqual([[null, "free"]]);
    await kit.orders.rename("archive");
    await expect.poll(() => rowsIfAny("select id from $.archive")).toEqual([["a"]]);
    await collection("later")
      .aggregate([{ $out: "report" }])
      .toArray();
    await expect.poll(() => rowsIfAny("select id from $.report")).toEqual([["l"]]);
    expect(await kit.verify(config)).toMatchObject({ right: true, unmatched: [] });
    const names = await relations();
    expect(names).toEqual([
      "archive",
      "archive__lines",
      "later",
      "orders",
      "orders__lines",
      "orders_history",
      "report",
    ]);
    for (const name of names)
      expect(String(await kit.rows(`select to_jsonb(t)::text from $.${name} t`))).not.toContain("margin");
    expect((await kit.report()).warnings).toMatchObject([
      { code: "UNWATCHABLE", reason: expect.stringContaining("metrics") },
    ]);
    expect((await kit.feed.records()).filter(({ ns, snapshot }) => snapshot && /sessions|later/.test(ns))).toEqual([]);
  });

  test("references join with no cast, and the guide's query sums order lines by customer", async () => {
    const ids = {
      customers: new ObjectId(),
      strings: "s",
      ints: 7,
      longs: Long.fromString("9007199254740993"),
      uuids: new UUID(),
      legacy: new Binary(Buffer.alloc(16, 3), 3),
    };
    for (const [name, _id] of Object.entries(ids)) await collection(name).insertOne({ _id, name: "Ada" });
    const lines = [
      { qty: 2, price: Decimal128.fromString("1.50"), ...ids },
      { qty: 1, price: 4 },
    ];
    await kit.orders.insertOne({ ...ids, ints: new Double(7), customerId: ids.customers, lines });
    await collection("mixed").insertMany([...Array(40).keys(), "last"].map((_id) => ({ _id })));
    await relay({ numbers: "exact" });
    const config = kit.copyConfig({ "*": {} });
    await kit.loaded(config);
    for (const name of Object.keys(ids)) {
      for (const from of ["orders", "orders__lines"])
        expect(await kit.rows(`select name from $.${from} o join $.${name} r on r.id = o.${name}`)).toEqual([["Ada"]]);
    }
    const query = blocksIn("docs/guides/copy.md", "sql").find((each) => each.includes("orders__lines"));
    expect(await kit.rows(query.replace(/(from|join) (?=orders|customers)/g, "$1 $$."))).toEqual([["Ada", "7.00"]]);
    expect(await kit.rows("select count(*)::int from $.mixed where id = 'last'")).toEqual([[1]]);
    await collection("ints").insertOne({ _id: "other" });
    await expect.poll(async () => (await kit.report()).warnings[0]?.reason).toContain("ints.id (1)");
    await expect
      .poll(() => kit.rows("select id, id__text from $.ints order by 2"))
      .toEqual([
        ["7", "7"],
        [null, "other"],
      ]);
    expect(await kit.verify(config)).toMatchObject({ right: true });
  });

  test("a view's columns hold what a table's do, for every type, and the user's view outlasts new ones", async () => {
    const values = [
      ...[1.5, Long.MAX_VALUE, Decimal128.fromString("1E+400"), Number.NaN, "a\0'\\", new ObjectId(), new UUID(), true],
      ...[new Date(1_700_000_000_123), new Date(-1), new Date(-8e15), new Binary(Buffer.from("x")), /r/, [1], null],
    ];
    await kit.orders.insertOne({ _id: "first", "it's": [{ v: 1 }] });
    await relay();
    const config = kit.copyConfig({ "*": {} });
    await kit.loaded(config);
    await kit.rows("create view $.mine as select v from $.orders__it_s");
    await kit.orders.insertMany(values.map((v, n) => ({ _id: `d${n}`, v, "it's": [7, { v }] })));
    await expect.poll(() => kit.rows("select count(*)::int from $.orders")).toEqual([[values.length + 1]]);
    const filled = (from, id, where = "true") => `select ${id}, (select array[pg_typeof(v)::text, key, value::text]
      from jsonb_each(to_jsonb(t)) where key ~ '^v' and value <> 'null') from $.${from} t where ${id} <> 'first' and ${where} order by 1`;
    const inTable = await kit.rows(filled("orders", "id"));
    expect(inTable.filter(([, column]) => column)).toHaveLength(values.length - 1);
    expect(await kit.rows(filled("orders__it_s", "parent_id", "position = 1"))).toEqual(inTable);
    expect(await kit.rows("select count(v)::int from $.mine")).toEqual([[5]]);
    expect(await kit.verify(config)).toMatchObject({ right: true });
  });

  test("a table that someone else made stops only its collection, until it is out of the way", async () => {
    await kit.rows(`create schema ${kit.name}; create table $.people (mine int)`);
    await collection("people").insertOne({ _id: "p" });
    await kit.orders.insertOne({ _id: "a" });
    await relay();
    const config = kit.copyConfig({ "*": {} });
    await kit.loaded(config);
    expect(await kit.rows("select id from $.orders")).toEqual([["a"]]);
    await expect.poll(kit.report).toMatchObject({ healthy: false, problem: { code: "NO_TABLE" } });
    const found = await kit.verify(config);
    expect(found).toMatchObject({
      right: false,
      tables: [{ rows: 1 }, { unverified: expect.stringMatching(/did not create it/) }],
    });
    await kit.rows("alter table $.people rename to mine");
    expect(await kit.verify(config)).toMatchObject({ right: true, tables: [{ rows: 1 }, { rows: 1 }] });
  });

  test("a right copy costs verify under 64 bytes a document in Iggy, of which no other reader hears", async () => {
    const text = "x".repeat(300);
    await kit.orders.insertMany(Array.from({ length: 5_000 }, (_, n) => ({ _id: { z: n, a: "\0" }, text })));
    await (await kit.db.createCollection("people", IMAGES)).insertOne({ _id: "p" });
    await relay();
    const config = kit.copyConfig({ "*": {} });
    await kit.loaded(config);
    const heard = [];
    for (const wholeTransactions of [false, true]) {
      const hear = (each) => heard.push(each.kind ?? each.id);
      const options = {
        group: `g${wholeTransactions}`,
        wholeTransactions,
        snapshots: true,
        onChange: hear,
        onNotice: hear,
      };
      owned(await listen({ config: kit.feed.config, logger: memoryLogger(), ...options }));
    }
    const { records, notices, attachments } = kit.feed.store;
    const sizes = async () => {
      let bytes = 0;
      for (const topic of [notices, attachments])
        for (const { payload } of await topic.poll(0, { offset: 0 }, 1_000)) bytes += payload.length;
      return { bytes, records: (await records.log(0).describe()).messages };
    };
    const before = await sizes();
    expect(await kit.verify(config)).toMatchObject({ right: true, tables: [{ rows: 5_000 }, { rows: 1 }] });
    const after = await sizes();
    expect(after.records).toBe(before.records);
    expect(after.bytes - before.bytes).toBeLessThan(64 * 5_000);
    await collection("people").insertOne({ _id: "last" });
    await expect.poll(() => heard).toEqual(["last", "last"]);
    await kit.rows("update $.people set doc = '{}'; update $.orders set text = 'y' where id like '%:7,%'");
    const one = await finished(config, "verify", "--table", "orders");
    expect(one.stdout).toMatch(
      /^different +orders +\S+ +column text: expected "x+…, found "y"\n\nCOLLECTION.*\n\S+ +orders.*\n\n/,
    );
    expect((await finished(config, "verify", "--table", "order")).stderr).toMatch(/Did you mean "orders"/);
  });

  test("ids that MongoDB takes for equal are one row", async () => {
    await kit.orders.insertMany([{ _id: 1 }, { _id: { n: 2 ** 60 } }]);
    await relay();
    const config = kit.copyConfig({ orders: { history: true } });
    await kit.loaded(config);
    await kit.transaction(async (options) => {
      await kit.orders.deleteMany({ _id: { $in: [1, { n: 2 ** 60 }] } }, options);
      await kit.orders.insertMany(
        [{ _id: Decimal128.fromString("1.00") }, { _id: { n: Long.fromBigInt(2n ** 60n) } }],
        options,
      );
    });
    await kit.orders.insertOne({ _id: "last" });
    await expect
      .poll(() => kit.rows("select id from $.orders where id !~ '^{' order by id"))
      .toEqual([["1"], ["last"]]);
    expect(await kit.verify(config)).toMatchObject({ right: true, tables: [{ rows: 3 }] });
  });
});
