// Keeps the sum of all orders' totals in PostgreSQL. PGHOST, PGUSER and the like say where.
import { listen, readConfig } from "kova-feed/listener";
import { inPostgres } from "kova-feed/postgres";
import pg from "pg";

const pool = new pg.Pool();
await pool.query("create table if not exists revenue as select 0::numeric as total");

const listener = await listen({
  config: readConfig(),
  group: "revenue",
  when: { ns: "shop.orders" },
  from: "snapshot",
  wholeTransactions: true,
  exactlyOnce: inPostgres(pool),
  async onChange({ before, after }, { tx }) {
    if (!before || !after) throw new Error("shop.orders keeps no images.");
    await tx.query("update revenue set total = total + $1 - $2", [after.total ?? 0, before.total ?? 0]);
  },
});
console.log("listening");
process.once("SIGTERM", () => listener.stop());
await listener.done.finally(() => pool.end());
