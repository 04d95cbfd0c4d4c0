import { checkCopy } from "@kova-feed/postgres";
import { hasPostgres, memoryLogger, startPostgres } from "@kova-feed/testkit";
import { copyKit } from "@kova-feed/testkit/copy-kit";
import { finished, IMAGES, owned, publishing } from "@kova-feed/testkit/kit";
import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";

describe.skipIf(!(await hasPostgres()))("a copy's target (skipped where there is no PostgreSQL)", () => {
  const kit = copyKit();
  const ids = async (table = "orders") => (await kit.rows(`select id from $.${table} order by 1`)).flat();
  const problem = async () => (await kit.report()).problem;

  /** A user who owns the test's schema. Gives the URL. */
  async function ownUser(settings = {}) {
    await kit.rows(`create user ${kit.name} password 'p'; create schema ${kit.name} authorization ${kit.name}`);
    for (const [name, value] of Object.entries(settings))
      await kit.rows(`alter role ${kit.name} set ${name} = '${value}'`);
    return `postgres://${kit.name}:p@127.0.0.1:${kit.postgres.port}/postgres`;
  }

  test("row level security that would filter a delete is an error, whose fix works", async () => {
    await kit.orders.insertMany([{ _id: "a" }, { _id: "b" }]);
    await publishing(kit.config());
    const config = kit.copyConfig(undefined, { to: await ownUser() });
    const copy = await kit.loaded(config);
    await kit.rows(`alter table $.orders owner to postgres; grant all on $.orders to ${kit.name};
      alter table $.orders enable row level security; create policy p on $.orders for select using (true)`);
    await kit.orders.deleteOne({ _id: "a" });
    const error = await copy.done.catch((error) => error);
    expect(error.reason).toMatch(/row level security/);
    await expect(checkCopy({ config })).rejects.toThrow(/row level security/);
    await kit.rows(error.fix.split('": ')[1]);
    await kit.start(config);
    await expect.poll(ids).toEqual(["b"]);
  });

  test.each(["anon", "public"])(
    "a default schema whose new tables are open to %s is refused, unless it is named",
    async (role) => {
      await kit.rows(`create database ${kit.name}`);
      await kit.rows("create role anon").catch(() => {});
      const to = kit.postgres.url.replace(/postgres$/, kit.name);
      const client = new pg.Client(to);
      await client.connect();
      onTestFinished(() => client.end());
      await client.query(
        `alter default privileges ${role === "anon" ? "in schema public" : ""} grant select on tables to ${role}`,
      );
      const { schema, ...copy } = kit.copyConfig(undefined, { to }).copy[0];
      await expect(kit.start({ ...kit.feed.config, copy: [copy] })).rejects.toThrow(
        new RegExp(`open to them|${role}`, "i"),
      );
      expect((await client.query("select from pg_tables where schemaname = 'public'")).rowCount).toBe(0);
      expect(await checkCopy({ config: kit.copyConfig(undefined, { to, schema: "public" }) })).toHaveProperty(
        "version",
      );
    },
  );

  test("the role's timeouts cancel no merge, and a read-only target fails doctor", async () => {
    await kit.orders.insertOne({ _id: "a", n: 1 });
    await publishing(kit.config());
    const to = await ownUser({ statement_timeout: "2s", idle_in_transaction_session_timeout: "2s" });
    await (await kit.loaded(kit.copyConfig(undefined, { to }))).stop();
    await kit.rows(`create function $.slow() returns trigger language plpgsql as 'begin perform pg_sleep(2.5); return new; end';
      create trigger slow before update on $.orders for each row execute function $.slow()`);
    const config = kit.copyConfig({ orders: { columns: { n: "integer" } } }, { to });
    await kit.loaded(config);
    expect(await kit.rows("select n from $.orders")).toEqual([[1]]);
    await kit.rows(`alter role ${kit.name} set default_transaction_read_only = on`);
    expect((await finished(config, "doctor")).stdout).toMatch(/FAIL +Copy c: The target is read-only/);
  });

  test("a foreign key holds a transaction up with advice that works, and that speaks of no handler", async () => {
    const customers = await kit.db.createCollection("customers", IMAGES);
    await customers.insertOne({ _id: "ada", email: "ada" });
    await kit.orders.insertOne({ _id: "a", customer: "ada" });
    await publishing(kit.config());
    await kit.loaded(kit.copyConfig({ "*": {} }));
    await kit.rows(`create unique index on $.customers (email);
      alter table $.orders add constraint fk foreign key (customer) references $.customers (email)`);
    await kit.transaction(async (options) => {
      await kit.orders.updateOne({}, { $set: { paid: true } }, options);
      await customers.insertOne({ _id: "bob", email: "bob", vip: true }, options);
      await kit.orders.insertOne({ _id: "b", customer: "bob" }, options);
    });
    await expect.poll(problem).toMatchObject({ fix: expect.stringContaining("DEFERRABLE") });
    expect(JSON.stringify(await problem())).not.toMatch(/handler|attempts|timeoutMs/);
    await kit.rows("alter table $.orders alter constraint fk deferrable");
    await expect.poll(ids).toEqual(["a", "b"]);
  });

  test("status and verify name a lock, and who holds it", async () => {
    await kit.orders.insertOne({ _id: "a" });
    await publishing(kit.config());
    await kit.loaded(kit.copyConfig());
    const holder = await kit.postgres.pool.connect();
    await holder.query(`begin; lock ${kit.name}.orders`);
    const logger = memoryLogger();
    const verifying = kit.verify(kit.copyConfig(), { logger });
    const naming = new RegExp(`"orders\\W+ on which process ${holder.processID} .* holds an AccessExclusiveLock`);
    await expect.poll(async () => (await problem())?.reason).toMatch(naming);
    await expect.poll(() => JSON.stringify(logger.lines)).toMatch(naming);
    await holder.query("commit").finally(() => holder.release());
    expect(await verifying).toMatchObject({ right: true });
  });

  test("a time series fails doctor, and stops no other table", async () => {
    await kit.db.createCollection("metrics", { timeseries: { timeField: "at" } });
    await kit.orders.insertOne({ _id: "a" });
    await publishing(kit.config());
    const config = kit.copyConfig({ metrics: {}, orders: {} });
    expect((await finished({ ...config, relay: kit.config().relay }, "doctor")).stdout).toMatch(
      /FAIL.*metrics is a time series/,
    );
    await kit.loaded(config);
    expect(await ids()).toEqual(["a"]);
    await expect.poll(problem).toMatchObject({ code: "UNWATCHABLE" });
  });

  test("a URL means what it means to psql, where the server demands TLS and has its own certificate", async () => {
    const postgres = owned(await startPostgres({ tls: true }));
    await postgres.pool.query("create user feed superuser password 'p'");
    const check = (query, password = "p") => {
      const to = `postgres://feed:${password}@127.0.0.1:${postgres.port}/postgres${query}`;
      return checkCopy({ config: kit.copyConfig(undefined, { to }) });
    };
    for (const query of ["", "?sslmode=require", "?sslmode=prefer"])
      expect(await check(query)).toHaveProperty("version");
    await expect(check("", "wrong")).rejects.toThrow(/password authentication failed/);
    await expect(check("?sslmode=verify-full")).rejects.toThrow(/certificate is not trusted.*sslrootcert/);
    await expect(check("?sslmode=disable")).rejects.toThrow(/may demand TLS/);
    const plain = checkCopy({ config: kit.copyConfig(undefined, { to: `${kit.postgres.url}?sslmode=require` }) });
    await expect(plain).rejects.toThrow(/Turn TLS on/);
  });

  test("a pool with its own type parsers and a pipeline changes no result", async () => {
    await kit.orders.insertMany([{ _id: "a", n: 1, lines: [{ n: 1 }] }]);
    await publishing(kit.config());
    const types = { getTypeParser: () => (text) => ({ text }) };
    const pool = new pg.Pool({ connectionString: kit.postgres.url, types, pipeline: true });
    const config = kit.copyConfig({ "*": { history: true } });
    const copy = await kit.loaded(config, { pool });
    await kit.rows("update $.orders set n = 2");
    expect(await kit.verify(config, { pool, repair: true })).toMatchObject({
      repaired: true,
      tables: [{ rows: 1, different: { ids: ["a"] } }],
    });
    expect(await kit.verify(config, { pool })).toMatchObject({ right: true });
    await copy.stop();
    await pool.end();
  });
});
