import type { FeedError } from "@kova-feed/protocol";
import { AbortScope, clock, unlessAborted } from "@kova-feed/runtime";
import type { Db, Document, MongoClient, RunCommandOptions } from "mongodb";
import { asBsonVersion, bsonVersionOf, OWN_BSON_VERSION } from "./bson-version.ts";
import { certificateFaultOf } from "./certificates.ts";
import { chooseRouterAnew } from "./one-router.ts";
import { badCertificate, errorFor, serverCodeOf, unreachable } from "./refusals.ts";

export interface Call extends RunCommandOptions {
  /** Completes "MongoDB refused to …". */
  action: string;
  signal?: AbortSignal | undefined;
  limitMs?: number;
}

export const STALLED = "stalled";

/** Clients whose TLS settings have proved right. */
const answered = new WeakSet<MongoClient>();
const bsonVersions = new WeakMap<MongoClient, number>();

/** Of the BSON values that this client makes and takes. Known once it has answered. */
export function bsonVersionIn(client: MongoClient): number {
  return bsonVersions.get(client) ?? OWN_BSON_VERSION;
}

/** Runs a command within a time limit, also over a connection that stalls without closing. Rejects with a FeedError. */
export async function runCommand(db: Db, command: Document, call: Call): Promise<Document> {
  const { action, signal, limitMs = 10_000, ...options } = call;
  const scope = new AbortScope(signal);
  const timer = clock.after(limitMs, () => {
    chooseRouterAnew(db.client);
    scope.abort(unreachable(`no answer in ${limitMs} ms`, STALLED));
  });
  try {
    const version = bsonVersionIn(db.client);
    const own = version === OWN_BSON_VERSION ? command : asBsonVersion(command, version);
    // Before 6.13 the driver ignores the signal.
    const reply = await unlessAborted(db.command(own, { ...options, signal: scope.signal }), scope.signal);
    if (!bsonVersions.has(db.client) && reply.operationTime)
      bsonVersions.set(db.client, bsonVersionOf(reply.operationTime) ?? 0);
    answered.add(db.client);
    return reply;
  } catch (error) {
    throw failureOf(scope.signal.aborted ? scope.signal.reason : error, action, db.client);
  } finally {
    timer.cancel();
    scope.detach();
  }
}

function failureOf(error: unknown, action: string, client: MongoClient): FeedError {
  const failure = errorFor(error, action);
  const unanswered = failure.code === "UNREACHABLE" && serverCodeOf(failure) === undefined;
  const fault = unanswered && certificateFaultOf(error, client);
  return fault ? badCertificate(fault, fault.everywhere && !answered.has(client)) : failure;
}
