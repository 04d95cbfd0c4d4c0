/**
 * Keeps a publisher's redaction and the feed's stored rules in step, so that redaction only tightens. The publisher stores
 * its own rules once, at its start, and applies them whatever is removed later. It applies the stored ones as they stand.
 */

import type { Redaction, RedactionRule } from "@kova-feed/codec";
import type { Register } from "@kova-feed/lease";
import { clock } from "@kova-feed/runtime";
import { changeStoredRules, keyOf, latestOf, type RuleEntry, revisionAfter, rulesInForce } from "./stored-rules.ts";

/** A write that is made this long after a rule was stored is never published without that rule. */
export const RULES_APPLY_WITHIN_MS = 5_000;

export class RuleKeeper {
  readonly redaction: Redaction;
  /** As of the last exchange with the feed. */
  #known: RuleEntry[] = [];
  #unstored: RedactionRule[];
  #readAtMs = -Infinity;
  /** Iggy 0.8 serves a write that it never confirmed, and loses it in a crash. So seeing a rule there is not enough. */
  #isUnconfirmed = false;
  #lastExchange: Promise<unknown> = Promise.resolve();

  constructor(redaction: Redaction) {
    this.redaction = redaction;
    this.#unstored = [...redaction.own];
  }

  /** Whether it knows a rule that it has yet to store. */
  get hasUnstored(): boolean {
    return this.#unstored.length > 0;
  }

  /** Whether `sync` must come before anything more is published. */
  get isStale(): boolean {
    return this.hasUnstored || clock.now() - this.#readAtMs >= RULES_APPLY_WITHIN_MS;
  }

  /** Has a renamed collection keep these paths hidden under its new name. Gives the rules that this adds. */
  follow(paths: readonly string[], ns: string): RedactionRule[] {
    const added = [...new Set(paths)].filter((path) => !this.redaction.removes(ns, path)).map((path) => ({ ns, path }));
    if (added.length === 0) return added;
    this.#unstored = [...this.#unstored, ...added];
    this.#apply();
    return added;
  }

  /** One exchange runs at a time, so that an older answer cannot replace a newer one. */
  sync(register: Register): Promise<void> {
    const exchange = this.#lastExchange.then(() => this.#exchange(register));
    this.#lastExchange = exchange.catch(() => {});
    return exchange;
  }

  async #exchange(register: Register): Promise<void> {
    const startedAtMs = clock.now();
    const adding = this.#unstored;
    const writes = this.#isUnconfirmed ? "always" : "if changed";
    this.#isUnconfirmed = adding.length > 0;
    this.#known = await changeStoredRules(register, (stored) => withRules([...stored, ...this.#known], adding), writes);
    this.#isUnconfirmed = false;
    this.#unstored = this.#unstored.slice(adding.length);
    this.#readAtMs = startedAtMs;
    this.#apply();
  }

  #apply(): void {
    this.redaction.setOthers([...rulesInForce(this.#known), ...this.#unstored]);
  }
}

function withRules(entries: readonly RuleEntry[], rules: readonly RedactionRule[]): RuleEntry[] {
  const latest = latestOf(entries);
  for (const rule of rules) {
    const entry = latest.get(keyOf(rule));
    if (!entry || entry.isRemoved) latest.set(keyOf(rule), { ...rule, revision: revisionAfter(entry) });
  }
  return [...latest.values()];
}
