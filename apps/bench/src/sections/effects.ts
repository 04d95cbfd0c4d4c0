import { hasPostgres, startPostgres } from "@kova-feed/testkit";
import { interleave, leaveCheckpoint, measure, openArena, type Plan, scaled } from "../arena.ts";
import { createOrders, writeBacklog } from "../backlog.ts";
import { type Row, rateRows } from "../rows.ts";

/** What `wholeTransactions` and `exactlyOnce` cost, on transactions of four writes in four partitions. */
export async function effects(plan: Plan, size: { name: string; sizeBytes: number }): Promise<Row[]> {
  if (!(await hasPostgres())) {
    console.error("The effects are left out: they need PostgreSQL.");
    return [];
  }
  await using arena = await openArena();
  await using postgres = await startPostgres();
  const documents = scaled(plan, 40_000);
  const orders = await createOrders(arena.mongo.client);
  const { config } = await arena.feed({ partitions: 4 });
  await leaveCheckpoint(config);
  await writeBacklog(arena.mongo.client, orders, { documents, sizeBytes: size.sizeBytes, transactions: true });
  const job = { config, events: documents * 3, postgresUrl: postgres.url };
  await measure("relay", job);
  const heard = await interleave(plan, {
    listener: () => measure("batches", job),
    wholeTransactions: () => measure("batches", { ...job, wholeTransactions: true }),
  });
  const posted = await interleave(plan, {
    "no feed": () => measure("statements", job),
    exactlyOnce: () => measure("statements", { ...job, exactlyOnce: true }),
  });
  return [...rateRows(`Batches, ${size.name}`, heard), ...rateRows(`Upserts, ${size.name}`, posted)];
}
