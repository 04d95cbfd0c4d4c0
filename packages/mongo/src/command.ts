import { Scope } from "@kova-feed/protocol/internal";
import type { Db, Document, RunCommandOptions } from "mongodb";
import { errorFor, unreachable } from "./refusals.ts";

export interface Call extends RunCommandOptions {
  /** Completes "MongoDB refused to …". */
  action: string;
  signal?: AbortSignal | undefined;
  limitMs?: number;
}

export const STALLED = "stalled";

/** Runs a command within a time limit, also over a connection that stalls without closing. Rejects with a FeedError. */
export async function run(db: Db, command: Document, call: Call): Promise<Document> {
  const { action, signal, limitMs = 10_000, ...options } = call;
  const scope = new Scope(signal);
  const timer = setTimeout(() => scope.abort(unreachable(`no answer in ${limitMs} ms`, STALLED)), limitMs);
  try {
    return await db.command(command, { ...options, signal: scope.signal });
  } catch (error) {
    throw errorFor(scope.signal.aborted ? scope.signal.reason : error, action);
  } finally {
    clearTimeout(timer);
    scope.detach();
  }
}
