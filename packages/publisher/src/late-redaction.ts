/**
 * Applies the feed's stored redaction rules to what a hook sends. A commit cannot wait for Iggy, so it is encoded under the
 * rules that the hook knows at that moment. Whatever the feed adds to those is cut out just before the record leaves.
 */

import { type Redaction, redactRecord } from "@kova-feed/codec";
import type { Register } from "@kova-feed/lease";
import { type QueuedMessage, RuleKeeper, type Store } from "@kova-feed/log";
import type { Logger, Notice } from "@kova-feed/protocol";

export class LateRedaction {
  readonly #rules: RuleKeeper;
  readonly #store: () => Promise<Store>;
  readonly #logger: Logger;
  #register: Register | undefined;

  constructor(redaction: Redaction, store: () => Promise<Store>, logger: Logger) {
    this.#rules = new RuleKeeper(redaction);
    this.#store = store;
    this.#logger = logger;
  }

  /** Whether `sync` must come before anything more is sent. */
  get isStale(): boolean {
    return this.#rules.isStale;
  }

  /** Has the rules of a renamed collection apply under its new name. */
  noticed({ kind, ns, to }: Notice): void {
    if (kind !== "rename" || !ns || !to) return;
    const added = this.#rules.follow(this.#rules.redaction.hiddenIn(ns) ?? [], to).map(({ path }) => path);
    if (added.length > 0) this.#logger.info({ ns: to }, `After its rename, ${to} goes on hiding ${added.join(", ")}.`);
  }

  /** Gives the feed any rule that it lacks. A follower does that too, so that the primary takes a new rule up. */
  async storeOwn(): Promise<void> {
    if (this.#rules.hasUnstored) await this.sync();
  }

  /** `items` is records only, or one notice. What comes from the spool may be an earlier run's, which had other rules. */
  async apply(items: readonly QueuedMessage[], source: "memory" | "spool"): Promise<readonly QueuedMessage[]> {
    const { redaction } = this.#rules;
    if (this.isStale) await this.sync();
    if (redaction.isEmpty || (source === "memory" && !redaction.hasOthers)) return items;
    const redacted: QueuedMessage[] = [];
    for (const item of items) {
      if (item.kind === "notice") this.noticed(JSON.parse(item.payload.toString()));
      const payload = item.kind === "notice" ? item.payload : redactRecord(item, redaction);
      if (payload) redacted.push({ ...item, payload });
    }
    await this.storeOwn();
    return redacted;
  }

  async sync(): Promise<void> {
    this.#register ??= (await this.#store()).redactionRules();
    await this.#rules.sync(this.#register);
  }
}
