import type { Notice } from "@kova-feed/protocol";
import { matchesNamespace } from "@kova-feed/runtime";
import type { Condition } from "./condition/condition.ts";

/** The namespaces that `when` is limited to. Undefined if it may match any. Call it once `when` has been checked. */
export function namespacesIn(when: unknown): string[] | undefined {
  const conditions = (typeof when === "object" ? [when].flat() : [{}]) as Condition[];
  if (conditions.some(({ ns }) => ns === undefined)) return undefined;
  return [...new Set(conditions.flatMap(({ ns = [] }) => ns))].sort();
}

/** A notice about a whole database concerns each of its collections, and one that names nothing concerns all. */
export function concerns({ ns, to }: Notice, patterns: readonly string[] | undefined): boolean {
  const covers = (name: string) =>
    patterns?.some(
      (pattern) => matchesNamespace(pattern, name) || (!name.includes(".") && pattern.startsWith(`${name}.`)),
    );
  return !patterns || ns === undefined || covers(ns) || (to !== undefined && covers(to)) || false;
}
