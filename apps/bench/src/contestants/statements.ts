// One upsert for each change, in transactions of a hundred: from a listener with `exactlyOnce`, or from a bare loop.

import { listen } from "@kova-feed/listener";
import { inPostgres } from "@kova-feed/postgres";
import pg from "pg";
import { finish, job, startMeter } from "./meter.ts";

const BATCH_SIZE = 100;
const { config, events: expected, postgresUrl, exactlyOnce } = job;
const pool = new pg.Pool({ connectionString: postgresUrl });
await pool.query("drop table if exists counts; create table counts (key int primary key, count int); checkpoint");

let events = 0;
let read = startMeter();
const UPSERT = "insert into counts values ($1, 1) on conflict (key) do update set count = counts.count + 1";
const post = (tx: pg.PoolClient) => tx.query(UPSERT, [events++ % 16_000]);

if (exactlyOnce) {
  const listener = await listen({
    config,
    group: `g${process.pid}`,
    from: "start",
    batchSize: BATCH_SIZE,
    exactlyOnce: inPostgres(pool),
    async onChange(_, { tx }) {
      await post(tx);
      if (events === expected) void listener.stop();
    },
  });
  read = startMeter();
  await listener.done;
} else {
  const client = await pool.connect();
  while (events < expected) {
    await client.query("begin");
    for (const until = Math.min(expected, events + BATCH_SIZE); events < until; ) await post(client);
    await client.query("commit");
  }
}
const measurement = read(events);
finish({ ...measurement, events: Number((await pool.query("select sum(count) from counts")).rows[0].sum) });
