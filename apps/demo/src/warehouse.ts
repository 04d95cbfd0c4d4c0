import { hasPostgres, startPostgres } from "@kova-feed/testkit";
import pg from "pg";

export interface Warehouse extends AsyncDisposable {
  description: string;
  url: string;
  pool: pg.Pool;
}

/** A real PostgreSQL if one can be had, and otherwise one inside this process. */
export async function startWarehouse(embedded = false): Promise<Warehouse> {
  if (!embedded && (await hasPostgres())) return { ...(await startPostgres()), description: "PostgreSQL" };
  const [{ PGlite }, { PGLiteSocketServer }] = await Promise.all([
    import("@electric-sql/pglite"),
    import("@electric-sql/pglite-socket"),
  ]);
  const db = await PGlite.create();
  const server = new PGLiteSocketServer({ db, host: "127.0.0.1", port: 0 });
  await server.start();
  const url = `postgres://postgres@${server.getServerConn()}/postgres`;
  // It has one session, which everyone must share.
  const pool = new pg.Pool({ connectionString: url, max: 1, idleTimeoutMillis: 0 });
  const close = async () => {
    await pool.end();
    await server.stop();
    await db.close();
  };
  return { description: "PGlite, an embedded PostgreSQL", url, pool, [Symbol.asyncDispose]: close };
}
