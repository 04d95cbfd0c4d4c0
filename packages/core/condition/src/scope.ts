// Checks a scope, as it is signed and as it is used. A slip must not widen it, so whatever is doubtful is refused.

import { isTemporary } from "@kova-feed/codec";
import { FeedError, isFeedError, isNamespacePattern } from "@kova-feed/protocol";
import { messageOf, refuseUnknownKeys, splitNamespace } from "@kova-feed/runtime";
import { MAX_COMPARISONS, sumOf } from "./cost.ts";
import { Fields } from "./fields.ts";
import { type CompiledFilter, compileFilter } from "./filter.ts";
import { type Choice, choicesOf } from "./lookup.ts";
import { stepsOf } from "./path.ts";
import { asRecorded, isPlain } from "./values.ts";

export const SCOPE_CLAIM = "kova_scope";

const MAX_SCOPE_BYTES = 4_096;
const MAX_COLLECTIONS = 32;
const MAX_NESTING = 40;
const LOGICAL = ["$and", "$or", "$nor"];
const EXAMPLE = 'Write it like {"shop.orders": {"where": {"user": "ada"}, "fields": ["status"]}}.';
const SMALLER = "Name what the documents share, such as a team, in place of listing them.";

/** What a scope lets through of one collection, or of a database. */
export interface Rule {
  ns: string;
  where: CompiledFilter | undefined;
  fields: Fields | undefined;
  choices: readonly Choice[];
  /** The paths that `where` tests. */
  tested: readonly string[];
  /** How often, at worst, it goes over a record. */
  passes: number;
}

export class Scope {
  /** The scope with its values in a record's spelling. */
  readonly claim: object;
  readonly rules: readonly Rule[];
  readonly #byNs: ReadonlyMap<string, Rule>;

  /** Throws BAD_OPTION. Its message holds no value of the scope. */
  constructor(given: unknown) {
    if (!isPlain(given) || Object.keys(given).length === 0) refuse("it names no collection");
    if (Object.keys(given).length > MAX_COLLECTIONS)
      refuse(`it names more than ${MAX_COLLECTIONS} collections`, 'Name a whole database, as in "shop.*".');
    requireJson(given, 0);
    this.claim = asRecorded(given) as object;
    if (Buffer.byteLength(JSON.stringify(this.claim)) > MAX_SCOPE_BYTES)
      refuse(`it is over ${MAX_SCOPE_BYTES} bytes as JSON`, SMALLER);
    this.rules = Object.entries(this.claim).map(([ns, share]) => ruleOf(ns, share));
    this.#byNs = new Map(this.rules.map((rule) => [rule.ns, rule]));
    const demands = this.rules.flatMap(({ where }) => where?.demands ?? []);
    const comparisons = sumOf(demands, (demand) => demand.comparisons);
    if (comparisons > MAX_COMPARISONS)
      refuse(`it holds ${comparisons} comparisons, and may have at most ${MAX_COMPARISONS}`, SMALLER);
  }

  /** A collection's own rule wins over its database's. */
  ruleFor(ns: string): Rule | undefined {
    const rule = this.#byNs.get(ns) ?? this.#byNs.get(`${splitNamespace(ns).db}.*`);
    // `$out` fills such a collection with the documents of another, whose own rule may be narrower.
    return rule && !isTemporary(ns) ? rule : undefined;
  }
}

function refuse(what: string, fix = EXAMPLE): never {
  throw new FeedError("BAD_OPTION", `The scope is not valid: ${what}.`, fix);
}

/** JSON would drop or change these, and `{ user: undefined }` would then match every document. */
function requireJson(value: unknown, depth: number): void {
  if (depth > MAX_NESTING) refuse(`it is nested more than ${MAX_NESTING} deep`);
  if (value === undefined) refuse("it holds undefined", "Check that the user is known before you sign.");
  if (typeof value === "number" && !Number.isFinite(value)) refuse(`it holds ${value}`);
  // It has been rounded on its way here, and may now be another user's id.
  if (Number.isInteger(value) && !Number.isSafeInteger(value))
    refuse("it holds a whole number beyond 2^53", 'Write it as {"$numberLong": "DIGITS"}, or pass a bigint.');
  if (typeof value === "function" || typeof value === "symbol") refuse(`it holds a ${typeof value}`);
  if (value instanceof RegExp) refuse("it holds a regular expression");
  if (Array.isArray(value) || isPlain(value)) for (const inner of Object.values(value)) requireJson(inner, depth + 1);
  else if (value && typeof value === "object" && !isValue(value))
    refuse("it holds an object that is neither plain nor a value of BSON, such as a promise");
}

function isValue(value: object): boolean {
  return "_bsontype" in value || value instanceof Date || value instanceof Uint8Array;
}

function ruleOf(ns: string, share: unknown): Rule {
  const quoted = JSON.stringify(ns.slice(0, 80));
  if (!isNamespacePattern(ns)) refuse(`${quoted} is neither "db.collection" nor "db.*"`);
  if (!isPlain(share)) refuse(`its entry for ${ns} is not an object`);
  refuseUnknownKeys(share, ["where", "fields"], `the scope of ${ns}`, "BAD_OPTION");
  try {
    const where = "where" in share ? whereOf(share.where) : undefined;
    const fields = "fields" in share ? fieldsOf(share.fields) : undefined;
    const passes = 1 + sumOf(where?.demands ?? [], (demand) => demand.passes);
    return { ns, where, fields, choices: choicesOf(share.where), tested: pathsIn(share.where), passes };
  } catch (error) {
    if (isFeedError(error)) throw error;
    return refuse(`for ${ns}, ${messageOf(error).slice(0, 300)}`);
  }
}

function pathsIn(filter: unknown, prefix = ""): string[] {
  return Object.entries(isPlain(filter) ? filter : {}).flatMap(([name, operand]) => {
    if (LOGICAL.includes(name)) return (operand as unknown[]).flatMap((branch) => pathsIn(branch, prefix));
    if (name.startsWith("$")) return prefix.slice(0, -1);
    const path = prefix + stepsOf(name).join(".");
    const isOfElements = isPlain(operand) && String(Object.keys(operand)) === "$elemMatch";
    return isOfElements ? pathsIn(operand.$elemMatch, `${path}.`) : path;
  });
}

function whereOf(where: unknown): CompiledFilter {
  requireTest(where);
  return compileFilter(where, true);
}

/** An empty filter matches everything, and is what a missing value usually leaves behind. */
function requireTest(filter: unknown): asserts filter is object {
  const fix = "Give it a value to test. To allow every document, leave where out.";
  if (!isPlain(filter) || Object.keys(filter).length === 0) refuse("a where, or a branch of one, is empty", fix);
  for (const operator of LOGICAL) {
    const branches = filter[operator];
    if (!Array.isArray(branches)) continue;
    if (branches.length === 0) refuse(`${operator} is empty`, fix);
    for (const branch of branches) requireTest(branch);
  }
}

function fieldsOf(fields: unknown): Fields {
  if (Array.isArray(fields) && fields.every((path) => typeof path === "string")) return new Fields(fields);
  throw new Error("fields is not a list of paths");
}
