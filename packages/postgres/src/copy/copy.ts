// A copy is a listener with whole transactions and exactly-once effects, whose `tx` is a `CopyTransaction`.

import { type ListenerStatus, listen, type OwnReport, type Target } from "@kova-feed/listener";
import type { FeedSection, JsonObject, Logger } from "@kova-feed/protocol";
import { AbortScope, handleOf, refuseUnknownKeys, stderrLogger } from "@kova-feed/runtime";
import type { Pool } from "pg";
import { inPostgres } from "../in-postgres.ts";
import { createSchema, inspect } from "./catalog.ts";
import { CopyTransaction } from "./copy-transaction.ts";
import { Database, explained } from "./database.ts";
import { LoadFollower } from "./load-follower.ts";
import { type Plan, planOf } from "./plan.ts";
import type { State } from "./state.ts";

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

export const COPY_KEYS = ["config", "name", "pool", "leaseMs", "signal", "logger"];

/** `progress` is set while this member is in a load. */
export type CopyStatus = ListenerStatus & OwnReport;

export interface Copy extends AsyncDisposable {
  status(): CopyStatus;
  /** Finishes the running transaction, and hands over. Never rejects. */
  stop(): Promise<void>;
  /** Resolves after a stop. Rejects with the error that ended the work. */
  readonly done: Promise<void>;
}

/** Twice as many are no faster, and take 70 MB more. */
const BATCH_SIZE = 500;
const MAX_TRANSACTION_BYTES = 400 * 2 ** 20;
/** Ample for the merge of a very large table. */
const CALL_WITHIN_MS = 6 * 3_600_000;

export async function startCopy(options: CopyOptions): Promise<Copy> {
  refuseUnknownKeys(options, COPY_KEYS, "the options", "BAD_OPTION");
  const plan = planOf(options.config, options.name);
  const database = new Database(plan, options.pool);
  const close = () => database[Symbol.asyncDispose]();
  const { done, scope, status } = await joinCopy(plan, database, options).catch(async (error) => {
    await close();
    throw error;
  });
  return handleOf(done.finally(close), { scope, logger: options.logger ?? stderrLogger }, { status });
}

/** Runs one member of the copy's group until its `scope` aborts. */
export async function joinCopy(plan: Plan, database: Database, options: CopyOptions) {
  const { config, leaseMs, signal, logger = stderrLogger } = options;
  const follower = new LoadFollower(database, plan);
  const listener = await listen<JsonObject, CopyTransaction>({
    ...{ config, leaseMs, signal, logger },
    group: plan.group,
    owner: "kova-feed copy",
    when: { ns: plan.tables.map(({ ns }) => ns) },
    snapshots: true,
    wholeTransactions: true,
    batchSize: BATCH_SIZE,
    maxTransactionBytes: MAX_TRANSACTION_BYTES,
    timeoutMs: CALL_WITHIN_MS,
    exactlyOnce: targetOf(plan, database, (state) => follower.committed(state)),
    report: () => follower.report,
    onBatch: (changes, { tx, each }) => tx.apply(changes, each).catch(explain),
    onNotice(notice, { tx, attempt }) {
      if (notice.kind === "gap" && attempt === 1)
        logger.warn({ notice }, `The copy reloads after a gap. ${notice.message ?? ""}`);
      return tx.notice(notice).catch(explain);
    },
  });
  const scope = new AbortScope(signal);
  const following = follower.run(listener, scope.signal).finally(() => listener.stop());
  const listening = listener.done.finally(() => scope[Symbol.dispose]());
  const done = Promise.allSettled([following, listening]).then(() => listening.then(() => following));
  return { done, scope, listener, status: (): CopyStatus => ({ ...follower.report, ...listener.status() }) };
}

function explain(error: unknown): never {
  throw explained(error);
}

/**
 * The tables are checked whenever the last commit was not this member's. That includes the commit with which it takes the
 * lease, so a member never moves the checkpoint while the state names a table that it does not write.
 */
function targetOf(plan: Plan, database: Database, onCommitted: (state: State) => void): Target<CopyTransaction> {
  const checkpoints = inPostgres(database.pool, { schema: plan.schema });
  let own: { version: string; state: State } | undefined;
  return {
    async read(key) {
      if (!own && !(await inspect(database, plan)).hasSchema) await createSchema(database, plan);
      return checkpoints.read(key).catch((error) => {
        own = undefined;
        throw error;
      });
    },
    async commit(write, work) {
      const known = own?.version === write.expected ? own?.state : undefined;
      let transaction: CopyTransaction | undefined;
      own = undefined;
      const isCommitted = await checkpoints.commit(write, async (client) => {
        transaction = await CopyTransaction.open(client, plan, known).catch(explain);
        await work(transaction);
        await transaction.save();
      });
      if (!isCommitted || !transaction) return false;
      own = { version: write.version, state: transaction.state };
      onCommitted(transaction.state);
      return true;
    },
  };
}
