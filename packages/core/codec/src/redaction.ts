import type { FeedSection, Json } from "@kova-feed/protocol";
import { splitNamespace } from "@kova-feed/runtime";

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

/** The value is left as it is. What has nothing to hide is shared with the result. */
export function withoutFields(value: Json, hidden: Hidden): Json {
  if (!hidden?.length || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    return value.map((element, index) => {
      const inner = hiddenInElement(hidden, index);
      return inner === REMOVED ? null : withoutFields(element, inner);
    });
  }
  const kept: [string, Json][] = [];
  for (const [name, field] of Object.entries(value)) {
    const inner = hiddenInField(hidden, name);
    if (inner !== REMOVED) kept.push([name, withoutFields(field, inner)]);
  }
  return Object.fromEntries(kept);
}

const TEMPORARY_COLLECTION = /^tmp\.agg_out\.|^tmp.{5}\.(renameCollection|convertToCapped)/;

/** `$out` and rename fill a temporary collection first. */
export function isTemporary(ns: string): boolean {
  return TEMPORARY_COLLECTION.test(splitNamespace(ns).coll);
}

/** A rename across databases fills such a collection in the new database, and then renames that. */
export function isFromOtherDatabase(ns: string): boolean {
  return /^tmp.{5}\.renameCollection/.test(splitNamespace(ns).coll);
}

/** A field to remove from one collection, or with `db.*` from all of a database. */
export interface RedactionRule {
  ns: string;
  path: string;
}

/** A path as the config spells it, where a comma or an outer space has a backslash before it. */
export function unescapePath(path: string): string {
  return path.replace(/\\([,\s])/g, "$1");
}

export class Redaction {
  /** Those of the config. */
  readonly own: readonly RedactionRule[];
  /** Whether any rule applies beyond those. */
  hasOthers = false;
  #pathsByNs = new Map<string, string[]>();

  constructor(rules: FeedSection["redact"] = {}) {
    this.own = Object.entries(rules).flatMap(([ns, paths]) => paths.map((path) => ({ ns, path: unescapePath(path) })));
    this.setOthers([]);
  }

  /** The collections and databases that have a rule. */
  get namespaces(): string[] {
    return [...this.#pathsByNs.keys()];
  }

  get isEmpty(): boolean {
    return this.#pathsByNs.size === 0;
  }

  /** From here on these rules apply beside its own. */
  setOthers(others: readonly RedactionRule[]): void {
    this.#pathsByNs = new Map();
    for (const rule of this.own) this.#add(rule);
    const added = others.filter((rule) => this.#add(rule));
    this.hasOthers = added.length > 0;
  }

  /** False if it has the rule already. */
  #add({ ns, path }: RedactionRule): boolean {
    const paths = this.#pathsByNs.get(ns) ?? [];
    if (paths.includes(path)) return false;
    this.#pathsByNs.set(ns, [...paths, path]);
    return true;
  }

  removes(ns: string, path: string): boolean {
    return hiddenInField(this.hiddenIn(ns) ?? [], path) === REMOVED;
  }

  hiddenIn(ns: string): Hidden {
    if (this.isEmpty) return undefined;
    const ofCollection = this.#pathsByNs.get(ns);
    const ofDatabase = this.#pathsByNs.get(`${splitNamespace(ns).db}.*`);
    return ofCollection && ofDatabase ? [...ofCollection, ...ofDatabase] : (ofCollection ?? ofDatabase);
  }

  /** No rule can know the name of a temporary collection. */
  withholds(ns: string): boolean {
    return !this.isEmpty && isTemporary(ns);
  }
}
