/**
 * Refuses a scope that the feed cannot serve rightly. One that names an unpublished collection would go stale in silence.
 * One that tests a redacted field would find it absent, and `{ private: { $ne: true } }` would then let everything through.
 */

import { Redaction, type RedactionRule } from "@kova-feed/codec";
import { type Scope, shareCollection } from "@kova-feed/condition";
import { readWhatIsPublished } from "@kova-feed/group";
import { readStoredRules, type Store } from "@kova-feed/log";
import type { FeedError, FeedSection } from "@kova-feed/protocol";
import { sleep } from "@kova-feed/runtime";
import { refusal } from "./app.ts";

const LOOK_EVERY_MS = 1_000;

export class ScopeGuard {
  readonly #store: Store;
  readonly #own: readonly RedactionRule[];
  #hidden: readonly RedactionRule[];
  #isPublished: (ns: string) => boolean = () => true;

  constructor(store: Store, { redact }: FeedSection) {
    this.#store = store;
    this.#own = new Redaction(redact).own;
    this.#hidden = this.#own;
  }

  /** Undefined for a scope that can be served. */
  refusalOf({ rules }: Scope): FeedError | undefined {
    for (const { ns, tested } of rules) {
      if (!this.#isPublished(ns)) {
        const fix = "Correct the name in the scope. Or have include and exclude in [feed.relay] cover it.";
        return refusal(409, "BAD_CONDITION", `No relay publishes ${ns}, which the scope names.`, fix);
      }
      const hidden = this.#hidden.filter((rule) => shareCollection([rule.ns], [ns]));
      const path = tested.find((each) => hidden.some((rule) => overlap(each, rule.path)));
      if (path === undefined) continue;
      const fix =
        "Test a field that is published. To keep a field from the bearer, leave it out of the scope's fields.";
      return refusal(409, "BAD_CONDITION", `The scope of ${ns} tests ${path}, which the feed redacts.`, fix);
    }
    return undefined;
  }

  /** Rejects while Iggy is away. */
  async look(): Promise<void> {
    this.#hidden = [...this.#own, ...(await readStoredRules(this.#store.redactionRules()))];
    this.#isPublished = await readWhatIsPublished(this.#store);
  }

  /** Until the signal aborts. The hub reports an outage. */
  async watch(signal: AbortSignal, afterLook: () => void): Promise<void> {
    for (await sleep(LOOK_EVERY_MS, signal); !signal.aborted; await sleep(LOOK_EVERY_MS, signal))
      await this.look().then(afterLook, () => {});
  }
}

/** Whether one lies in the other, in any element of an array. */
function overlap(path: string, other: string): boolean {
  const [one = "", two = ""] = [path, other].map((each) => `${each}.`.replace(/(?<=\.)\d+\./g, ""));
  return one.startsWith(two) || two.startsWith(one);
}
