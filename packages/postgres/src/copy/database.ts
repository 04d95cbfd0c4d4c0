// The copy's connections to its target.

import { FeedError } from "@kova-feed/protocol";
import { messageOf } from "@kova-feed/runtime";
import pg from "pg";
import { Connection } from "../connection.ts";
import { sqlStateOf } from "../refusals.ts";
import { connectionError } from "./failures.ts";
import type { Plan } from "./plan.ts";
import type { Sql } from "./sql.ts";

/** One for the transaction, one to look at the state, and one for `verify`. */
const CONNECTIONS = 3;

export class Database implements Sql, AsyncDisposable {
  readonly pool: pg.Pool;
  readonly #isOwn: boolean;
  readonly #plan: Plan;

  constructor(plan: Plan, given: pg.Pool | undefined) {
    this.#plan = plan;
    this.#isOwn = !given;
    this.pool = given ?? poolFor(plan);
  }

  /** Outside any transaction, and within a bounded time. Of several statements, it gives the last one's result. */
  async query(text: string, values?: unknown[]): ReturnType<Sql["query"]> {
    try {
      using connection = await Connection.open(this.pool);
      return [await connection.query(text, values)].flat().at(-1) as pg.QueryResult;
    } catch (error) {
      const { code, reason, fix } = connectionError(error, this.#plan);
      throw new FeedError(code, reason, fix, { cause: sqlStateOf(error) });
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#isOwn) await this.pool.end();
  }
}

/**
 * The URLs to try, so that a URL means what it means to psql. `pg` itself tries no TLS by default, and takes `prefer` and
 * `require` for `verify-full`.
 */
export function urlsFor(to: string, modeInEnvironment = process.env.PGSSLMODE): string[] {
  const parameters = new URLSearchParams(to.split("?")[1]);
  const withMode = (mode: string) => `${to}${to.includes("?") ? "&" : "?"}sslmode=${mode}&uselibpqcompat=true`;
  const mode = parameters.get("sslmode") ?? modeInEnvironment;
  const hasOwnSettings = [...parameters.keys()].some((key) => key.startsWith("ssl"));
  if (mode === "require" || (mode === "verify-ca" && parameters.has("sslrootcert"))) return [withMode(mode)];
  const isOptional = mode === "prefer" || mode === "allow" || (mode === undefined && !hasOwnSettings);
  return isOptional ? [withMode("prefer"), withMode("disable")] : [to];
}

/** Connects with TLS or without, whichever the server accepts. */
class EitherWayPool extends pg.Pool {
  readonly #urls: readonly string[];

  constructor(urls: readonly string[], config: pg.PoolConfig) {
    super({ ...config, connectionString: urls[0] });
    this.#urls = urls;
  }

  override async connect(): Promise<pg.PoolClient> {
    const tried = this.options.connectionString;
    const other = this.#urls.find((url) => url !== tried);
    return super.connect().catch((error) => {
      if (!other || !/SSL|pg_hba/.test(messageOf(error))) throw error;
      this.options.connectionString = other;
      return super.connect().catch((again) => {
        // The answer to the way that the server does speak says more.
        throw /does not support SSL|no encryption|SSL off/.test(messageOf(again)) && sqlStateOf(error) ? error : again;
      });
    });
  }
}

function poolFor({ name, to }: Plan): pg.Pool {
  const urls = urlsFor(to);
  try {
    // It connects to nothing, but reads the URL as every client of the pool will.
    new pg.Client({ connectionString: urls[0] });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const fix =
      'Percent-encode any "/", "#", "?" or "%" in its password, or use PGPASSWORD. Check any file that it names.';
    throw new FeedError("BAD_CONFIG", `The key "to" of the copy "${name}" cannot be used (${code ?? "no URL"}).`, fix);
  }
  const pool = new EitherWayPool(urls, {
    max: CONNECTIONS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    connectionTimeoutMillis: 10_000,
    fallback_application_name: "kova-feed",
  });
  return pool.on("error", () => {});
}
