// From a `[[feed.copy]]` section to the tables that it means, and what is wrong with it. No I/O.

import { unescapePath } from "@kova-feed/codec";
import { checkConfig, settingsOf } from "@kova-feed/config";
import { type Column, type Plan as CopyPlan, isWildcard, type Section } from "@kova-feed/copy";
import { publishesAny } from "@kova-feed/log";
import { type CopyConfig, FeedError, type FeedSection } from "@kova-feed/protocol";
import { digestOf, matchesNamespace, splitNamespace } from "@kova-feed/runtime";
import { MAX_COLUMNS } from "./growth.ts";
import { TEXT_OF_NUMERIC_ID } from "./layout.ts";
import { cut, MAX_NAME_BYTES, OWN_COLUMNS, OWN_PREFIX, SYSTEM_COLUMNS } from "./names.ts";

export interface Plan extends CopyPlan {
  to: string;
  schema: string;
  isSchemaNamed: boolean;
  /** Holds what a load has found, until that load is over. */
  stagingTable: string;
}

type Given = CopyConfig["tables"][string];

const TAKEN_COLUMNS = [...OWN_COLUMNS, TEXT_OF_NUMERIC_ID, ...SYSTEM_COLUMNS];

/** `name` may be left out where the config has one copy. */
export function planOf(config: FeedSection, name: string | undefined): Plan {
  const { copy = [] } = checkConfig(config);
  if (copy.length === 0) throw refusal("The config has no [[feed.copy]].", "Add one, as docs/guides/copy.md shows.");
  const plans = copy.map((section) => planFor(section, config));
  const found = plans.filter((plan) => name === undefined || plan.name === name);
  if (found.length === 1) return found[0] as Plan;
  const names = plans.map((plan) => plan.name).join(", ");
  throw name === undefined
    ? new FeedError("BAD_OPTION", "The config has several copies.", `Name one of ${names}.`)
    : new FeedError("NOT_FOUND", `The config has no copy ${JSON.stringify(name)}.`, `Name one of ${names}.`);
}

function planFor({ name, to, schema, tables }: CopyConfig, config: FeedSection): Plan {
  const { stream, topic } = settingsOf(config);
  const sections = new Map<string, Section>();
  for (const [pattern, given] of Object.entries(tables)) {
    const wildcard = tables[`${splitNamespace(pattern).db}.*`];
    requirePublished(pattern, config);
    sections.set(pattern, isWildcard(pattern) ? wildcardFor(pattern, given) : sectionFor(pattern, given, wildcard));
  }
  const names = [...sections].flatMap(([ns, { name, history }]) => {
    if (name === undefined) return [];
    return [{ name, of: ns }, ...(history ? [{ name: cut(`${name}_history`), of: `the history of ${ns}` }] : [])];
  });
  requireDistinct(names, "table", 'Give one of them another name, with table = "…".');
  return {
    name,
    to,
    schema: cut(schema ?? "public"),
    isSchemaNamed: schema !== undefined,
    sections,
    feed: `${stream}/${topic}`,
    place: `${to.replace(/^.*@|^\w+:\/\/|\?.*$/g, "")} ${schema ?? "public"}`,
    stagingTable: `${OWN_PREFIX}staged_${digestOf(name).slice(0, 12)}`,
  };
}

function wildcardFor(pattern: string, given: Given): Section {
  const { table, columns = "auto", history, omit = [], except = [] } = given;
  if (table !== undefined)
    throw refusal(`${pattern} cannot be one table.`, "Put table in the section of a collection.");
  const stray = except.find((ns) => isWildcard(ns) || !matchesNamespace(pattern, ns));
  if (stray !== undefined) {
    const fix = `Name each collection in full, as in except = ["${splitNamespace(pattern).db}.sessions"].`;
    throw refusal(`${JSON.stringify(stray)} in except is no collection of ${pattern}.`, fix);
  }
  return {
    history,
    columns: columnsFor(pattern, columns),
    isAuto: columns === "auto",
    omit: omit.map(unescapePath),
    except,
  };
}

/** Under a wildcard, a table keeps the name that it was given when it was found. */
function sectionFor(ns: string, given: Given, wildcard: Given | undefined): Section {
  const { table = wildcard ? undefined : splitNamespace(ns).coll, columns = {}, history, omit = [], except } = given;
  if (except)
    throw refusal(`${ns} is one collection, and cannot have except.`, "Put it in the section of the wildcard.");
  if (wildcard?.except?.includes(ns))
    throw refusal(`${ns} has a section, and is in except too.`, "Remove one of them.");
  if (table?.startsWith(OWN_PREFIX)) {
    throw refusal(
      `The table of ${ns} has a name that Kova Feed keeps for itself.`,
      'Give it another, with table = "…".',
    );
  }
  const name = table && cut(table);
  return { name, history, columns: columnsFor(ns, columns), isAuto: columns === "auto", omit: omit.map(unescapePath) };
}

function columnsFor(ns: string, columns: NonNullable<Given["columns"]>): Column[] {
  if (columns === "auto") return [];
  const planned = Object.entries(columns).map(([name, column]): Column => {
    const { path = name, type } = typeof column === "string" ? { type: column } : column;
    if (name !== "" && !name.includes("\0") && !TAKEN_COLUMNS.includes(name)) return { name: cut(name), path, type };
    const fix = `Use another name, as in my_column = { path = ${JSON.stringify(path)}, type = "${type}" }.`;
    throw refusal(`The table of ${ns} cannot have a further column named ${JSON.stringify(name)}.`, fix);
  });
  if (planned.length > MAX_COLUMNS) {
    throw refusal(`The table of ${ns} has over ${MAX_COLUMNS} columns.`, "Read the rarer fields from doc.");
  }
  const given = Object.keys(columns).map((name) => ({ name: cut(name), of: `${name} of ${ns}` }));
  requireDistinct(given, "column", "Shorten one of them, and give its field as path.");
  return planned;
}

function requireDistinct(names: readonly { name: string; of: string }[], kind: string, fix: string): void {
  const owners = new Map<string, string>();
  for (const { name, of } of names) {
    const other = owners.get(name);
    owners.set(name, of);
    if (other === undefined) continue;
    const why =
      Buffer.byteLength(name) > MAX_NAME_BYTES - 4 ? `, since PostgreSQL cuts a name to ${MAX_NAME_BYTES} bytes` : "";
    throw refusal(`Both ${other} and ${of} would be the ${kind} ${JSON.stringify(name)}${why}.`, fix);
  }
}

/** The running copy also checks the settings that the relay has stored. */
function requirePublished(ns: string, { relay = {} }: FeedSection): void {
  const { include = [], exclude = [], outbox = [] } = relay;
  if (splitNamespace(ns).coll.startsWith(OWN_PREFIX)) {
    throw refusal(`${ns} is one of Kova Feed's own collections.`, "Leave it out of the copy.");
  }
  if (!publishesAny({ include, exclude }, ns)) {
    throw refusal(`The relay does not publish ${ns}.`, "Check include and exclude in [feed.relay].");
  }
  if (outbox.some((pattern) => matchesNamespace(pattern, ns))) {
    throw refusal(`${ns} is an outbox, whose deletes the relay does not publish.`, "Leave it out of the copy.");
  }
}

function refusal(reason: string, fix: string): FeedError {
  return new FeedError("BAD_CONFIG", reason, fix);
}
