import type { Logger, Problem } from "@kova-feed/protocol";
import { isFeedError } from "@kova-feed/protocol";
import { messageOf, problemOf } from "./problem.ts";
import { backoffMs, retry } from "./retry.ts";

/**
 * Remembers what is going wrong, and logs an outage once rather than once per try. Each kind of call has a problem of
 * its own, so that calls which still work cannot hide one that does not.
 */
export class OutageTracker {
  readonly #logger: Logger;
  readonly #recovered: string;
  readonly #problems = new Map<object, Problem>();
  /** Shared by siblings: who fails at present, and the codes that have been logged since all was last well. */
  #outage = { failing: new Set<object>(), logged: new Set<string>() };

  constructor(logger: Logger, recovered: string) {
    this.#logger = logger;
    this.#recovered = recovered;
  }

  get problem(): Problem | undefined {
    return this.#problems.values().next().value;
  }

  /** For another user of the same server: it has a problem of its own, but one outage is still logged once. */
  sibling(): OutageTracker {
    const sibling = new OutageTracker(this.#logger, this.#recovered);
    sibling.#outage = this.#outage;
    return sibling;
  }

  /** `caller` stands for the kind of call. The problem lasts until that caller is cleared or forgotten. */
  failed(error: unknown, caller: object = this): void {
    const problem = problemOf(error);
    const { failing, logged } = this.#outage;
    if (!logged.has(problem.code)) this.#logger.warn({ code: problem.code }, messageOf(error));
    logged.add(problem.code);
    failing.add(caller);
    this.#problems.set(caller, problem);
  }

  cleared(caller: object = this): void {
    const { failing, logged } = this.#outage;
    if (logged.size === 0) return;
    this.forget(caller);
    if (failing.size > 0) return;
    logged.clear();
    this.#logger.info({}, this.#recovered);
  }

  /** The caller has stopped trying, which shows no recovery. */
  forget(caller: object = this): void {
    this.#problems.delete(caller);
    this.#outage.failing.delete(caller);
  }

  /** Repeats `attempt` while it fails in a retriable way. Rejects with the signal's reason once that aborts. */
  async retry<T>(attempt: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const caller = {};
    const pauseMsAfter = (error: unknown, failures: number) => {
      if (!isFeedError(error) || !error.retriable) throw error;
      this.failed(error, caller);
      return backoffMs(failures, 25, 1_000);
    };
    try {
      const result = await retry(() => attempt(), pauseMsAfter, signal);
      this.cleared(caller);
      return result;
    } finally {
      this.forget(caller);
    }
  }
}
