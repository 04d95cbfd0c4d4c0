// One line of calls, one after the other: it counts their failures, pauses between them, and says what holds it up.

import { FeedError, type PlacedNotice, type Problem } from "@kova-feed/protocol";
import { clock, messageOf, sleep } from "@kova-feed/runtime";
import { isUnrecoverable } from "./change.ts";
import { logDeadLetter, logRetry, nameOf } from "./change-log.ts";
import type { Failure } from "./evaluate.ts";
import { changesIn, type Job } from "./job.ts";
import type { Lifetime } from "./lifetime.ts";
import type { Pass } from "./pass.ts";
import { pauseMsAfter, type Step, stepAfterFailure } from "./retry-policy.ts";

const STUCK_AFTER_MS = 60_000;

export class Worker<Cursor, Extra> {
  /** Since when it has been at its present batch or notice. */
  sinceMs = Infinity;
  readonly #pass: Pass<Cursor, Extra>;
  readonly #lifetime: Lifetime;
  #job: Job<Cursor, Extra> | undefined;
  #retrying: Problem | undefined;

  constructor(pass: Pass<Cursor, Extra>, lifetime: Lifetime) {
    this.#pass = pass;
    this.#lifetime = lifetime;
  }

  get problem(): Problem | undefined {
    const waitedMs = clock.now() - this.sinceMs;
    if (this.#retrying || waitedMs < STUCK_AFTER_MS) return this.#retrying;
    const subject = this.#job ? ` for ${nameOf(this.#job)}` : "";
    const reason = `A handler has been running${subject} for ${Math.round(waitedMs / 1000)} s.`;
    return { code: "SLOW_HANDLER", reason, fix: "Set timeoutMs, or give what it waits for a timeout." };
  }

  begin([first]: readonly Job<Cursor, Extra>[]): void {
    this.sinceMs = clock.now();
    this.#job = first;
  }

  rest(): void {
    this.sinceMs = Infinity;
    this.#job = undefined;
    this.#retrying = undefined;
  }

  handled(jobs: readonly Job<Cursor, Extra>[]): void {
    this.#retrying = undefined;
    const changes = changesIn(jobs);
    this.#pass.outcomes.handled(changes);
    this.#pass.policy.signals.handled(jobs, changes);
    for (const { pending } of jobs) this.#pass.progress.finish(pending);
  }

  /** Counts a failed call, and says what follows. Before another call it has already paused. */
  async failed(jobs: readonly Job<Cursor, Extra>[], error: unknown): Promise<Step> {
    const [first] = jobs as [Job<Cursor, Extra>];
    for (const { pending } of jobs) pending.failures++;
    // The count is in the checkpoint, so that it survives a takeover.
    this.#pass.lease.touch();
    const step = stepAfterFailure(jobs, error, this.#pass.policy.attempts);
    const subject = `${changesIn(jobs) > 1 ? "A batch from " : ""}${nameOf(first)}`;
    if (step.kind === "call") await this.#pause(subject, first.pending.failures, error, first);
    return step;
  }

  /** Resolves once the dead letter is safe, to its id if it has one. */
  storeLetter({ change }: Job<Cursor, Extra>, failure: Failure): Promise<string | undefined> {
    const { source, outages } = this.#pass;
    return source.deadLetter(change.reread(), failure, { signal: this.#lifetime.cutOff, outages });
  }

  deadLettered(job: Job<Cursor, Extra>, failure: Failure, letter: string | undefined): void {
    const { change, pending } = job;
    const { error } = failure;
    const { policy, outcomes, crashes, progress } = this.#pass;
    logDeadLetter(policy, job, failure, letter);
    policy.signals.count("given_up");
    this.#retrying = undefined;
    outcomes.deadLettered(error, this.#pass.index);
    crashes.forget(change.id);
    progress.finish(pending);
  }

  /** A notice is never passed over: an `UnrecoverableError` ends the work before it. False if the loop is stopping. */
  async insist(notice: PlacedNotice, call: (attempt: number) => Promise<boolean>): Promise<boolean> {
    for (let attempt = 1; this.#lifetime.mayCall; attempt++) {
      try {
        return await call(attempt);
      } catch (error) {
        if (this.#lifetime.hasInterrupted(error)) break;
        if (isUnrecoverable(error)) throw stoppedAt(notice, error);
        await this.#pause(`The ${notice.kind} notice`, attempt, error);
      }
    }
    return false;
  }

  async #pause(subject: string, attempt: number, error: unknown, job?: Job<Cursor, Extra>): Promise<void> {
    const { outcomes, policy, pauseMs = pauseMsAfter } = this.#pass;
    const reason = `${subject} has failed ${attempt} time(s): ${messageOf(error).slice(0, 300)}`;
    this.#retrying = { code: "RETRYING", reason, fix: "Fix what the handler fails on, or set attempts." };
    outcomes.counts.retried++;
    policy.signals.count("retried");
    if (Number.isInteger(Math.log2(attempt))) logRetry(policy, job, { reason, attempt, error });
    await sleep(pauseMs(attempt, error), this.#lifetime.stopping);
  }
}

function stoppedAt({ kind }: PlacedNotice, error: unknown): FeedError {
  const reason = `onNotice has stopped the listener at a ${kind} notice: ${messageOf(error)}`;
  const fix = "Go on by having onNotice accept it or, on Iggy, with `kova-feed groups seek`.";
  return new FeedError(kind === "gap" ? "GAP" : "REFUSED", reason, fix, { cause: error });
}
