/**
 * Decides which names in the config match nothing, and what they may have meant. No I/O. A collection or a field may
 * simply not exist yet, so only a name that is near a real one is a fault. Any other is a warning.
 */

import { valueAt } from "@kova-feed/condition";
import type { Listing } from "@kova-feed/log";
import type { Json, JsonObject, Problem } from "@kova-feed/protocol";
import { isObject, matchesNamespace, nearestName, splitNamespace } from "@kova-feed/runtime";
import { type Plan, wildcardOf } from "./plan.ts";
import type { Slip, Table } from "./state.ts";

/** Looking for a near name costs far more than looking for the path. */
const SEARCHED_DOCUMENTS = 20;
const MAX_SLIPS = 100;

export function slipsInListing({ sections }: Plan, { collections, others, nearest }: Listing): Slip[] {
  const existing = [...collections, ...Object.keys(others)];
  const matched = new Set([...existing, ...existing.map(wildcardOf)]);
  const slips: Slip[] = [];
  for (const [pattern, { except = [] }] of sections) {
    if (!matched.has(pattern)) slips.push({ key: "tables", name: pattern, nearest: nearest[pattern] });
    for (const name of except.filter((each) => !matched.has(each))) {
      const copied = collections.filter((ns) => matchesNamespace(pattern, ns) && !except.includes(ns));
      const { db, coll } = splitNamespace(name);
      const meant = nearestName(
        coll,
        copied.map((ns) => splitNamespace(ns).coll),
      );
      slips.push({ key: "except", name, nearest: meant && `${db}.${meant}` });
    }
  }
  return faultsFirst(slips).slice(0, MAX_SLIPS);
}

/** Every path that the config names for the collection, as yet unseen. `visible` tells whether a load can show it. */
export function pathsToFind({ sections }: Plan, ns: string, visible: (path: string) => boolean): Slip[] {
  const own = [sections.get(wildcardOf(ns)), sections.get(ns)].filter((section) => section !== undefined);
  const slips = own.flatMap(({ columns, omit = [] }): Slip[] => [
    ...columns.map(({ path }) => ({ key: "columns" as const, name: path })),
    ...omit.map((name) => ({ key: "omit" as const, name })),
  ]);
  return slips.filter(({ name }) => visible(name));
}

/** Those that none of these documents has. A path that the config names itself is never what was meant. */
export function stillUnseen(slips: readonly Slip[], documents: readonly JsonObject[], named: readonly Slip[]): Slip[] {
  return slips.flatMap((slip) => {
    const steps = slip.name.split(".");
    if (documents.some((document) => valueAt(document, steps) !== undefined)) return [];
    const meant = documents
      .slice(0, SEARCHED_DOCUMENTS)
      .map((document) => nearestPath(document, steps)?.join(".") ?? pathOfColumn(document, slip.name));
    const isNamed = (path: string) => named.some(({ key, name }) => key === slip.key && name === path);
    return { ...slip, nearest: slip.nearest ?? meant.find((path) => path !== undefined && !isNamed(path)) };
  });
}

function nearestPath(value: Json | undefined, [step, ...rest]: readonly string[]): string[] | undefined {
  if (step === undefined) return [];
  const holder = Array.isArray(value) ? value.find(isObject) : value;
  if (!isObject(holder)) return undefined;
  const name = Object.hasOwn(holder, step) ? step : nearestName(step, Object.keys(holder));
  const further = name === undefined ? undefined : nearestPath(holder[name] as Json, rest);
  return further && [name as string, ...further];
}

/** A column's name, such as `card_number`, is easily given for its field's path. */
function pathOfColumn(document: JsonObject, name: string): string | undefined {
  const paths = Object.entries(document).flatMap(([outer, value]) =>
    isObject(value) ? Object.keys(value).map((inner) => `${outer}.${inner}`) : [],
  );
  const spaced = nearestName(
    name,
    paths.map((path) => path.replace(".", " ")),
  );
  return paths.find((path) => path.replace(".", " ") === spaced);
}

type Searched = Pick<Table, "ns" | "slips">;

/** `tables` are those whose documents have been looked at. A path in a wildcard's section needs a match in only one. */
export function problemsOfSlips(plan: Plan, ofNames: readonly Slip[], tables: readonly Searched[]): SlipProblem[] {
  const problems = ofNames.map((slip) => problemOf(slip, `There is no collection ${slip.name}`));
  const isSame = (one: Slip, other: Slip) => one.key === other.key && one.name === other.name;
  for (const [pattern, section] of plan.sections) {
    const own = tables.filter(({ ns }) => matchesNamespace(pattern, ns));
    const named = pathsToFind({ ...plan, sections: new Map([[pattern, section]]) }, pattern, () => true);
    for (const path of own.length > 0 ? named : []) {
      const unseen = own.flatMap(({ slips }) => slips?.find((slip) => isSame(slip, path)) ?? []);
      const [slip] = faultsFirst(unseen);
      if (slip && unseen.length === own.length)
        problems.push(problemOf(slip, `No document of ${pattern} has the field ${slip.name}`));
    }
  }
  const distinct = new Map(problems.map((problem) => [problem.reason, problem]));
  return [...distinct.values()].slice(0, MAX_SLIPS);
}

export type SlipProblem = Problem & { nearest?: string | undefined };

function problemOf({ key, nearest }: Slip, fact: string): SlipProblem {
  const reason = `${fact}, which the copy has in ${key}.`.slice(0, 500);
  const fix = nearest
    ? `Did you mean ${JSON.stringify(nearest.slice(0, 300))}?`
    : "Check the name, unless it is yet to come.";
  return { code: "NO_MATCH", reason, fix, nearest };
}

function faultsFirst(slips: readonly Slip[]): Slip[] {
  return [...slips.filter(({ nearest }) => nearest), ...slips.filter(({ nearest }) => !nearest)];
}
