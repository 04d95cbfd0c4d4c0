import { FeedError, isFeedError } from "@kova-feed/protocol";

// Iggy's error ids, which are the same over HTTP and TCP.
const ALREADY_EXISTS = [1012, 2013];
const BAD_LOGIN = [42, 43, 44, 45, 53, 54];
const NO_PERMISSION = 41;
const MISSING = [20, 1009, 1010, 2010, 2011, 3007];
const NOT_ACCEPTED = [9, 58];
/** 0.10: the partition was deleted or made anew during the call. */
const REMADE = 87;
/** After a node has gone, the others may lack its last commits until they have elected a leader, which takes up to 9 s. */
export const SETTLED_AFTER_MS = 20_000;
export const REDIRECT = 307;
const PASSING = [9, 30, 40, 57, 58, REMADE, 88, 89, 90];

/** Tries the topic first: a user who may manage this stream's topics need not be one who may create streams. */
export async function createWithStream(topic: () => Promise<unknown>, stream: () => Promise<unknown>): Promise<void> {
  const unlessPresent = (error: Error) => {
    if (!ALREADY_EXISTS.includes(refusalIn(error)?.id ?? 0)) throw error;
  };
  try {
    await topic().catch(unlessPresent);
  } catch (error) {
    if (!isFeedError(error, "NOT_FOUND")) throw error;
    await stream().catch(unlessPresent);
    await topic().catch(unlessPresent).catch(denialAsPassing);
  }
}

/** An Iggy that has just restarted can deny a stream that it has. */
function denialAsPassing(error: unknown): never {
  if (!isFeedError(error, "NOT_FOUND")) throw error;
  throw new FeedError("BUSY", error.reason, "Its stream is not ready yet. It is tried again.");
}

interface Refusal {
  status?: number | undefined;
  id?: number | undefined;
  reason: string;
}

export function unreachable(
  address: string,
  why: string,
  fix = "Check that it is running and that feed.address is right.",
): FeedError {
  return new FeedError("UNREACHABLE", `Iggy at ${address} cannot be reached (${why}).`, fix);
}

export function loginRefused(address: string): FeedError {
  const fix = "Check feed.username and feed.password, or feed.token.";
  return new FeedError("LOGIN_REFUSED", `Iggy at ${address} refused the login.`, fix);
}

export function replyTooLarge(): FeedError {
  return new FeedError("TOO_LARGE", "Iggy's reply is over the limit.", "Ask for fewer messages.");
}

/** Iggy itself has answered, with this. */
export function refusalIn(error: unknown): Refusal | undefined {
  const cause = isFeedError(error) ? error.cause : undefined;
  return typeof cause === "object" && cause !== null && "reason" in cause ? (cause as Refusal) : undefined;
}

/** A follower has said that another node must take the request. */
export function isNotLeader(error: unknown): boolean {
  const { status, id = 0 } = refusalIn(error) ?? {};
  return status === REDIRECT || NOT_ACCEPTED.includes(id);
}

/** The call may be repeated, but the topic may no longer hold what was confirmed, just as after a restart. */
export function isRemade(error: unknown): boolean {
  return refusalIn(error)?.id === REMADE;
}

export function errorFor(address: string, action: string, refusal: Refusal): FeedError {
  const { status = 0, id = 0, reason } = refusal;
  const cause = { cause: refusal };
  if (BAD_LOGIN.includes(id)) return loginRefused(address);
  if (status === 403 || id === NO_PERMISSION) {
    const fix = "Grant the user the Iggy permissions listed in docs/reference/configuration.md.";
    return new FeedError("FORBIDDEN", `The Iggy user may not ${action}.`, fix, cause);
  }
  if (status === 404 || MISSING.includes(id)) {
    return new FeedError(
      "NOT_FOUND",
      `Iggy could not ${action}: it does not exist.`,
      "Check feed.stream and feed.topic.",
    );
  }
  if (status === 413) {
    return new FeedError("TOO_LARGE", "A request is over Iggy's limit.", "Raise its http.max_request_size.", cause);
  }
  if (PASSING.includes(id) || [REDIRECT, 401, 408, 429].includes(status) || status >= 500) {
    const { reason: what, fix } = unreachable(address, reason);
    return new FeedError("UNREACHABLE", what, fix, cause);
  }
  return new FeedError("REFUSED", `Iggy refused to ${action} (${reason}).`, "See Iggy's log.", cause);
}
