import { FeedError, type FeedRecord } from "@kova-feed/protocol";
import { nearestName } from "@kova-feed/runtime";

/** Documents may use ids as keys. */
const MOST_NAMES = 10_000;

/** The names of the fields in some records, at any depth. A condition with a slip would pass for one that has nothing left to erase. */
export class FieldNames {
  readonly #seen = new Set<string>();

  add({ before, after, context }: FeedRecord): void {
    for (const name of keysIn([before, after, context])) if (this.#seen.size < MOST_NAMES) this.#seen.add(name);
  }

  refuseSlipIn(when: unknown): void {
    const filters = [when].flat().flatMap((condition) => Object.values(condition ?? {}));
    const names = keysIn(filters).flatMap((path) => path.split("."));
    for (const name of names.filter((each) => !each.startsWith("$") && !this.#seen.has(each))) {
      const meant = nearestName(name, this.#seen);
      const reason = `Nothing was erased. No dead letter or history has a field ${JSON.stringify(name)}.`;
      if (meant) throw new FeedError("NOT_FOUND", reason, `Did you mean ${JSON.stringify(meant)}?`);
    }
  }
}

function keysIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  const inner = Object.values(value).flatMap(keysIn);
  return Array.isArray(value) ? inner : [...Object.keys(value), ...inner];
}
