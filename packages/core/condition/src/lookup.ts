/**
 * Finds the few filters that a record may match, without trying them all. `{ user: "ada" }` can match only a document
 * that has the key of "ada" at the path `user`. A lookup may find too much, and never too little.
 */

import type { FeedRecord } from "@kova-feed/protocol";
import { ExactNumber } from "./numbers.ts";
import { stepsOf } from "./path.ts";
import { isPlain, revive } from "./values.ts";

export interface Lookup {
  path: string;
  key: string;
}

/** Every document that the filter matches has at least one of these. */
export type Choice = readonly Lookup[];

const MAX_LOOKUPS = 100;
const INDEX_STEP = /(^|\.)\d+(\.|$)/;

/** For a filter in a record's spelling that has been checked. Empty if it has no equality that must hold. */
export function choicesOf(filter: unknown, prefix = ""): Choice[] {
  const choices = Object.entries(isPlain(filter) ? filter : {}).flatMap(([name, operand]): Choice[] => {
    if (name === "$and") return (operand as unknown[]).flatMap((branch) => choicesOf(branch, prefix));
    if (name === "$or") return unionOf((operand as unknown[]).map((branch) => choicesOf(branch, prefix)));
    return name.startsWith("$") || INDEX_STEP.test(name) ? [] : choicesAt(prefix + name, operand);
  });
  return choices.filter((choice) => choice.length <= MAX_LOOKUPS);
}

function unionOf(branches: readonly Choice[][]): Choice[] {
  return branches.every((choices) => choices.length > 0) ? [branches.flatMap(([first = []]) => first)] : [];
}

function choicesAt(path: string, operand: unknown): Choice[] {
  const anyOf = (values: readonly unknown[]): Choice[] => {
    const keys = values.map(keyOf);
    return keys.every((key) => key !== undefined) ? [keys.map((key) => ({ path, key }))] : [];
  };
  if (!isPlain(operand) || keyOf(operand) !== undefined) return anyOf([operand]);
  if ("$eq" in operand) return anyOf([operand.$eq]);
  if ("$in" in operand) return anyOf(operand.$in as unknown[]);
  return choicesOf(operand.$elemMatch, `${path}.`);
}

/** The same for values that are equal. Undefined for null, which also matches what is absent, and for what has parts. */
function keyOf(json: unknown): string | undefined {
  if (typeof json === "string") return `"${json}`;
  const hasParts = Array.isArray(json) || (isPlain(json) && !Object.keys(json)[0]?.startsWith("$"));
  const value = hasParts ? null : revive(json);
  if (value === null || isPlain(value)) return undefined;
  if (value instanceof Date) return `date ${value.getTime()}`;
  return String(value instanceof ExactNumber ? value.double : value);
}

/** The keys in a record's images. Each path is read once, however many filters ask. */
export class RecordKeys {
  readonly #record: FeedRecord;
  readonly #byPath = new Map<string, ReadonlySet<string>>();

  constructor(record: FeedRecord) {
    this.#record = record;
  }

  /** Whether an image is missing, which could have held any key. */
  get areUnknown(): boolean {
    return this.#record.before === null || this.#record.after === null;
  }

  at(path: string): ReadonlySet<string> {
    const keys = this.#byPath.get(path) ?? keysIn([this.#record.before, this.#record.after], stepsOf(path));
    this.#byPath.set(path, keys);
    return keys;
  }

  mayMatch(choices: readonly Choice[]): boolean {
    return this.areUnknown || choices.every((choice) => choice.some(({ path, key }) => this.at(path).has(key)));
  }
}

function keysIn(images: unknown[], steps: readonly string[]): Set<string> {
  let values = images;
  for (const step of steps) {
    values = flattened(values.map((value) => (isPlain(value) && Object.hasOwn(value, step) ? value[step] : null)));
  }
  return new Set(values.flatMap((value) => keyOf(value) ?? []));
}

/** Without recursion, since another publisher's record can be of any depth. */
function flattened(values: unknown[]): unknown[] {
  for (const value of values) if (Array.isArray(value)) for (const element of value) values.push(element);
  return values.filter((value) => value !== null && !Array.isArray(value));
}
