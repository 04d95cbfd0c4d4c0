// What a copy's config asks for, and what follows from it for one collection. No I/O.

import { isTemporary, type Redaction } from "@kova-feed/codec";
import type { ColumnType } from "@kova-feed/protocol";
import { digestOf, splitNamespace } from "@kova-feed/runtime";

export type Column = { name: string; path: string; type: ColumnType };

export interface Section {
  /** The table's name. A wildcard has none, and leaves it to the destination. */
  name?: string | undefined;
  history?: boolean | undefined;
  columns: Column[];
  isAuto?: boolean | undefined;
  omit?: string[] | undefined;
  except?: string[] | undefined;
}

export interface Plan {
  name: string;
  /** The stream and topic that it is fed from. */
  feed: string;
  /** Tells its destination from others. It holds no secret. */
  place?: string | undefined;
  /** By collection, or by "db.*". */
  sections: ReadonlyMap<string, Section>;
}

/** How one collection is copied. */
export interface Spec {
  name?: string | undefined;
  hasHistory: boolean;
  columns: Column[];
  isAuto: boolean;
  /** The fields that are omitted or redacted. */
  hidden: string[];
}

const NOT_THE_USERS = /^[^.]+\.(system\.|enxcol_\.|kova_feed_(context|checkpoints)$)/;

export const groupOf = ({ name }: Pick<Plan, "name">) => `copy-${name}`;
export const isWildcard = (pattern: string) => splitNamespace(pattern).coll === "*";
export const wildcardOf = (ns: string) => `${splitNamespace(ns).db}.*`;

export function isCopied({ sections }: Plan, ns: string): boolean {
  if (sections.has(ns)) return !isWildcard(ns);
  const wildcard = sections.get(wildcardOf(ns));
  return wildcard !== undefined && !wildcard.except?.includes(ns) && !isTemporary(ns) && !NOT_THE_USERS.test(ns);
}

/** A named section adds to the wildcard's, and wins. `inherited` is omitted too, unless the collection is named. */
export function specOf({ sections }: Plan, ns: string, redaction: Redaction, inherited: readonly string[] = []): Spec {
  const named = sections.get(ns);
  const wildcard = sections.get(wildcardOf(ns));
  const own = named?.columns ?? [];
  const shared = wildcard?.columns.filter(({ name }) => !own.some((column) => column.name === name)) ?? [];
  const omitted = [...(wildcard?.omit ?? []), ...(named ? (named.omit ?? []) : inherited)];
  return {
    name: named?.name,
    hasHistory: named?.history ?? wildcard?.history ?? false,
    columns: [...shared, ...own],
    isAuto: Boolean(named?.isAuto || wildcard?.isAuto),
    hidden: [...new Set([...omitted, ...(redaction.hiddenIn(ns) ?? [])])].sort(),
  };
}

/** The same for two configs that ask for the same tables, in whatever order. */
export function digestOfPlan({ feed, sections }: Pick<Plan, "feed" | "sections">): string {
  const lines = [...sections].map(([pattern, { name, history, columns, isAuto, omit = [], except = [] }]) => {
    const declared = columns.map(({ name, path, type }) => JSON.stringify([name, path, type]));
    const hasHistory = history ?? (sections.has(wildcardOf(pattern)) && "as the wildcard");
    return JSON.stringify([pattern, name, hasHistory, declared.sort(), !!isAuto, omit.toSorted(), except.toSorted()]);
  });
  return digestOf([feed, ...lines.sort()].join("\n")).slice(0, 16);
}
