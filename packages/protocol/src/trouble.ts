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

  constructor(logger: Logger, recovered: string) {
    this.#logger = logger;
    this.#recovered = recovered;
  }

  failed(error: unknown): void {
    const problem = problemOf(error);
    if (problem.code !== this.problem?.code) this.#logger.warn({ code: problem.code }, messageOf(error));
    this.problem = problem;
  }

  cleared(): void {
    if (this.problem) this.#logger.info({}, this.#recovered);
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
