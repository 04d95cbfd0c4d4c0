/**
 * Decides what the bearer of a scope is told (G14). A record is made anew from the parts that the scope allows, and so is
 * a notice. The bearer gets two kinds of notice: a `drop` empties a collection, and a `gap` asks to load it anew.
 */

import { isDeepStrictEqual } from "node:util";
import type { FeedRecord, JsonObject, Notice, Op } from "@kova-feed/protocol";
import { matchesNamespace } from "@kova-feed/runtime";
import { Budget } from "./cost.ts";
import { membersOf } from "./json-text.ts";
import { isGapOfOthers } from "./notice-filter.ts";
import type { Rule, Scope } from "./scope.ts";
import { RevivedValues } from "./values.ts";

export type Share = { kind: "record"; json: string } | { kind: "nothing" } | { kind: "undecided" };

const NOTHING: Share = { kind: "nothing" };
const UNDECIDED: Share = { kind: "undecided" };

export function shareOfRecord(rule: Rule, record: FeedRecord, json: string): Share {
  const budget = new Budget();
  const wasIn = record.op !== "insert" && holds(rule, record.before, budget);
  const isIn = record.op !== "delete" && holds(rule, record.after, budget);
  if (wasIn === undefined || isIn === undefined) return UNDECIDED;
  if (!wasIn && !isIn) return NOTHING;
  if (isIn && record.after === null) return UNDECIDED;
  const op: Op = !wasIn ? "insert" : isIn ? "update" : "delete";
  // It may have changed only fields that the bearer must not know of.
  if (op === "update" && record.before === null && rule.fields) return UNDECIDED;

  const texts = new Map(membersOf(json).map(({ name, value }) => [name, value]));
  const image = (side: string) => rule.fields?.cut(texts.get(side) as string) ?? (texts.get(side) as string);
  const before = wasIn ? image("before") : "{}";
  const after = isIn ? image("after") : "{}";
  if (op === "update" && isSameImage(before, after)) return NOTHING;
  const identity = `"op":"${op}","ns":${texts.get("ns")},"id":${texts.get("id")}`;
  const snapshot = record.snapshot ? ',"snapshot":true' : "";
  return { kind: "record", json: `{${identity},"before":${before},"after":${after},"lsn":${record.lsn}${snapshot}}` };
}

/** Undefined for an image that is missing, or that would cost too much to test. */
function holds({ where }: Rule, image: JsonObject | null, budget: Budget): boolean | undefined {
  if (!where) return true;
  try {
    return image && budget.affords(where.demands, image) ? where.matches(image, new RevivedValues()) : undefined;
  } catch {
    return undefined;
  }
}

/** The order of fields is no difference. */
function isSameImage(one: string, other: string): boolean {
  return one === other || (one.length === other.length && isDeepStrictEqual(JSON.parse(one), JSON.parse(other)));
}

/** Even its lsn would tell of a write that may be another's. */
export const gapOf = (ns: string): Notice => ({ kind: "gap", ns, lsn: 0 });

export function shareOfNotice(scope: Scope, notice: Notice): Notice[] {
  const { kind, ns, to, lsn } = notice;
  const dropOf = (dropped: string): Notice => ({ kind: "drop", ns: dropped, lsn });
  if (kind === "gap") return gapSubjects(scope, notice).map(gapOf);
  if (kind === "drop") return partsInScope(scope, ns).map(dropOf);
  if (kind === "rename") return [...partsInScope(scope, ns).map(dropOf), ...partsInScope(scope, to).map(gapOf)];
  return [];
}

function gapSubjects(scope: Scope, gap: Notice): string[] {
  const patterns = scope.rules.map(({ ns }) => ns).filter((pattern) => !isGapOfOthers(gap, [pattern]));
  return patterns.map(subjectOf);
}

/** Of a collection or a database, as a notice names them. */
function partsInScope(scope: Scope, name: string | undefined): string[] {
  if (name === undefined) return [];
  if (name.includes(".")) return scope.ruleFor(name) ? [name] : [];
  return scope.rules.filter(({ ns }) => matchesNamespace(`${name}.*`, ns)).map(({ ns }) => subjectOf(ns));
}

/** A notice names a whole database by its name alone. */
function subjectOf(pattern: string): string {
  return pattern.replace(/^([^.]+)\.\*$/, "$1");
}
