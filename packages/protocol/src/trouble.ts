import { isFeedError, messageOf } from "./errors.ts";
import type { Logger } from "./logger.ts";
import type { Problem } from "./stored.ts";
import { backoffMs, sleep } from "./timing.ts";

export function problemOf(error: unknown): Problem {
  if (isFeedError(error)) return { code: error.code, reason: error.reason, fix: error.fix };
  return { code: "UNEXPECTED", reason: messageOf(error), fix: "See the log of this process." };
}

/** Remembers what is going wrong, and logs an outage once rather than once per try. */
export class Trouble {
  problem: Problem | undefined;
  readonly #logger: Logger;
  readonly #recovered: string;
  #troubled = new Set<Trouble>();

  constructor(logger: Logger, recovered: string) {
    this.#logger = logger;
    this.#recovered = recovered;
  }

  /** For another user of the same server: it has a problem of its own, but one outage is still logged once. */
  sibling(): Trouble {
    const sibling = new Trouble(this.#logger, this.#recovered);
    sibling.#troubled = this.#troubled;
    return sibling;
  }

  failed(error: unknown): void {
    const problem = problemOf(error);
    const known = [...this.#troubled].some((each) => each.problem?.code === problem.code);
    if (!known) this.#logger.warn({ code: problem.code }, messageOf(error));
    this.problem = problem;
    this.#troubled.add(this);
  }

  cleared(): void {
    if (this.#troubled.delete(this) && this.#troubled.size === 0) this.#logger.info({}, this.#recovered);
    this.problem = undefined;
  }

  /** Repeats `attempt` while it fails in a retriable way. Rejects with the signal's reason once that aborts. */
  async retry<T>(attempt: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (let failures = 1; ; failures++) {
      signal?.throwIfAborted();
      try {
        const result = await attempt();
        this.cleared();
        return result;
      } catch (error) {
        signal?.throwIfAborted();
        if (!isFeedError(error) || !error.retriable) throw error;
        this.failed(error);
      }
      await sleep(backoffMs(failures, 25, 1_000), signal);
    }
  }
}
