import type { JsonObject } from "@kova-feed/protocol";
import { Context } from "mingo/core";
import * as expression from "mingo/operators/expression";
import * as query from "mingo/operators/query";
import { Query } from "mingo/query";
import type { AnyObject } from "mingo/types";
import { type Demand, demandsOf } from "./cost.ts";
import { stepsOf } from "./path.ts";
import { asRecorded, isPlain, LargeInteger, type RevivedValues, revive } from "./values.ts";

type Numeric = number | bigint;

function numericOf(value: unknown): Numeric | undefined {
  return typeof value === "number" ? value : value instanceof LargeInteger ? BigInt(String(value)) : undefined;
}

/** What MongoDB tests for a path: each step, and the end, may go into one array but not into an array within it. */
function candidatesAt(document: unknown, steps: readonly string[]): unknown[] {
  const candidates: unknown[] = [];
  // A set, since an index can also be a field's name, and the ways to one value then double with each step.
  let reached = new Set([document]);
  for (let at = 0; at < steps.length && reached.size > 0; at++) {
    const [step, isLast] = [steps[at] as string, at === steps.length - 1];
    const next = new Set<unknown>();
    const enter = (holder: unknown) => {
      if (!isPlain(holder) || !Object.hasOwn(holder, step)) return;
      const value = holder[step];
      if (!isLast) return void next.add(value);
      candidates.push(value);
      if (Array.isArray(value)) for (const each of value) candidates.push(each);
    };
    for (const value of reached) {
      if (!Array.isArray(value)) enter(value);
      else {
        const element = /^\d+$/.test(step) ? value[Number(step)] : undefined;
        if (isLast) candidates.push(element);
        else next.add(element);
        value.forEach(enter);
      }
    }
    reached = next;
  }
  return candidates;
}

function someNumber(selector: string, holds: (value: Numeric) => boolean): (document: AnyObject) => boolean {
  const steps = selector.split(".");
  return (document) =>
    candidatesAt(document, steps)
      .map(numericOf)
      .some((value) => value !== undefined && holds(value));
}

/** mingo compares only values of one JavaScript type, and so would miss every int64 past 2^53. */
function acrossNumbers(
  builtIn: typeof query.$gt,
  holds: (value: Numeric, bound: Numeric) => boolean,
): typeof query.$gt {
  return (selector, operand, options) => {
    const bound = numericOf(operand);
    return bound === undefined ? builtIn(selector, operand, options) : someNumber(selector, (n) => holds(n, bound));
  };
}

function wholeOf(value: Numeric | undefined): bigint | undefined {
  if (typeof value !== "number") return value;
  return Number.isFinite(value) ? BigInt(Math.trunc(value)) : undefined;
}

/** mingo's own coerces what is no number, so that null and "4" are even. */
const $mod: typeof query.$mod = (selector, operand) => {
  const [divisor, remainder, ...more] = (operand as unknown[]).map((each) => wholeOf(numericOf(each)));
  if (!divisor || remainder === undefined || more.length > 0) throw new Error("$mod takes a divisor and a remainder");
  return someNumber(selector, (value) => {
    const whole = wholeOf(value);
    return whole !== undefined && whole % divisor === remainder;
  });
};

/** mingo's own looks only at an array's elements, so `{ $in: [[]] }` would miss an empty one. */
const $in: typeof query.$in = (selector, operand, options) => {
  const [builtIn, lists] = [query.$in(selector, operand, options), (operand as unknown[]).filter(Array.isArray)];
  if (lists.length === 0) return builtIn;
  const [steps, isListed] = [selector.split("."), query.$in("arrays", lists, options)];
  // The null keeps mingo from unwrapping a list that holds one array.
  return (document) => builtIn(document) || isListed({ arrays: [null, ...candidatesAt(document, steps)] });
};

const $nin: typeof query.$nin = (...args) => {
  const isIn = $in(...args);
  return (document) => !isIn(document);
};

const context = Context.init({
  expression,
  query: {
    ...query,
    $in,
    $nin,
    $mod,
    $gt: acrossNumbers(query.$gt, (value, bound) => value > bound),
    $gte: acrossNumbers(query.$gte, (value, bound) => value >= bound),
    $lt: acrossNumbers(query.$lt, (value, bound) => value < bound),
    $lte: acrossNumbers(query.$lte, (value, bound) => value <= bound),
  },
});

