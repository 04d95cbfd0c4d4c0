/**
 * The redaction rules that a feed keeps. A removed rule stays as an entry that says so. A rule that is merely absent has
 * therefore been lost, as in a restore of Iggy, and whoever still knows it puts it back.
 */

import type { RedactionRule } from "@kova-feed/codec";
import type { Register } from "@kova-feed/lease";
import { Count, clock, readStored, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";
import { updateRegister } from "../update-register.ts";

const RuleEntrySchema = Type.Object({
  ns: Type.String(),
  path: Type.String(),
  /** Of two entries for one rule, the one with the higher number counts. */
  revision: Count,
  isRemoved: Type.Optional(Type.Boolean()),
});
export type RuleEntry = Static<typeof RuleEntrySchema>;

const StoredRulesSchema = Type.Object({ v: Version, entries: Type.Array(RuleEntrySchema) });

export const keyOf = ({ ns, path }: RedactionRule): string => `${ns}\0${path}`;

export function rulesInForce(entries: readonly RuleEntry[]): RedactionRule[] {
  return entries.filter(({ isRemoved }) => !isRemoved).map(({ ns, path }) => ({ ns, path }));
}

/** The latest entry for each rule. */
export function latestOf(entries: readonly RuleEntry[]): Map<string, RuleEntry> {
  const latest = new Map<string, RuleEntry>();
  for (const entry of entries) {
    const known = latest.get(keyOf(entry));
    if (!known || entry.revision > known.revision) latest.set(keyOf(entry), entry);
  }
  return latest;
}

/** By the clock too, so that it also rises past what a restore of Iggy has taken back. */
export function revisionAfter(entry: RuleEntry | undefined): number {
  return Math.max((entry?.revision ?? 0) + 1, Math.floor(clock.wallTime()));
}

export async function readStoredRules(register: Register): Promise<RedactionRule[]> {
  return rulesInForce(entriesIn((await register.read()).value));
}

/** Resolves to whether the rule was stored. */
export async function removeStoredRule(register: Register, rule: RedactionRule): Promise<boolean> {
  let wasStored = false;
  await changeStoredRules(register, (stored) => {
    const latest = latestOf(stored);
    const entry = latest.get(keyOf(rule));
    wasStored = entry !== undefined && !entry.isRemoved;
    if (wasStored) latest.set(keyOf(rule), { ...rule, revision: revisionAfter(entry), isRemoved: true });
    return [...latest.values()];
  });
  return wasStored;
}

/** Adds one feed's rules to those of another. */
export async function copyStoredRules(from: Register, to: Register): Promise<void> {
  const copied = entriesIn((await from.read()).value).filter(({ isRemoved }) => !isRemoved);
  await changeStoredRules(to, (stored) => [...latestOf([...stored, ...copied]).values()]);
}

/** Resolves to the entries as they now stand. */
export async function changeStoredRules(
  register: Register,
  change: (stored: RuleEntry[]) => RuleEntry[],
  writes: "if changed" | "always" = "if changed",
): Promise<RuleEntry[]> {
  let entries: RuleEntry[] = [];
  await updateRegister(register, "the redaction rules", ({ value }) => {
    const stored = entriesIn(value);
    entries = change(stored);
    const isSame = entries.length === stored.length && entries.every((entry, index) => entry === stored[index]);
    // Iggy can deny a topic for a moment. Only a write that counts shows that there really are no rules.
    return isSame && value !== undefined && writes === "if changed" ? undefined : { v: 1, entries };
  });
  return entries;
}

function entriesIn(value: unknown): RuleEntry[] {
  return value === undefined ? [] : readStored(StoredRulesSchema, value, "list of redaction rules").entries;
}
