import { setImmediate as nextTurn } from "node:timers/promises";
import type { Lease } from "@kova-feed/lease";
import { FeedError, type FeedRecord, type Problem } from "@kova-feed/protocol";
import {
  Bell,
  backoffMs,
  type MessageId,
  messageOf,
  problemOf,
  Scope,
  settlesWithin,
  sleep,
} from "@kova-feed/protocol/internal";
import { type Change, changeOf } from "../change.ts";
import type { PlacedNotice } from "../reading/reader.ts";
import { Lanes } from "./lanes.ts";
import type { Policy } from "./options.ts";
import type { Progress, Ticket } from "./progress.ts";

/** Reading pauses while this much is unfinished. */
const MAX_UNFINISHED = 2_000;
const MAX_UNFINISHED_BYTES = 16 * 2 ** 20;
const LEAST_APPETITE = 32;
/** Handlers that never wait would otherwise keep the lease's renewals from running. */
const YIELD_EVERY_MS = 25;
const STUCK_AFTER_MS = 60_000;

/** A message to deliver. Without `record`, it is no record at all. */
export interface Offer<Extra> {
  id: MessageId;
  record: FeedRecord | undefined;
  timeMs: number;
  sizeBytes: number;
  extra: Extra;
}

export interface Failure {
  reason: "handler" | "undecidable" | "when" | "decode" | "not_a_record";
  error: unknown;
  attempts: number;
}

export interface Surroundings<Place, Extra> {
  policy: Policy<Extra>;
  lease: Pick<Lease, "held" | "lost" | "leaving" | "touch">;
  progress: Progress<Place>;
  /** Resolves once the dead letter is safe. */
  bury(offer: Offer<Extra>, failure: Failure, signal: AbortSignal): Promise<void>;
  /** Limits the calls of all of a member's partitions together. */
  limit?: (<T>(call: () => Promise<T>) => Promise<T>) | undefined;
  pauseMs?(failures: number, error: unknown): number;
  counts: { handled: number; retried: number; deadLettered: number };
}

interface Job<Place, Extra> {
  offer: Offer<Extra>;
  ticket: Ticket<Place>;
  lane: string;
  outcome: Change<unknown> | Failure;
}

function extrasOf<Extra>(jobs: readonly Job<unknown, Extra>[]): Extra[] {
  return jobs.map(({ offer }) => offer.extra);
}

function defaultPauseMs(failures: number, error: unknown): number {
  const askedMs = Number((error as { retryAfterMs?: number } | undefined)?.retryAfterMs) || 0;
  return Math.max(backoffMs(failures, 100, 30_000), Math.min(askedMs, 86_400_000));
}

/** Calls the handlers for one partition while its lease is held: order, concurrency, retries and dead letters. */
export class Delivery<Place, Extra> {
  readonly #around: Surroundings<Place, Extra>;
  readonly #policy: Policy<Extra>;
  readonly #lanes = new Lanes<Job<Place, Extra>>((job) => job.lane);
  readonly #changed = new Bell();
  readonly #stopping: Scope;
  readonly #cutOff: Scope;
  readonly #retrying = new Map<object, Problem>();
  #workers = 0;
  #unfinishedBytes = 0;
  #yieldedAtMs = performance.now();
  #movedAtMs = performance.now();
  #fatal: { error: unknown } | undefined;

  constructor(around: Surroundings<Place, Extra>) {
    this.#around = around;
    this.#policy = around.policy;
    this.#stopping = new Scope(around.lease.leaving);
    this.#cutOff = new Scope(around.lease.lost);
  }

  /** Aborts when nothing more should be offered. */
  get stopping(): AbortSignal {
    return this.#stopping.signal;
  }

