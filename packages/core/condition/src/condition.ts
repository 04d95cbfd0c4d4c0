import { FeedError, type FeedRecord, isFeedError, isNamespacePattern, type Op } from "@kova-feed/protocol";
import { matchesNamespace, messageOf, parseJson, refuseUnknownKeys } from "@kova-feed/runtime";
import { compileChanged } from "./changed.ts";
import { Budget, type Demand, MAX_COMPARISONS, sumOf } from "./cost.ts";
import { compileFilter } from "./filter.ts";
import { stepsOf } from "./path.ts";
import type { Changed, Filter } from "./typed.ts";
import { isPlain, RevivedValues } from "./values.ts";

/** Every key that is given must hold. With `Stored`, the compiler checks paths and values. */
export interface Condition<Stored = unknown> {
  /** `"db.orders"`, `"db.*"`, or a list of them. */
  ns?: string | readonly string[];
  op?: Op | readonly Op[];
  /** A MongoDB filter. It never holds before an insert, where there is no document. */
  before?: Filter<Stored>;
  /** A MongoDB filter. It never holds after a delete. */
  after?: Filter<Stored>;
  /** A MongoDB filter on what `annotate` said. A change without a context is tested as `{}`. */
  context?: object;
  /** Paths whose value must really differ. Absence is a value, written `undefined`. */
  changed?: Changed<Stored>;
}

/** Undefined where a null image, or the cost of a condition from a request, leaves the answer open. */
export type Verdict = boolean | undefined;
export interface Test {
  (record: FeedRecord): Verdict;
  /** For a condition from a request: how often, at worst, it goes over a record. */
  readonly passes?: number;
}

/** What the parts of a condition share while they test one record. */
interface Trial {
  values: RevivedValues;
  budget: Budget | undefined;
}
type Part = (record: FeedRecord, trial: Trial) => Verdict;

/** What they share while they are compiled. */
interface Compiling {
  safeOnly: boolean;
  demands: Demand[];
}

const OPS = ["insert", "update", "delete"];
/** Deeper than any document that MongoDB stores, and far less than would fill the stack. */
const MAX_NESTING = 256;

function refuse(what: string, fix: string): never {
  throw new FeedError("BAD_CONDITION", `The condition is not valid: ${what}.`, fix);
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (!Array.isArray(value) && !isPlain(value)) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}

/** From text that a person typed. */
export function parseWhen(text: string): unknown {
  return parseJson(text) ?? refuse("it is not JSON", 'Write it like {"ns": "db.orders"}, with double quotes.');
}

/** `safeOnly` is for a condition from a request: it refuses the operators that could run code or hang, and bounds the cost. */
export function compileCondition(when: unknown, { safeOnly = false } = {}): Test {
  if (when === undefined) return () => true;
  if (isDeeperThan(MAX_NESTING, when))
    refuse(`it is nested more than ${MAX_NESTING} deep`, 'Name a deep field by its path, like "items.status".');
  try {
    const compiling: Compiling = { safeOnly, demands: [] };
    const anyOf = combine(
      listOf(when, "the list of conditions").map((each) => compileOne(each, compiling)),
      true,
    );
    const comparisons = sumOf(compiling.demands, (demand) => demand.comparisons);
    if (safeOnly && comparisons > MAX_COMPARISONS) {
      const fix = "Put the values of one field in one $in, which counts once, or filter in the client.";
      refuse(`it holds ${comparisons} comparisons, and a request may have at most ${MAX_COMPARISONS}`, fix);
    }
    const test = (record: FeedRecord) =>
      anyOf(record, { values: new RevivedValues(), budget: safeOnly ? new Budget() : undefined });
    return Object.assign(test, { passes: sumOf(compiling.demands, (demand) => demand.passes) });
  } catch (error) {
    if (isFeedError(error)) throw error;
    return refuse(messageOf(error).slice(0, 300), 'Write paths like "items.status", and filters as in MongoDB.');
  }
}

