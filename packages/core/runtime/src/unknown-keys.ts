import type { ErrorCode } from "@kova-feed/protocol";
import { FeedError } from "@kova-feed/protocol";
import { nearestName } from "./nearest.ts";

export function refuseUnknownKeys(given: object, known: readonly string[], where: string, code: ErrorCode): void {
  for (const key of Object.keys(given)) {
    if (known.includes(key)) continue;
    const nearest = nearestName(key, known);
    const fix = nearest ? `Did you mean "${nearest}"?` : `The valid keys are ${known.toSorted().join(", ")}.`;
    throw new FeedError(code, `Unknown key ${JSON.stringify(key)} in ${where}.`, fix);
  }
}
