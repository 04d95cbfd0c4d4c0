import { requestBackfill } from "@kova-feed/group";
import type { FeedSection } from "@kova-feed/protocol";
import { stderrLogger } from "@kova-feed/runtime";
import { hasPostgres, type Postgres, type RawFeed, startPostgres, until } from "@kova-feed/testkit";
import { type Arena, enter, interleave, measure, openArena, type Plan, resultOf, scaled } from "../arena.ts";
import { createOrders, insertOrders } from "../backlog.ts";
import type { Job, Measurement } from "../contestants/meter.ts";
import { type Row, rateRows } from "../rows.ts";

const NS = "bench.orders";
const SIZE_BYTES = 1_000;
const COLUMNS = { status: "text", total: "numeric", placed_at: { path: "placedAt", type: "timestamptz" } } as const;

/** A new topic with a relay, and an empty target. */
async function withRelay<T>(
  arena: Arena,
  { url: to, pool }: Postgres,
  work: (config: FeedSection, feed: RawFeed) => Promise<T>,
  columns: typeof COLUMNS | "auto" = COLUMNS,
): Promise<T> {
  await pool.query("drop schema public cascade; create schema public; checkpoint");
  const feed = await arena.feed({ copy: [{ name: "bench", to, tables: { [NS]: { columns } } }] });
  await using relay = enter("relay", { config: feed.config, events: 0 });
  await relay.prints("ready");
  return await work(feed.config, feed);
}

/** From the first progress that the relay saves. */
async function backfillAlone({ store }: RawFeed): Promise<Measurement> {
  const order = { ns: NS, redact: {}, logger: stderrLogger, signal: AbortSignal.timeout(1_800_000) };
  let first: { atMs: number; published: number } | undefined;
  let events = 0;
  for await (const { published } of requestBackfill(store, order)) {
    first ??= { atMs: performance.now(), published };
    events = published - first.published;
  }
  return {
    events: events || 1,
    seconds: (performance.now() - (first?.atMs ?? 0)) / 1000,
    cpuSeconds: 0,
    residentMb: 0,
  };
}

export async function copy(plan: Plan): Promise<Row[]> {
  if (!(await hasPostgres())) return [];
  await using arena = await openArena();
  await using postgres = await startPostgres();
  const documents = scaled(plan, 100_000);
  const orders = await createOrders(arena.mongo.client);
  const bare = (events: number, sendsAs: Job["sendsAs"] = "objects") =>
    measure("upserts", { config: {}, postgresUrl: postgres.url, events, documents, sizeBytes: SIZE_BYTES, sendsAs });
  // It also makes the table that the bare loop imitates.
  const start = (config: FeedSection) => resultOf(enter("copy", { config, events: 0 }));
  await withRelay(arena, postgres, start);
  await postgres.pool.query("create schema bare; create table bare.model (like orders including all)");
  const followed = await interleave(plan, {
    "bare upserts": () => bare(documents * 2),
    async copy() {
      await orders.deleteMany({});
      return withRelay(arena, postgres, async (config, { store }) => {
        await start(config);
        await insertOrders(orders, { documents, sizeBytes: SIZE_BYTES });
        await orders.updateMany({}, { $set: { status: "paid" } });
        await until(
          "the backlog is published",
          async () => (await store.records.log(0).describe()).messages === documents * 2,
          600_000,
        );
        await postgres.pool.query("checkpoint");
        return measure("copy", { config, events: documents * 2 });
      });
    },
  });
  const verified: Measurement[] = [];
  const load = (config: FeedSection) => measure("copy", { config, events: documents });
  const verify = async (config: FeedSection) => verified.push(await measure("verify", { config, events: documents }));
  const loaded = await interleave(plan, {
    "bare upserts": () => bare(documents),
    "the same, from ready text": () => bare(documents, "text"),
    "COPY FROM": () => bare(documents, "COPY"),
    "relay alone": () => withRelay(arena, postgres, (_, feed) => backfillAlone(feed)),
    copy: () => withRelay(arena, postgres, (config) => load(config).finally(() => verify(config))),
    "copy, automatic columns": () => withRelay(arena, postgres, load, "auto"),
  });
  const { copy: declared = [], "copy, automatic columns": auto = [] } = loaded;
  const againstCopy = rateRows("Against that copy", { copy: declared, "automatic columns": auto, verify: verified });
  return [...rateRows("Copy, first load", loaded), ...againstCopy, ...rateRows("Copy, following", followed)];
}

/** Once only: it is for the memory, and for how the time grows. */
export async function copyGrowth(plan: Plan): Promise<Row[]> {
  const rows: Row[] = [];
  for (const events of (await hasPostgres()) ? [100_000, 1_000_000].map((count) => scaled(plan, count)) : []) {
    await using arena = await openArena();
    await using postgres = await startPostgres();
    await insertOrders(await createOrders(arena.mongo.client), { documents: events, sizeBytes: SIZE_BYTES });
    await withRelay(arena, postgres, async (config) => {
      for (const subject of ["copy", "verify"]) {
        const measured = await measure(subject, { config, events });
        rows.push(...rateRows(`${events.toLocaleString("en-US")} documents`, { [subject]: [measured] }));
      }
    });
  }
  return rows;
}

/** Once only: it is for the memory, and shows that the copy keeps its lease. */
export async function copyTransaction(plan: Plan): Promise<Row[]> {
  if (!(await hasPostgres())) return [];
  await using arena = await openArena();
  await using postgres = await startPostgres();
  const { client } = arena.mongo;
  const events = scaled(plan, 900_000);
  const orders = await createOrders(client);
  await client.db("admin").command({ setParameter: 1, transactionLifetimeLimitSeconds: 1_800 });
  return await withRelay(arena, postgres, async (config, { store }) => {
    await resultOf(enter("copy", { config, events: 0 }));
    const documents = Array.from({ length: events }, (_, total) => ({ total }));
    await client.withSession((session) => session.withTransaction(() => orders.insertMany(documents, { session })));
    await until("it is published", async () => (await store.records.log(0).describe()).messages === events, 600_000);
    const measured = await measure("copy", { config, events, wholeTransactions: true });
    return rateRows(`One transaction of ${events.toLocaleString("en-US")} writes`, { copy: [measured] });
  });
}
