import type { Problem } from "@kova-feed/protocol";
import { isFeedError } from "@kova-feed/protocol";
import { Type } from "@sinclair/typebox";

export const ProblemSchema = Type.Object({ code: Type.String(), reason: Type.String(), fix: Type.String() });

export function messageOf(error: unknown): string {
  if (error instanceof Error) return error.message || (error as NodeJS.ErrnoException).code || error.name;
  return typeof error === "object" && error !== null ? "a thrown object that is not an Error" : String(error);
}

export function problemOf(error: unknown): Problem {
  if (isFeedError(error)) return { code: error.code, reason: error.reason, fix: error.fix };
  return { code: "UNEXPECTED", reason: messageOf(error), fix: "See the log of this process." };
}

const STACK_LENGTH = 4_096;

/** Where it was thrown, without the message. */
export function stackOf(error: unknown): string | undefined {
  const stack = (error as Error | undefined)?.stack;
  const start = typeof stack === "string" ? stack.search(/^ {4}at /m) : -1;
  return start < 0 ? undefined : stack?.slice(start, start + STACK_LENGTH);
}
