import { FeedError, isFeedError } from "@kova-feed/protocol";
import { messageOf } from "@kova-feed/runtime";
import type { CertificateFault } from "./certificates.ts";

/** Server errors that a step-down, a restart or a lost cursor causes. */
const PASSING = new Set([
  6, 7, 24, 43, 50, 63, 89, 91, 94, 109, 133, 134, 136, 150, 175, 189, 202, 211, 234, 237, 239, 246, 262, 279, 317, 358,
  365, 384, 9001, 10107, 11600, 11601, 11602, 13388, 13435, 13436,
]);

export const NAMESPACE_NOT_FOUND = 26;
export const CURSOR_NOT_FOUND = 43;
const OVERLOADED = 462;
/** Atlas's code for every refusal of its own. Only the message tells them apart. */
const ATLAS = 8000;

/** What we send that an older server does not know, and how it says so. */
const NEWER_FEATURE =
  /\$changeStreamSplitLargeEvent|showExpandedEvents|fullDocumentBeforeChange|whenAvailable|changeStreamPreAndPostImages/;
const NOT_KNOWN = /unrecognized|unknown (field|option)|not a valid value|feature ?compatibility|feature flag/i;
const UPGRADE = "It must be 6.0.9 or later, with a featureCompatibilityVersion of 6.0 or later.";

export function serverCodeOf(error: unknown): number | undefined {
  const { code, cause } = error as { code?: unknown; cause?: unknown };
  return typeof code === "number" ? code : isFeedError(error) && cause ? serverCodeOf(cause) : undefined;
}

export function unreachable(why: string, cause?: unknown): FeedError {
  const fix = "Check that it is running, has a primary, and that its address is right.";
  return new FeedError("UNREACHABLE", `MongoDB cannot be used at present (${why}).`, fix, { cause });
}

export function standalone(): FeedError {
  const fix = "Start it with --replSet rs0 and run rs.initiate() once; one member is enough.";
  return new FeedError("WRONG_TOPOLOGY", "This mongod is standalone, and so has no change stream.", fix);
}

export function historyLost(why: string): FeedError {
  const fix = 'Set on_history_lost = "skip" in [feed.relay] to go on from now with a gap notice, then backfill.';
  return new FeedError("HISTORY_LOST", `The stream cannot resume from its checkpoint: ${why}.`, fix);
}

/** With `lasting` it is a mistake in the setup. Otherwise it is waited out, as during a certificate's renewal. */
export function badCertificate({ why }: CertificateFault, lasting: boolean): FeedError {
  const fix =
    "Check the server's certificate, with its names and dates, and tlsCAFile and tlsCertificateKeyFile in the URI.";
  return new FeedError(lasting ? "BAD_CONFIG" : "UNREACHABLE", `TLS with MongoDB failed (${why}).`, fix);
}

/** `action` completes "MongoDB refused to …". */
export function errorFor(error: unknown, action: string): FeedError {
  if (isFeedError(error)) return error;
  const code = serverCodeOf(error);
  const why = messageOf(error).slice(0, 300);
  if (code === undefined) return driverError(error as Error, why);
  const options = { cause: error };
  const labels = (error as { errorLabels?: string[] }).errorLabels ?? [];
  if (code === OVERLOADED || labels.includes("SystemOverloadedError")) {
    const fix = "It is tried again. If that lasts, lower the load or give the server more capacity.";
    return new FeedError("UNREACHABLE", `MongoDB is overloaded (${why}).`, fix, options);
  }
  if (PASSING.has(code) || labels.includes("RetryableError")) return unreachable(why, error);
  // A router that has just been chosen may not know that time yet.
  if (code === 72 && /greater than the current clusterTime/.test(why)) return unreachable(why, error);
  if (code === 18 || code === 334 || (code === ATLAS && /bad auth|authentication failed/i.test(why))) {
    const fix = "Check the user, password and authSource in its URI. A shard needs a user created on that shard.";
    return new FeedError("LOGIN_REFUSED", "MongoDB refused the login.", fix);
  }
  if (code === 13 || (code === ATLAS && /not allowed to do action|not authorized/i.test(why))) {
    const fix = "Log in as a user with the MongoDB privileges listed in docs/reference/configuration.md.";
    return new FeedError("FORBIDDEN", `The MongoDB user may not ${action}.`, fix, options);
  }
  if (code === 40573) return standalone();
  if (code === 286 && /removed shard/.test(why)) return historyLost("a shard was removed since then");
  if (code === 286) return historyLost("the oplog no longer reaches back to it");
  if (code === 280 && /not found/.test(why)) return historyLost("this server's history does not hold it");
  if (code === 166) {
    const reason = "A view or a time-series collection has no change stream.";
    return new FeedError("UNWATCHABLE", reason, "Name an ordinary collection.", options);
  }
  return new FeedError("REFUSED", `MongoDB refused to ${action} (error ${code}: ${why}).`, fixFor(code, why), options);
}

function fixFor(code: number, why: string): string {
  if (code === 323) return "The client's serverApi is strict. Use a client with strict: false, or without serverApi.";
  if (NEWER_FEATURE.test(why) && NOT_KNOWN.test(why)) return UPGRADE;
  if (/pipeline/i.test(why)) return "Correct the pipeline.";
  return code === ATLAS ? "Check the cluster's limits and alerts in Atlas." : "See MongoDB's log.";
}

/** For what the server did not say itself. */
function driverError(error: Error, why: string): FeedError {
  switch (error.name) {
    case "MongoNotConnectedError":
    case "MongoExpiredSessionError":
      return new FeedError("REFUSED", "The MongoDB client was closed.", "Stop the work before closing its client.");
    case "MongoCompatibilityError":
      return new FeedError("REFUSED", `The driver cannot use this MongoDB (${why}).`, UPGRADE);
    case "MongoMissingDependencyError":
      return new FeedError("BAD_CONFIG", `The MongoDB driver lacks a module (${why}).`, "Install it.");
    default:
      return unreachable(why, error);
  }
}