/** The operators that can neither run code nor take long. */
const SAFE_OPERATORS = [
  "$eq",
  "$ne",
  "$gt",
  "$gte",
  "$lt",
  "$lte",
  "$in",
  "$nin",
  "$exists",
  "$size",
  "$all",
  "$elemMatch",
  "$mod",
  "$and",
  "$or",
  "$nor",
  "$not",
];
const TAKES_A_LIST = new Set(["$in", "$nin", "$all", "$mod", "$and", "$or", "$nor"]);
const MAX_DEPTH = 32;

export interface CompiledFilter {
  matches(image: JsonObject, values: RevivedValues): boolean;
  /** Worked out only for a filter of safe operators. */
  demands: Demand[];
}

/** Throws a plain Error that says what is wrong with the filter. */
export function compileFilter(filter: object, safeOnly: boolean): CompiledFilter {
  const recorded = asRecorded(filter) as AnyObject;
  // In $expr a field's name can also be a value, so there names stay as they are.
  const shield = hasExpr(recorded) ? String : shielded;
  const escapes = hasEscapedKey(recorded);
  const rename = escapes ? (name: string) => shield(asOneStep(name)) : shield;
  const revived = revive(recorded, (path) =>
    escapes ? stepsOf(path).map(rename).join(".") : shield(path),
  ) as AnyObject;
  checkOperators(revived, safeOnly, 0);
  const compiled = new Query(revived, { context, scriptEnabled: false });
  const demands = safeOnly ? demandsOf(revive(recorded)) : [];
  // Reviving copies what it walks, so only the fields that the filter names are walked.
  const paths = safeOnly ? demands.map(({ steps }) => steps) : Object.keys(recorded).map(stepsOf);
  const roots = [...new Set(paths.map(([root]) => root as string))];
  const fields = roots.some((root) => root.startsWith("$")) ? undefined : roots;
  const matches = (image: JsonObject, values: RevivedValues) => {
    const named = (fields ?? Object.keys(image)).filter((field) => Object.hasOwn(image, field));
    return compiled.test(Object.fromEntries(named.map((field) => [rename(field), values.of(image[field], rename)])));
  };
  compiled.test({});
  return { matches, demands };
}

function hasExpr(value: unknown): boolean {
  return (Array.isArray(value) || isPlain(value)) && ("$expr" in value || Object.values(value).some(hasExpr));
}

function hasEscapedKey(value: unknown): boolean {
  if (!Array.isArray(value) && !isPlain(value)) return false;
  return Object.entries(value).some(([key, inner]) => /\\[.*$]/.test(key) || hasEscapedKey(inner));
}

/** mingo takes a field named `constructor` for the object's class. It gets a name that BSON cannot hold. */
function shielded(path: string): string {
  return path.includes("constructor") ? path.replace(/(?<=^|\.)constructor(?=\.|$)/g, "$&\0") : path;
}

/** mingo has no way to name a field with a dot in it. */
function asOneStep(name: string): string {
  return name.replaceAll(".", "\0,");
}

function checkOperators(value: unknown, safeOnly: boolean, depth: number): void {
  if (depth > MAX_DEPTH) throw new Error(`it is nested more than ${MAX_DEPTH} deep`);
  if (value === undefined) throw new Error("it holds undefined");
  if (!Array.isArray(value) && !isPlain(value)) return;
  for (const [key, inner] of Object.entries(value)) {
    if (key === "$where" || (safeOnly && key.startsWith("$") && !SAFE_OPERATORS.includes(key))) {
      throw new Error(`${key.slice(0, 40)} is not allowed${safeOnly ? `, only ${SAFE_OPERATORS.join(" ")}` : ""}`);
    }
    if (key === "$expr") continue;
    if (key.includes(".")) stepsOf(key);
    if (TAKES_A_LIST.has(key) && !Array.isArray(inner)) throw new Error(`${key} takes a list`);
    checkOperators(inner, safeOnly, depth + 1);
  }
}
