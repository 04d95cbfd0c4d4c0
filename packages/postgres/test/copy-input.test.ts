import { listen } from "@kova-feed/listener";
import { freePort, hasPostgres, memoryLogger, seededRandom } from "@kova-feed/testkit";
import { copyKit } from "@kova-feed/testkit/copy-kit";
import { finished, IMAGES, owned, publishing } from "@kova-feed/testkit/kit";
import { Decimal128, Double, Long, ObjectId, UUID } from "mongodb";
import { describe, expect, test } from "vitest";
import { CONVERSIONS } from "../src/copy/column-values.ts";

describe.skipIf(!(await hasPostgres()))("a copy's bad input (skipped where there is no PostgreSQL)", () => {
  const kit = copyKit();
  const refusalOf = (config) => kit.start(config).then(({ done }) => done);
  const date = (ms) => ({ $date: { $numberLong: String(ms) } });
  const decimal = (text) => ({ $numberDecimal: text });

  test.each([
    ["numeric", decimal("1E+6144"), `1${"0".repeat(6_144)}`],
    ["numeric", { $numberDouble: "-Infinity" }, "-Infinity"],
    ["numeric", "12", undefined],
    ["numeric", { $numberLong: "1; drop" }, undefined],
    ["bigint", { $numberLong: "9223372036854775807" }, "9223372036854775807"],
    ["bigint", 2 ** 63, undefined],
    ["bigint", decimal("1.20E+3"), "1200"],
    ["integer", { $numberDouble: "5.0" }, "5"],
    ["integer", 2 ** 31, undefined],
    ["integer", 1.5, undefined],
    ["double precision", 5e-324, "5e-324"],
    ["double precision", decimal("1E+400"), undefined],
    ["timestamptz", date(-1), "1969-12-31 23:59:59.999+00"],
    ["timestamptz", date(-210_866_803_200_000), "4714-11-24 00:00:00+00 BC"],
    ["timestamptz", date(-210_866_803_200_001), undefined],
    ["timestamptz", date(9_224_318_015_999_999n), "294276-12-31 23:59:59.999+00"],
    ["timestamptz", date(9_224_318_016_000_000n), undefined],
    ["timestamptz", { $date: "2026-02-30T00:00:00Z" }, undefined],
    ["timestamptz", { $date: "soon" }, undefined],
    ["date", { $date: "2026-01-31T23:59:59Z" }, "2026-01-31"],
    ["timestamptz", "2026-01-31T23:30:00.5-02:00", "2026-02-01 01:30:00.5+00"],
    ["timestamptz", "2026-01-31 09:00", "2026-01-31 09:00:00+00"],
    ["timestamptz", "31/01/2026", undefined],
    ["timestamptz", "2026-01-31T25:00:00Z", undefined],
    ["date", "2026-01-31", "2026-01-31"],
    ["date", "2026-01-31T23:30:00-0200", "2026-02-01"],
    ["date", "2026-02-30", undefined],
    ["bigint", -(2 ** 63), "-9223372036854775808"],
    ["text", date(-1), "1969-12-31T23:59:59.999Z"],
    ["text", date(253_402_300_800_000), "+010000-01-01T00:00:00.000Z"],
    [
      "text",
      { $binary: { base64: "AAECAwQFBgcICQoLDA0ODw==", subType: "03" } },
      "00010203-0405-0607-0809-0a0b0c0d0e0f",
    ],
    ["date", date(-62_167_219_200_000), "0001-01-01 BC"],
    [
      "uuid",
      { $binary: { base64: "AAECAwQFBgcICQoLDA0ODw==", subType: "04" } },
      "00010203-0405-0607-0809-0a0b0c0d0e0f",
    ],
    ["uuid", { $binary: { base64: "AAEC", subType: "04" } }, undefined],
    ["text", { $oid: "a".repeat(24) }, "a".repeat(24)],
    ["text", { $numberDouble: "5.0" }, "5"],
    ["text", [], undefined],
    ["boolean", 1, undefined],
  ])("in a column of %s, %o is spelt as PostgreSQL reads it or does not fit", async (type, value, stored) => {
    const spelt = CONVERSIONS[type](value);
    const results = await kit.postgres.pool.query(
      `begin; set local timezone = 'UTC'; select '${spelt ?? "null"}'::${spelt ? type : "text"}::text as text; commit`,
    );
    expect(spelt && results[2].rows[0].text).toBe(stored);
  });

  test("no document stops it, loaded or live, and verify expects what it had to change", async () => {
    const random = seededRandom("id");
    const hex = "a".repeat(24);
    const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });
    const documents = [
      ...[1, "1", hex, new ObjectId(hex), "\0", "\ufffd", new UUID(), new Double(2.5)].map((_id) => ({ _id })),
      { _id: Array.from({ length: 10_000 }, () => random().toString(36).padEnd(12, "0").slice(2, 12)).join("") },
      { _id: "nul", text: "a\0\\u0000\\\0" },
      { _id: "misfit", n: "five", at: new Date(-8e15) },
      { _id: "fit", n: Decimal128.fromString("0.10"), text: Long.MAX_VALUE, at: new Date(0) },
      { _id: "deep", a: nested(170) },
      { _id: "large", text: "x".repeat(16_000_000) },
      { _id: "'); drop table orders; --", text: "$1 \\" },
    ];
    const name = `we"ird'; --`;
    const [loaded, live] = [await kit.db.createCollection(name, IMAGES), kit.orders];
    await loaded.insertMany(documents);
    await publishing(kit.config({ numbers: "exact" }));
    const table = {
      columns: { 'te"xt $1': { path: "text", type: "text" }, n: "numeric", at: "timestamptz" },
      history: true,
    };
    const config = kit.copyConfig({ [name]: table, orders: table });
    await kit.loaded(config);
    await live.insertMany(documents);
    const { right, tables } = await kit.verify(config);
    expect([right, ...tables]).toMatchObject([
      true,
      ...Array(2).fill({ rows: documents.length, misfits: 2, replaced: 3 }),
    ]);
    expect(
      await kit.rows(
        `select id, "te""xt $1", n, at, doc ->> 'n' from $.orders where id in ('nul', 'misfit', 'fit') order by 1`,
      ),
    ).toEqual([
      ["fit", "9223372036854775807", "0.10", new Date(0), '{"$numberDecimal": "0.10"}'],
      ["misfit", null, null, null, "five"],
      ["nul", "a\ufffd\\u0000\\\ufffd", null, null, null],
    ]);
    await expect
      .poll(async () => (await kit.report()).warnings.map(({ reason }) => reason.slice(0, 14)))
      .toEqual(["4 value(s) did", "6 character(s)"]);
    await live.deleteMany({ _id: { $nin: ["1", hex] } });
    await expect.poll(() => kit.rows("select doc -> '_id' from $.orders order by id")).toEqual([["1"], [hex]]);
  });

  test("a table that is not its own, a column of another type and another's group are refused", async () => {
    await kit.rows("create schema $.; create table $.orders (id text primary key)".replace("$.;", `${kit.name};`));
    await expect(refusalOf(kit.copyConfig())).rejects.toThrow(
      /"orders" exists, and the copy "c" did not create it\. Rename/,
    );
    await kit.rows("drop table $.orders");
    await expect(kit.verify(kit.copyConfig())).rejects.toThrow(/never run/);
    await publishing(kit.config());
    await (await kit.loaded(kit.copyConfig({ orders: { columns: { n: "integer" } } }))).stop();
    await expect(refusalOf(kit.copyConfig({ orders: { columns: { n: "text" } } }))).rejects.toThrow(
      /is int4, not text/,
    );
    await expect(refusalOf(kit.copyConfig(undefined, { name: "other" }))).rejects.toThrow(
      /belongs to a copy of another name/,
    );
    const listening = (group) => listen({ config: kit.feed.config, group, onChange() {}, logger: memoryLogger() });
    await expect(listening("copy-c")).rejects.toThrow(/created by "kova-feed copy"/);
    owned(await listening("copy-mine"));
    await expect(refusalOf(kit.copyConfig({ people: {} }, { name: "mine" }))).rejects.toThrow(
      /by an ordinary listener/,
    );
  });

  test("a collection that the running relay does not publish ends the command with the fix", async () => {
    await publishing(kit.config({ exclude: [kit.ns] }));
    const ended = await finished(kit.copyConfig(), "copy");
    expect([ended.code, ended.stderr]).toEqual([
      1,
      expect.stringMatching(/does not publish \S+orders\. Check its include/),
    ]);
  });

  test("a view is refused", async () => {
    await publishing(kit.config());
    await kit.db.createCollection("recent", { viewOn: "orders" });
    await expect(refusalOf(kit.copyConfig({ recent: {} }))).rejects.toThrow(/is a view/);
  });

  test("doctor and the command name a wrong login, database, URL or privilege, and never the password", async () => {
    await kit.rows(`create user ${kit.name} password 's3cret'`);
    const url = (password, database = "postgres", port = kit.postgres.port) =>
      `postgres://${kit.name}:${password}@127.0.0.1:${port}/${database}`;
    const findingFor = async (to) => {
      const { stdout, stderr } = await finished(kit.copyConfig(undefined, { to }), "doctor");
      expect(stdout + stderr).not.toContain("s3cret");
      return stdout.slice(stdout.indexOf("Copy c") - 6);
    };
    expect(await findingFor(url("s3cret2"))).toMatch(/^FAIL.*refused the login.*PGPASSWORD/s);
    expect(await findingFor(url("s3cret", "none"))).toMatch(/^FAIL.*no such database/s);
    expect(await findingFor(url("s3cret/#"))).toMatch(/^FAIL.*Percent-encode/s);
    expect(await findingFor(url("s3cret", "postgres", await freePort()))).toMatch(/^FAIL.*Check that it is running/s);
    const [, fix] = /^FAIL.*may not create the schema.*Run in the database "postgres": ([^\n]*)/s.exec(
      await findingFor(url("s3cret")),
    );
    const refused = await finished(kit.copyConfig(undefined, { to: url("s3cret2") }), "copy");
    expect([refused.code, refused.stderr.includes("s3cret")]).toEqual([1, false]);
    await kit.rows(fix);
    expect(await findingFor(url("s3cret"))).toMatch(/^ok.*PostgreSQL \d+/);
    await publishing(kit.config());
    await kit.loaded(kit.copyConfig(undefined, { to: url("s3cret") }));
    expect(await kit.rows("select count(*)::int from $.kova_feed_checkpoints")).toEqual([[1]]);
  });
});
