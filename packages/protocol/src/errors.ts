export type ErrorCode =
  | "BAD_CONFIG"
  | "BAD_OPTION"
  | "BAD_CONDITION"
  | "BAD_CURSOR"
  | "NOT_IGGY"
  | "SDK_MISMATCH"
  | "LOGIN_REFUSED"
  | "FORBIDDEN"
  | "UNREACHABLE"
  | "REFUSED"
  | "TOO_LARGE"
  | "NOT_FOUND"
  | "UNKNOWN_FORMAT"
  | "SPOOL_UNUSABLE"
  | "WRONG_TOPOLOGY"
  | "UNWATCHABLE"
  | "IMAGES_OFF"
  | "HISTORY_LOST"
  | "BACKFILL_FAILED"
  | "LEASE_LOST"
  | "BUSY"
  | "DAMAGED"
  | "GAP"
  | "DEAD_LETTER"
  | "NO_RELAY"
  | "PAUSED"
  | "TRANSACTION_ABORTED";

const RETRIABLE: ReadonlySet<ErrorCode> = new Set(["UNREACHABLE", "LEASE_LOST", "BUSY", "DAMAGED"]);

/** Match on `code`: it survives two installed copies of this package, and `instanceof` does not. */
export class FeedError extends Error {
  override readonly name = "FeedError";
  readonly code: ErrorCode;
  /** Whether the same call may succeed later with nobody's help. */
  readonly retriable: boolean;
  /** The next step for whoever reads the error. The message ends with it. */
  readonly fix: string;
  /** The message without the fix. */
  readonly reason: string;

  constructor(code: ErrorCode, reason: string, fix: string, options?: ErrorOptions) {
    super(`${reason} ${fix}`, options);
    this.code = code;
    this.retriable = RETRIABLE.has(code);
    this.reason = reason;
    this.fix = fix;
  }
}

export function isFeedError(error: unknown, code?: ErrorCode): error is FeedError {
  return error instanceof Error && error.name === "FeedError" && (!code || (error as FeedError).code === code);
}

/** What is wrong, as `status` shows it. */
export type Problem = { code: string; reason: string; fix: string };
