// Runs the copy engine with PostgreSQL as its destination.

import { settingsOf } from "@kova-feed/config";
import {
  type Comparison,
  type CopyStatus,
  joinCopy,
  type MemberOptions,
  type Verification,
  verify,
} from "@kova-feed/copy";
import { openStore } from "@kova-feed/iggy";
import type { FeedSection, Logger } from "@kova-feed/protocol";
import { dependenciesOf, handleOf, loggerOf, refuseUnknownKeys } from "@kova-feed/runtime";
import type { Pool } from "pg";
import { examine } from "../doctor.ts";
import { Database } from "./database.ts";
import { destinationIn } from "./destination.ts";
import { planOf } from "./plan.ts";

export interface CopyOptions {
  /** The `[feed]` section, with at least one `[[feed.copy]]`. */
  config: FeedSection;
  /** Needed if it has several. */
  name?: string | undefined;
  /** Used in place of `to`. It stays yours to end. */
  pool?: Pool;
  /** How long a dead member holds on; default 5,000. */
  leaseMs?: number;
  /** Aborting it stops the work, or a start that is still waiting for a server. */
  signal?: AbortSignal;
  logger?: Logger;
}

export type CheckOptions = Pick<CopyOptions, "config" | "name" | "pool">;
export type VerifyOptions = CopyOptions & Comparison;

export interface Copy extends AsyncDisposable {
  status(): CopyStatus;
  /** Finishes the running transaction, and hands over. Never rejects. */
  stop(): Promise<void>;
  /** Resolves after a stop. Rejects with the error that ended the work. */
  readonly done: Promise<void>;
}

const CHECK_KEYS = ["config", "name", "pool"];
const COPY_KEYS = [...CHECK_KEYS, "leaseMs", "signal", "logger"];

export async function startCopy(options: CopyOptions): Promise<Copy> {
  refuseUnknownKeys(options, COPY_KEYS, "the options", "BAD_OPTION");
  const { close, ...opened } = await open(options);
  const { meter } = dependenciesOf<Pick<MemberOptions, "meter">>(options, {});
  const { done, scope, status } = await joinCopy({ ...opened, meter }).catch(async (error) => {
    await close();
    throw error;
  });
  return handleOf(done.finally(close), { scope, logger: opened.logger }, { status });
}

export async function verifyCopy(options: VerifyOptions): Promise<Verification> {
  refuseUnknownKeys(options, [...COPY_KEYS, "repair", "tables", "onProgress"], "the options", "BAD_OPTION");
  const { close, ...opened } = await open(options);
  return verify({ ...opened, repair: options.repair, tables: options.tables, onProgress: options.onProgress }).finally(
    close,
  );
}

export async function checkCopy(options: CheckOptions): Promise<{ version: number }> {
  refuseUnknownKeys(options, CHECK_KEYS, "the options", "BAD_OPTION");
  const plan = planOf(options.config, options.name);
  await using database = new Database(plan, options.pool);
  return { version: await examine(database, plan) };
}

async function open({ config, name, pool, leaseMs, signal, ...options }: CopyOptions) {
  const logger = loggerOf(options.logger);
  const plan = planOf(config, name);
  // It connects only when it is used, so a failure below leaves nothing open.
  const database = new Database(plan, pool);
  const store = await openStore(settingsOf(config), logger);
  const close = () => store.close().finally(() => database[Symbol.asyncDispose]());
  return {
    plan,
    redact: config.redact,
    store,
    destination: destinationIn(database, plan),
    leaseMs,
    signal,
    logger,
    close,
  };
}
