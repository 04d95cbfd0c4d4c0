import type { JsonObject } from "@kova-feed/protocol";
import { Context } from "mingo/core";
import * as expression from "mingo/operators/expression";
import * as query from "mingo/operators/query";
import { Query } from "mingo/query";
import type { AnyObject } from "mingo/types";
import { asRecorded, isPlain, LargeInteger, revive } from "./values.ts";

type Numeric = number | bigint;

function numericOf(value: unknown): Numeric | undefined {
  return typeof value === "number" ? value : value instanceof LargeInteger ? BigInt(String(value)) : undefined;
}

/** What MongoDB tests for a path: each step, and the end, may go into one array but not into an array within it. */
function candidatesAt(value: unknown, steps: readonly string[]): unknown[] {
  const [step, ...rest] = steps;
  if (step === undefined) return Array.isArray(value) ? value : [value];
  if (isPlain(value)) return Object.hasOwn(value, step) ? candidatesAt(value[step], rest) : [];
  if (!Array.isArray(value)) return [];
  const element = /^\d+$/.test(step) ? value[Number(step)] : undefined;
  const byIndex = rest.length > 0 ? candidatesAt(element, rest) : [element];
  return byIndex.concat(value.filter(isPlain).flatMap((each) => candidatesAt(each, steps)));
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

const context = Context.init({
  expression,
  query: {
    ...query,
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

/** Throws a plain Error that says what is wrong with the filter. */
export function compileFilter(filter: object, safeOnly: boolean): (image: JsonObject) => boolean {
  const recorded = asRecorded(filter) as AnyObject;
  // In $expr a field's name can also be a value, so there names stay as they are.
  const rename = hasExpr(recorded) ? String : shielded;
  const revived = revive(recorded, rename) as AnyObject;
  checkOperators(revived, safeOnly, 0);
  const compiled = new Query(revived, { context, scriptEnabled: false });
  // Reviving copies what it walks, so only the fields that the filter names are walked.
  const fields = Object.keys(recorded).some((key) => key.startsWith("$"))
    ? undefined
    : Object.keys(recorded).map((path) => path.split(".")[0] as string);
  const test = (image: JsonObject) => {
    const named = (fields ?? Object.keys(image)).filter((field) => Object.hasOwn(image, field));
    return compiled.test(Object.fromEntries(named.map((field) => [rename(field), revive(image[field], rename)])));
  };
  test({});
  return test;
}

function hasExpr(value: unknown): boolean {
  return (Array.isArray(value) || isPlain(value)) && ("$expr" in value || Object.values(value).some(hasExpr));
}

/** mingo takes a field named `constructor` for the object's class. It gets a name that BSON cannot hold. */
function shielded(path: string): string {
  return path.includes("constructor") ? path.replace(/(?<=^|\.)constructor(?=\.|$)/g, "$&\0") : path;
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
    if (TAKES_A_LIST.has(key) && !Array.isArray(inner)) throw new Error(`${key} takes a list`);
    checkOperators(inner, safeOnly, depth + 1);
  }
}
