import type { ErrorCode } from "@kova-feed/protocol";
import { FeedError } from "@kova-feed/protocol";
import { closest } from "fastest-levenshtein";

export function refuseUnknownKeys(given: object, known: readonly string[], where: string, code: ErrorCode): void {
  for (const key of Object.keys(given)) {
    if (known.includes(key)) continue;
    const nearest = closest(key.slice(0, 100), known);
    throw new FeedError(code, `Unknown key ${JSON.stringify(key)} in ${where}.`, `Did you mean "${nearest}"?`);
  }
}
