import type { FeedSection } from "@kova-feed/protocol";
import { digestOf, matchesNamespace, splitNamespace } from "@kova-feed/runtime";

/** The dotted paths to remove below some value; undefined when there are none. */
export type Hidden = readonly string[] | undefined;

export const REMOVED = Symbol("removed");

/** What to hide inside the field `name`. A name that itself holds dots matches as the path that it spells. */
export function hiddenInField(paths: readonly string[], name: string): Hidden | typeof REMOVED {
  if (paths.some((path) => path === name || name.startsWith(`${path}.`))) return REMOVED;
  const inner = paths.filter((path) => path.startsWith(`${name}.`)).map((path) => path.slice(name.length + 1));
  return inner.length > 0 ? inner : undefined;
}

/** A path goes through an array to every element, and may also name one by its index. */
export function hiddenInElement(paths: readonly string[], index: number): Hidden | typeof REMOVED {
  const byIndex = hiddenInField(paths, String(index));
  return byIndex === REMOVED ? REMOVED : byIndex ? [...new Set([...paths, ...byIndex])] : paths;
}

const TEMPORARY_COLLECTION = /^tmp\.agg_out\.|^tmp.{5}\.(renameCollection|convertToCapped)/;

/** `$out` and rename fill a temporary collection first. */
export function isTemporary(ns: string): boolean {
  return TEMPORARY_COLLECTION.test(splitNamespace(ns).coll);
}

export class Redaction {
  readonly #rules: [pattern: string, paths: string[]][];

  constructor(rules: FeedSection["redact"] = {}) {
    this.#rules = Object.entries(rules)
      .filter(([, paths]) => paths.length > 0)
      .map(([pattern, paths]) => [pattern, paths.map((path) => path.replace(/\\([,\s])/g, "$1"))]);
  }

  /** The same for the same rules in any order. Undefined for none. */
  get digest(): string | undefined {
    const pairs = new Set(this.#rules.flatMap(([pattern, paths]) => paths.map((path) => `${pattern}\0${path}`)));
    return pairs.size > 0 ? digestOf(JSON.stringify([...pairs].sort())).slice(0, 16) : undefined;
  }

  removes(ns: string, path: string): boolean {
    return hiddenInField(this.hiddenIn(ns) ?? [], path) === REMOVED;
  }

  hiddenIn(ns: string): Hidden {
    if (this.#rules.length === 0) return undefined;
    const paths = this.#rules.flatMap(([pattern, paths]) => (matchesNamespace(pattern, ns) ? paths : []));
    return paths.length > 0 ? paths : undefined;
  }

  /** No rule can know the name of a temporary collection. */
  withholds(ns: string): boolean {
    return this.#rules.length > 0 && isTemporary(ns);
  }
}
