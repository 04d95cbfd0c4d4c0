import { FeedError, isFeedError } from "@kova-feed/protocol";
import { messageOf } from "@kova-feed/protocol/internal";

/** Server errors that a step-down, a restart or a lost cursor causes. */
const PASSING = new Set([
  6, 7, 24, 43, 50, 63, 89, 91, 94, 109, 133, 134, 136, 150, 175, 189, 202, 211, 234, 237, 239, 246, 262, 279, 317, 358,
  384, 9001, 10107, 11600, 11601, 11602, 13388, 13435, 13436,
]);

export const CURSOR_NOT_FOUND = 43;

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

/** `action` completes "MongoDB refused to …". */
export function errorFor(error: unknown, action: string): FeedError {
  if (isFeedError(error)) return error;
  const code = serverCodeOf(error);
  const why = messageOf(error).slice(0, 300);
  const options = { cause: error };
  if ((error as Error).name === "MongoNotConnectedError" || (error as Error).name === "MongoExpiredSessionError") {
    return new FeedError("REFUSED", "The MongoDB client was closed.", "Stop the work before closing its client.");
  }
  if (code === undefined || PASSING.has(code)) return unreachable(why, error);
  if (code === 18) {
    const fix = "Check the user, password and authSource in its URI. A shard needs a user created on that shard.";
    return new FeedError("LOGIN_REFUSED", "MongoDB refused the login.", fix);
  }
  if (code === 13) {
    const fix = "Log in as a user with the MongoDB privileges listed in docs/configuration.md.";
    return new FeedError("FORBIDDEN", `The MongoDB user may not ${action}.`, fix, options);
  }
  if (code === 40573) return standalone();
  if (code === 286) return historyLost("the oplog no longer reaches back to it");
  if (code === 280 && /not found/.test(why)) return historyLost("this server's history does not hold it");
  if (code === 166) {
    const reason = "A view or a time-series collection has no change stream.";
    return new FeedError("UNWATCHABLE", reason, "Name an ordinary collection.", options);
  }
  const fix = "It must be 6.0.9 or later; see its log.";
  return new FeedError("REFUSED", `MongoDB refused to ${action} (${why}).`, fix, options);
}
