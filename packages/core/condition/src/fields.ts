/**
 * Cuts an image down to `_id` and some paths. A path goes through arrays. A subdocument or an element that holds none of the
 * paths is left out whole, since even `{}` would tell that something else is there.
 */

import { elementsOf, membersOf, objectOf } from "./json-text.ts";
import { stepsOf } from "./path.ts";

const WHOLE = "whole";
type Kept = Map<string, Kept> | typeof WHOLE;

const MAX_STEPS = 100;
/** Deeper than any document that MongoDB stores. Each level is gone over again. */
const MAX_DEPTH = 200;

export class Fields {
  readonly #kept = new Map<string, Kept>([["_id", WHOLE]]);

  /** Throws a plain Error that says what is wrong with a path. */
  constructor(paths: readonly string[]) {
    for (const path of paths) {
      const steps = stepsOf(path);
      if (steps.includes("") || steps.length > MAX_STEPS) throw new Error("a path in fields is malformed");
      keep(this.#kept, steps);
    }
  }

  /** From the text of an image, which may be `null`. */
  cut(imageJson: string): string {
    return imageJson === "null" ? imageJson : (cut(imageJson, this.#kept, 0) ?? "{}");
  }
}

function keep(kept: Map<string, Kept>, [name = "", ...rest]: readonly string[]): void {
  const inner = rest.length === 0 ? WHOLE : (kept.get(name) ?? new Map());
  kept.set(name, inner);
  if (inner !== WHOLE) keep(inner, rest);
}

/** Undefined if nothing of the value is kept. */
function cut(json: string, kept: Kept | undefined, depth: number): string | undefined {
  if (kept === WHOLE) return json;
  if (!kept || depth > MAX_DEPTH) return undefined;
  if (json.startsWith("[")) {
    const elements = elementsOf(json).flatMap((element) => cut(element, kept, depth + 1) ?? []);
    return elements.length > 0 ? `[${elements.join()}]` : undefined;
  }
  if (!json.startsWith("{")) return undefined;
  const members = membersOf(json).flatMap(({ name, key, value }) => {
    const left = cut(value, kept.get(name), depth + 1);
    return left === undefined ? [] : { key, value: left };
  });
  return members.length > 0 ? objectOf(members) : undefined;
}
