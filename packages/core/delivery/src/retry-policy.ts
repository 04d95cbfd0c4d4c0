import { backoffMs } from "@kova-feed/runtime";
import { isUnrecoverable } from "./change.ts";

// Decides what follows a failed call of a handler. No I/O.

interface FailedCall {
  error: unknown;
  /** 1 for the first call. */
  attempt: number;
  changes: number;
}

/** A batch that has used up its attempts is halved until the change at fault is alone. */
export function afterFailure(
  { error, attempt, changes }: FailedCall,
  attempts: number,
): "retry" | "split" | "dead letter" {
  if (attempt < attempts && !isUnrecoverable(error)) return "retry";
  return changes > 1 ? "split" : "dead letter";
}

/** An error may ask for a longer pause, of up to a day, with `retryAfterMs`. */
export function pauseMsAfter(failures: number, error: unknown): number {
  const askedMs = Number((error as { retryAfterMs?: number } | undefined)?.retryAfterMs) || 0;
  return Math.max(backoffMs(failures, 100, 30_000), Math.min(askedMs, 86_400_000));
}