/** For a reader without dead letters: a record that the condition cannot decide, or fails on, is delivered. */
export function mayMatch(test: Test, record: FeedRecord): boolean {
  try {
    return test(record) !== false;
  } catch {
    return true;
  }
}

/** `decisive` settles the answer whatever the others say: true for any, false for all. */
function combine(tests: readonly Part[], decisive: boolean): Part {
  return (record, trial) => {
    let verdict: Verdict = !decisive;
    for (const test of tests) {
      const answer = test(record, trial);
      if (answer === decisive) return decisive;
      if (answer === undefined) verdict = undefined;
    }
    return verdict;
  };
}

function listOf(value: unknown, what: string): unknown[] {
  if (!Array.isArray(value)) return [value];
  return value.length > 0
    ? value
    : refuse(`${what} is empty and would match nothing`, "Leave it out to match everything.");
}

function compileOne(condition: unknown, compiling: Compiling): Part {
  if (!isPlain(condition)) refuse("it is not an object", 'Write it like {"ns": "db.orders"}.');
  for (const key of Object.keys(condition)) {
    const [, part, path] = /^(before|after|changed|context)\.(.+)$/.exec(key) ?? [];
    if (part) refuse(`${JSON.stringify(key)} is no key`, `Write it like {"${part}": {${JSON.stringify(path)}: …}}.`);
  }
  refuseUnknownKeys(condition, ["ns", "op", "before", "after", "changed", "context"], "the condition", "BAD_CONDITION");
  const { ns, op, before, after, changed, context } = condition;
  const tests: Part[] = [];
  if (ns !== undefined) {
    const patterns = listOf(ns, "ns");
    if (!patterns.every(isNamespacePattern)) refuse("ns is no namespace", 'Write it like "db.orders" or "db.*".');
    tests.push((record) => patterns.some((pattern) => matchesNamespace(pattern, record.ns)));
  }
  if (op !== undefined) {
    const ops = listOf(op, "op");
    if (!ops.every((each) => OPS.includes(each as string)))
      refuse("op is unknown", `Use ${OPS.join(", ")}; a replace is an update.`);
    tests.push((record) => ops.includes(record.op));
  }
  if (before !== undefined) tests.push(imageTest("before", "insert", before, compiling));
  if (after !== undefined) tests.push(imageTest("after", "delete", after, compiling));
  if (context !== undefined) tests.push(imageTest("context", undefined, context, compiling));
  if (changed !== undefined) {
    if (!isPlain(changed)) refuse("changed is not an object", 'Write it like {"qty": true}.');
    tests.push(...Object.entries(changed).map(([path, rule]) => changedTest(path, rule, compiling)));
  }
  return combine(tests, false);
}

function imageTest(
  side: "before" | "after" | "context",
  absentOn: Op | undefined,
  filter: unknown,
  compiling: Compiling,
): Part {
  if (!isPlain(filter)) refuse(`${side} is not an object`, 'Write it as a MongoDB filter, like {"qty": {"$gt": 1}}.');
  const { matches, demands } = compileFilter(filter, compiling.safeOnly);
  compiling.demands.push(...demands);
  return (record, { values, budget }) => {
    const image = side === "context" ? (record.context ?? {}) : record[side];
    if (record.op === absentOn) return false;
    return image === null || budget?.affords(demands, image) === false ? undefined : matches(image, values);
  };
}

function changedTest(path: string, rule: unknown, compiling: Compiling): Part {
  const ends = rule === true ? {} : rule;
  const steps = stepsOf(path);
  if (steps.includes("") || steps.length > 200) refuse("a path in changed is malformed", 'Write it like "card.brand".');
  if (!isPlain(ends)) refuse("a rule in changed is neither true nor an object", 'Write true or {"from": 1, "to": 2}.');
  refuseUnknownKeys(ends, ["from", "to"], "the condition's changed", "BAD_CONDITION");
  const { demand, test } = compileChanged(steps, ends, compiling.safeOnly);
  compiling.demands.push(demand);
  return ({ before, after }, { budget }) =>
    budget?.affords([demand], before, after) === false ? undefined : test(before, after);
}