  /** How many changes to offer at once. */
  get appetite(): number {
    return Math.max(LEAST_APPETITE, this.#policy.batchSize);
  }

  /** What holds the partition up, if anything does. */
  get problem(): Problem | undefined {
    if (this.#fatal) return problemOf(this.#fatal.error);
    const [retrying] = this.#retrying.values();
    const waitedMs = performance.now() - this.#movedAtMs;
    if (retrying || this.#workers === 0 || waitedMs < STUCK_AFTER_MS) return retrying;
    const reason = `A handler has been running for ${Math.round(waitedMs / 1000)} s.`;
    return { code: "SLOW_HANDLER", reason, fix: "Give what it waits for a timeout." };
  }

  /** Runs `feed`, which offers changes until `stopping`, then waits for the running handlers. */
  async run(feed: () => Promise<void>): Promise<void> {
    await feed().catch((error) => this.#fail(error));
    this.#stopping[Symbol.dispose]();
    const idle = this.#changed.until(() => this.#workers === 0);
    if (!(await settlesWithin(idle, this.#policy.stopTimeoutMs))) {
      this.#policy.logger.warn(
        {},
        "A handler did not finish within stopTimeoutMs. Its change will be delivered again.",
      );
      this.#cutOff.abort(new FeedError("LEASE_LOST", "The stop timed out.", "The change will be delivered again."));
    }
    if (this.#fatal) throw this.#fatal.error;
  }

  offer(offer: Offer<Extra>, after: Place): void {
    const { progress, lease } = this.#around;
    const outcome = progress.wasFinished(offer.id) ? undefined : this.#judge(offer);
    if (!outcome) {
      progress.pass(after, offer.id);
      lease.touch();
      return;
    }
    const ordered = this.#policy.concurrency > 1 && offer.record;
    const lane = ordered ? `${ordered.ns}\0${JSON.stringify(ordered.id)}` : "";
    this.#lanes.push({ offer, ticket: progress.open(offer.id, after), lane, outcome });
    this.#unfinishedBytes += offer.sizeBytes;
  }

  /** Starts on what has been offered, and waits until there is room for more. */
  async deliver(): Promise<void> {
    this.#staff();
    await this.#changed.until(() => this.#hasRoom(), this.stopping);
  }

  /** Waits until everything offered is finished. False if the work is stopping instead. */
  drain(): Promise<boolean> {
    this.#staff();
    return this.#changed.until(() => this.#around.progress.unfinished === 0, this.stopping);
  }

  /** Delivers a notice between the changes before and after it. False if the work is stopping instead. */
  async notify(notice: PlacedNotice, after: Place): Promise<boolean> {
    const { onNotice, logger } = this.#policy;
    if (!(await this.drain())) return false;
    if (!onNotice && notice.kind === "gap") {
      const fix = "Repair what was missed, then go on by passing onNotice or, on Iggy, with `kova-feed groups seek`.";
      throw new FeedError("GAP", `There is a gap in the feed. ${notice.message ?? ""}`.trim(), fix, { cause: notice });
    }
    if (!onNotice)
      logger.warn({ notice }, `A ${notice.kind} notice for ${notice.ns} was passed over: there is no onNotice.`);
    let delivered = false;
    this.#work(async () => {
      for (let attempt = 1; !delivered && this.#mayCall(); attempt++) {
        try {
          await this.#limited(async () => {
            if (!this.#mayCall()) return;
            await onNotice?.(notice, { signal: this.#cutOff.signal, attempt });
            this.#around.progress.pass(after);
            delivered = true;
          });
        } catch (error) {
          await this.#pause(notice, `The ${notice.kind} notice`, attempt, error);
        }
      }
      this.#retrying.delete(notice);
      this.#around.lease.touch();
    });
    return (await this.#changed.until(() => delivered, this.stopping)) && !this.stopping.aborted;
  }

  /** Undefined for a change that is not wanted. */
  #judge({ record, timeMs }: Offer<Extra>): Change<unknown> | Failure | undefined {
    const { test, decode, accepts } = this.#policy;
    const failure = (reason: Failure["reason"], error: unknown) => ({ reason, error, attempts: 0 });
    if (!record) return failure("not_a_record", new Error("The message is not a record."));
    let step: Failure["reason"] = "when";
    try {
      const verdict = test(record);
      if (verdict === false) return undefined;
      if (verdict === undefined)
        return failure("undecidable", new Error("The condition needs an image that the database did not keep."));
      step = "decode";
      const change = changeOf(record, timeMs, decode);
      step = "when";
      const accepted: unknown = accepts ? accepts(change) : true;
      if (!(accepted instanceof Promise)) return accepted ? change : undefined;
      accepted.catch(() => {});
      return failure("when", new Error("when returned a promise. It must answer at once."));
    } catch (error) {
      return failure(step, error);
    }
  }

  /** Far ahead is only read to find work for a free worker, past documents that are held up. */
  #hasRoom(): boolean {
    const { concurrency, batchSize } = this.#policy;
    if (this.#workers >= concurrency && this.#lanes.waiting >= this.appetite) return false;
    const most = Math.max(MAX_UNFINISHED, batchSize * 2);
    return this.#around.progress.unfinished < most && this.#unfinishedBytes < MAX_UNFINISHED_BYTES;
  }

  #staff(): void {
    const { concurrency, batchSize } = this.#policy;
    const take = () => (this.#mayCall() ? this.#lanes.take(batchSize) : []);
    while (this.#workers < concurrency) {
      let jobs = take();
      if (jobs.length === 0) return;
      this.#work(async () => {
        for (; jobs.length > 0; jobs = take()) {
          if (concurrency > 1) queueMicrotask(() => this.#staff());
          await this.#settle(jobs);
          this.#lanes.release(jobs);
          this.#movedAtMs = performance.now();
          if (this.#movedAtMs - this.#yieldedAtMs < YIELD_EVERY_MS) continue;
          await nextTurn();
          this.#yieldedAtMs = performance.now();
        }
      });
    }
  }

  async #work(task: () => Promise<void>): Promise<void> {
    if (this.#workers++ === 0) this.#movedAtMs = performance.now();
    await task().catch((error) => this.#fail(error));
    this.#workers--;
    this.#staff();
    this.#changed.ring();
  }

  /** Returns with every job finished, unless the work is stopping. */
  async #settle(jobs: readonly Job<Place, Extra>[]): Promise<void> {
    const [first] = jobs as [Job<Place, Extra>];
    const doomed = jobs.findIndex(({ outcome }) => !("op" in outcome));
    if (doomed === 0 && jobs.length === 1) return this.#bury(first, first.outcome as Failure);
    if (doomed >= 0) return this.#split(jobs, doomed || 1);
    try {
      while (this.#mayCall()) {
        const attempt = first.ticket.failures + 1;
        try {
          if (await this.#limited(() => this.#call(jobs, attempt))) this.#finish(jobs, "handled");
          return;
        } catch (error) {
          if (this.#cutOff.signal.aborted) return;
          for (const { ticket } of jobs) ticket.failures++;
          this.#around.lease.touch();
          if (attempt >= this.#policy.attempts || (error as Error | undefined)?.name === "UnrecoverableError") {
            if (jobs.length > 1) return await this.#split(jobs, jobs.length >> 1);
            return await this.#bury(first, { reason: "handler", error, attempts: attempt });
          }
          const { ns, key } = first.outcome as Change;
          await this.#pause(
            jobs,
            `${jobs.length > 1 ? "A batch from " : ""}${ns} ${key.slice(0, 100)}`,
            attempt,
            error,
          );
        }
      }
    } finally {
      if (this.#retrying.size > 0) this.#retrying.delete(jobs);
    }
  }

  async #split(jobs: readonly Job<Place, Extra>[], at: number): Promise<void> {
    await this.#settle(jobs.slice(0, at));
    if (this.#mayCall()) await this.#settle(jobs.slice(at));
  }

  /** False if the work began to stop before the handler could be called. */
  async #call(jobs: readonly Job<Place, Extra>[], attempt: number): Promise<boolean> {
    const { onChange, onBatch, prepare } = this.#policy;
    const { signal } = this.#cutOff;
    const [first] = jobs as [Job<Place, Extra>];
    if (prepare && this.#mayCall()) await prepare(extrasOf(jobs), signal);
    const context = onChange && { ...first.offer.extra, signal, attempt };
    const batch = onBatch && { changes: jobs.map(({ outcome }) => outcome as Change), each: extrasOf(jobs) };
    // Last of all: a lookup or a watcher's decoding takes long enough for a freeze to fall within it.
    if (!this.#mayCall()) return false;
    if (context) await onChange(first.outcome as Change, context);
    if (batch) await onBatch(batch.changes, { signal, attempt, each: batch.each });
    return true;
  }

  async #pause(owner: object, subject: string, attempt: number, error: unknown): Promise<void> {
    const reason = `${subject} has failed ${attempt} time(s): ${messageOf(error).slice(0, 300)}`;
    this.#retrying.set(owner, { code: "RETRYING", reason, fix: "Fix what the handler fails on, or set attempts." });
    this.#around.counts.retried++;
    if (Number.isInteger(Math.log2(attempt))) this.#policy.logger.warn({ attempt }, reason);
    await sleep((this.#around.pauseMs ?? defaultPauseMs)(attempt, error), this.stopping);
  }

  async #bury(job: Job<Place, Extra>, failure: Failure): Promise<void> {
    if (!this.#around.lease.held) return;
    await this.#around.bury(job.offer, failure, this.#cutOff.signal);
    const { ns, lsn } = job.offer.record ?? {};
    this.#policy.logger.error({ ns, lsn, reason: failure.reason }, `A dead letter: ${messageOf(failure.error)}`);
    this.#finish([job], "deadLettered");
  }

  #finish(jobs: readonly Job<Place, Extra>[], how: "handled" | "deadLettered"): void {
    for (const { ticket, offer } of jobs) {
      this.#around.progress.finish(ticket);
      this.#unfinishedBytes -= offer.sizeBytes;
    }
    this.#around.counts[how] += jobs.length;
    this.#around.lease.touch();
    if (this.#hasRoom()) this.#changed.ring();
  }

  #limited<T>(call: () => Promise<T>): Promise<T> {
    return this.#around.limit ? this.#around.limit(call) : call();
  }

  #mayCall(): boolean {
    return this.#around.lease.held && !this.stopping.aborted;
  }

  #fail(error: unknown): void {
    if (error !== this.stopping.reason && error !== this.#cutOff.signal.reason) this.#fatal ??= { error };
    this.#stopping.abort("failed");
  }
}
