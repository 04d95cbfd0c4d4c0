import { hasPostgres, startPostgres, until } from "@kova-feed/testkit";
import pg from "pg";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { inPostgres } from "../src/index.ts";

describe.skipIf(!(await hasPostgres()))("inPostgres on a hosted server (skipped where there is no PostgreSQL)", () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    postgres = await startPostgres();
    return () => postgres[Symbol.asyncDispose]();
  });

  /** With a schema and a table `t` of its own. */
  async function targetIn(schema, settings = {}) {
    const pool = new pg.Pool({ connectionString: postgres.url, ...settings });
    onTestFinished(() => pool.end());
    await postgres.pool.query(`create schema ${schema}; create table ${schema}.t (n int)`);
    const target = inPostgres(pool, { schema });
    await target.read("key");
    const commit = (version, work = async () => {}, expected = undefined) =>
      target.commit({ key: "key", version, expected, checkpoint: "" }, work);
    const count = async () => (await postgres.pool.query(`select from ${schema}.t`)).rowCount;
    return { pool, target, commit, count };
  }

  test("a connection that a failover has left read-only is not used again", async () => {
    const { pool, commit } = await targetIn("failover", { max: 1 });
    await pool.query("set default_transaction_read_only = on");
    await expect(commit("1")).rejects.toMatchObject({ retriable: true, fix: expect.stringMatching(/takes writes/) });
    expect(await commit("1")).toBe(true);
  });

  test.for(["idle_in_transaction_session_timeout", "transaction_timeout"])(
    "a handler that %s ends has failed, and that is no outage",
    async (name, { skip }) => {
      const { rows } = await postgres.pool.query("select current_setting($1, true) as value", [name]);
      skip(rows[0].value === null, "this version of PostgreSQL has no such setting");
      const { commit } = await targetIn(name);
      const slow = async (tx) => {
        await tx.query(`set local ${name} = '50ms'`);
        await new Promise((resolve) => tx.once("error", resolve));
      };
      await expect(commit("1", slow)).rejects.toMatchObject({ code: "TRANSACTION_ABORTED", retriable: false });
      const goesOn = (tx) => slow(tx).then(() => tx.query("select"));
      await expect(commit("1", goesOn)).rejects.toMatchObject({ code: "TRANSACTION_ABORTED" });
    },
  );

  test("a retry does not end a transaction that is in its commit", async () => {
    const { commit, count } = await targetIn("slow");
    await postgres.pool.query(`create function slow.wait() returns trigger language plpgsql
        as 'begin perform pg_advisory_xact_lock(7); return null; end';
      create constraint trigger wait after insert on slow.t initially deferred for each row execute function slow.wait()`);
    const gate = await postgres.pool.connect();
    await gate.query("select pg_advisory_lock(7)");
    const first = commit("1", (tx) => tx.query("insert into slow.t values (1)"));
    await until(
      "it is in its commit",
      async () => (await gate.query("select from pg_locks where not granted")).rowCount,
    );
    await expect(commit("1")).rejects.toMatchObject({ code: "BUSY" });
    gate.release(true);
    expect(await first).toBe(true);
    expect(await count()).toBe(1);
  });

  test("groups of one name in two schemas leave each other alone", async () => {
    const [one, other] = await Promise.all([targetIn("one"), targetIn("other")]);
    expect(await one.commit("1", async () => expect(await other.commit("1")).toBe(true))).toBe(true);
  });

  test("with a pipeline, a statement after the handler's own rollback still takes no effect", async () => {
    const { pool, commit, count } = await targetIn("piped", { pipeline: true, max: 1 });
    const work = (tx) => Promise.all([tx.query("rollback"), tx.query("insert into piped.t values (1)")]);
    await expect(commit("1", work)).rejects.toMatchObject({ code: "BAD_OPTION" });
    expect(await count()).toBe(0);
    expect(await commit("1")).toBe(true);
    const client = await pool.connect();
    expect(client.pipeline).toBe(true);
    client.release();
  });

  test("the pool's type parsers do not change a checkpoint", async () => {
    const { target, commit } = await targetIn("parsed", { types: { getTypeParser: () => () => "other" } });
    await commit("1");
    expect(await target.read("key")).toEqual({ version: "1", checkpoint: "" });
  });
});
