import { TypeCompiler } from "@sinclair/typebox/compiler";
import { closest } from "fastest-levenshtein";
import { type ErrorCode, FeedError } from "./errors.ts";
import { type Notice, NoticeSchema } from "./notice.ts";
import { type FeedRecord, RecordSchema } from "./record.ts";

const recordCheck = TypeCompiler.Compile(RecordSchema);
const noticeCheck = TypeCompiler.Compile(NoticeSchema);

export function isRecord(value: unknown): value is FeedRecord {
  return recordCheck.Check(value);
}

export function isNotice(value: unknown): value is Notice {
  return noticeCheck.Check(value);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function refuseUnknownKeys(given: object, known: readonly string[], where: string, code: ErrorCode): void {
  for (const key of Object.keys(given)) {
    if (known.includes(key)) continue;
    const nearest = closest(key.slice(0, 100), known);
    throw new FeedError(code, `Unknown key ${JSON.stringify(key)} in ${where}.`, `Did you mean "${nearest}"?`);
  }
}
