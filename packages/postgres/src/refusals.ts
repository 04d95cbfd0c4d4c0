// What PostgreSQL's errors mean for a listener: an outage to wait out, a mistake in the setup, or the handler's fault.

import { FeedError, isFeedError } from "@kova-feed/protocol";
import { CHECKPOINTS_NAME, messageOf } from "@kova-feed/runtime";

/** A lost connection, a rolled-back race, a full disk or server, a shutdown, or a standby that is not yet the primary. */
const PASSING = /^(080|40001|40P01|53[13]00|57P0|25006)/;

const WITH_TLS = "Put sslmode=verify-full&sslrootcert=FILE in the pool's URL, with the file of its host's authority.";

export function sqlStateOf(error: unknown): string | undefined {
  const { code, severity } = (error ?? {}) as { code?: unknown; severity?: unknown };
  return typeof code === "string" && severity !== undefined ? code : undefined;
}

export function isPassing(error: unknown): boolean {
  return PASSING.test(sqlStateOf(error) ?? "");
}

export function isReadOnly(error: unknown): boolean {
  return sqlStateOf(error) === "25006";
}

/** The server has ended the session for its `transaction_timeout` or `idle_in_transaction_session_timeout`. */
export function isTransactionTimeout(error: unknown): boolean {
  return /^25P0[34]$/.test(sqlStateOf(error) ?? "");
}

export function unreachable(error: unknown): FeedError {
  const why = messageOf(error) || (error as { code?: string }).code;
  const reason = `PostgreSQL cannot be used at present (${String(why).slice(0, 300)}).`;
  return new FeedError("UNREACHABLE", reason, fixForOutage(error), { cause: error });
}

function fixForOutage(error: unknown): string {
  const why = messageOf(error);
  if (isReadOnly(error)) return "It goes on once the pool's URL leads to a server that takes writes.";
  if (/does not support SSL/.test(why)) return "Turn TLS on in PostgreSQL, or take sslmode out of the pool's URL.";
  if (/certificate/.test(why)) return `Its certificate is not trusted. ${WITH_TLS}`;
  return "Check that it is running, and the address in the pool's URL.";
}

/** For a failure of Kova Feed's own statements. Without `what`, they were about its checkpoints. */
export function errorFor(error: unknown, what?: string): FeedError {
  if (isFeedError(error)) return error;
  const state = sqlStateOf(error);
  const why = messageOf(error).slice(0, 300);
  if (state?.startsWith("28") || /^SASL/.test(why)) {
    const fix = /no encryption|SSL off|SSL connection is required/.test(why)
      ? `It may demand TLS. ${WITH_TLS}`
      : "Check the user and password in the pool's URL.";
    return new FeedError("LOGIN_REFUSED", `PostgreSQL refused the login (${why}).`, fix);
  }
  if (/after calling end on the pool/.test(why)) {
    return new FeedError("REFUSED", "The PostgreSQL pool was ended.", "Stop the work before ending its pool.");
  }
  // A handler's statement can cause these, but ours only meet them: a pooler's error, no memory, or a timeout.
  if (!state || isPassing(error) || /^(08|53|55P03|57014)/.test(state)) return unreachable(error);
  if (state === "3D000")
    return new FeedError("BAD_CONFIG", `PostgreSQL has no such database (${why}).`, "Create it, or correct the pool.");
  const code = state === "42501" ? "FORBIDDEN" : "REFUSED";
  if (what) return new FeedError(code, `PostgreSQL refused ${what} (${why}).`, "Run `kova-feed doctor`.");
  const fix = `Let the user create it, or create it as docs/guides/totals.md shows and grant SELECT, INSERT and UPDATE on it.`;
  return new FeedError(code, `PostgreSQL refused the table ${CHECKPOINTS_NAME} (${why}).`, fix);
}
