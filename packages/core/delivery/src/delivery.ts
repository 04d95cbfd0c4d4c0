import { setImmediate as nextTurn } from "node:timers/promises";
import type { Lease } from "@kova-feed/lease";
import { FeedError, type Problem } from "@kova-feed/protocol";
import {
  Bell,
  backoffMs,
  messageOf,
  problemOf,
  type Report,
  Scope,
  settlesWithin,
  sleep,
  type Trouble,
} from "@kova-feed/protocol/internal";
import type { Change } from "../change.ts";
import type { PlacedNotice } from "../reading/reader.ts";
import { Caller } from "./caller.ts";
import { CrashWatch } from "./crash-watch.ts";
import { type Failure, judge, type Offer } from "./judge.ts";
import { Lanes } from "./lanes.ts";
import type { Policy } from "./options.ts";
import type { Outcomes } from "./outcomes.ts";
import type { Progress, Ticket } from "./progress.ts";
import type { Slots } from "./slots.ts";
import { slowHandlerAmong, type Worker } from "./workers.ts";

/** Reading pauses while this much is unfinished. */
const MAX_UNFINISHED = 2_000;
const MAX_UNFINISHED_BYTES = 16 * 2 ** 20;
const LEAST_APPETITE = 32;
/** Handlers that never wait would otherwise keep the lease's renewals from running. */
const YIELD_EVERY_MS = 25;

export interface Surroundings<Place, Extra> {
  policy: Policy<Extra>;
  lease: Pick<Lease, "held" | "lost" | "leaving" | "touch" | "save">;
  progress: Progress<Place>;
  /** Resolves once the dead letter is safe. */
  bury(offer: Offer<Extra>, failure: Failure, signal: AbortSignal): Promise<void>;
  /** Limits the calls of all of a member's partitions together. */
  slots?: Slots | undefined;
  crashes?: CrashWatch;
  /** What goes wrong between this partition and its servers. */
  trouble?: Pick<Trouble, "problem">;
  pauseMs?(failures: number, error: unknown): number;
  outcomes: Outcomes;
}

interface Job<Place, Extra> {
  offer: Offer<Extra>;
  ticket: Ticket<Place>;
  lane: string;
  outcome: Change<unknown> | Failure;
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
  readonly #workers = new Set<Worker>();
  readonly #crashes: CrashWatch;
  readonly #caller: Caller<Extra>;
  #unfinishedBytes = 0;
  #yieldedAtMs = performance.now();
  #fatal: { error: unknown } | undefined;

  constructor(around: Surroundings<Place, Extra>) {
    this.#around = around;
    this.#policy = around.policy;
    this.#crashes = around.crashes ?? new CrashWatch(around.policy);
    this.#stopping = new Scope(around.lease.leaving);
    this.#cutOff = new Scope(around.lease.lost);
    this.#caller = new Caller({
      policy: around.policy,
      lease: around.lease,
      slots: around.slots,
      crashes: this.#crashes,
      workers: this.#workers,
      signal: this.#cutOff.signal,
      mayCall: () => this.#mayCall(),
    });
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
    return (
      this.#around.trouble?.problem ?? retrying ?? slowHandlerAmong(this.#workers) ?? this.#around.outcomes.problem
    );
  }

  /** For the lease. Damage is not being cut off: another member would meet it too. */
  get report(): Report {
    return { problem: this.problem, cutOff: this.#around.trouble?.problem?.code === "UNREACHABLE" || undefined };
  }

  /** Runs `feed`, which offers changes until `stopping`, then waits for the running handlers. */
  async run(feed: () => Promise<void>): Promise<void> {
    try {
      // The next member must know of this one's start, should its first call kill it.
      if (this.#crashes.alert) await this.#around.lease.save();
      await feed();
    } catch (error) {
      this.#fail(error);
    }
    this.#stopping[Symbol.dispose]();
    const idle = this.#changed.until(() => this.#workers.size === 0);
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
    const outcome = progress.wasFinished(offer.id) ? undefined : judge(offer, this.#policy);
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

  /** Everything that there is has been offered. */
  caughtUp(): void {
    this.#around.progress.caughtUp();
    if (this.#around.progress.unfinished === 0) this.#crashes.allClear();
  }

  /** Waits until everything offered is finished. False if the work is stopping instead. */
  drain(): Promise<boolean> {
    this.#staff();
    return this.#changed.until(() => this.#around.progress.unfinished === 0, this.stopping);
  }

  /** Delivers a notice between the changes before and after it. False if the work is stopping instead. */
  async notify(notice: PlacedNotice, after: Place): Promise<boolean> {
    const { onNotice, logger } = this.#policy;
    if (!onNotice && notice.kind !== "gap") {
      logger.warn({ notice }, `A ${notice.kind} notice for ${notice.ns} was passed over: there is no onNotice.`);
      this.#around.progress.pass(after);
      this.#around.lease.touch();
      return !this.stopping.aborted;
    }
    if (!(await this.drain())) return false;
    if (!onNotice) {
      const fix = "Repair what was missed, then go on by passing onNotice or, on Iggy, with `kova-feed groups seek`.";
      throw new FeedError("GAP", `There is a gap in the feed. ${notice.message ?? ""}`.trim(), fix, { cause: notice });
    }
    let delivered = false;
    this.#work(async () => {
      for (let attempt = 1; !delivered && this.#mayCall(); attempt++) {
        try {
          if (!(await this.#caller.notice(notice, attempt))) break;
          this.#around.progress.pass(after);
          delivered = true;
        } catch (error) {
          await this.#pause(notice, `The ${notice.kind} notice`, attempt, error);
        }
      }
      this.#retrying.delete(notice);
      this.#around.lease.touch();
    });
    return (await this.#changed.until(() => delivered, this.stopping)) && !this.stopping.aborted;
  }

  /** Far ahead is only read to find work for a free worker, past documents that are held up. */
  #hasRoom(): boolean {
    const { concurrency, batchSize } = this.#policy;
    if (this.#workers.size >= concurrency && this.#lanes.waiting >= this.appetite) return false;
    const most = Math.max(MAX_UNFINISHED, batchSize * 2);
    return this.#around.progress.unfinished < most && this.#unfinishedBytes < MAX_UNFINISHED_BYTES;
  }

  #staff(): void {
    const { concurrency, batchSize } = this.#policy;
    const take = () => (this.#mayCall() ? this.#lanes.take(this.#crashes.isolating ? 1 : batchSize) : []);
    while (this.#workers.size < (this.#crashes.isolating ? 1 : concurrency)) {
      let jobs = take();
      if (jobs.length === 0) return;
      this.#work(async (worker) => {
        for (; jobs.length > 0; jobs = take()) {
          if (concurrency > 1) queueMicrotask(() => this.#staff());
          worker.offer = jobs[0]?.offer;
          await this.#settle(jobs);
          this.#lanes.release(jobs);
          const nowMs = performance.now();
          worker.sinceMs = nowMs;
          if (nowMs - this.#yieldedAtMs < YIELD_EVERY_MS) continue;
          await nextTurn();
          this.#yieldedAtMs = performance.now();
        }
      });
    }
  }

  async #work(task: (worker: Worker) => Promise<void>): Promise<void> {
    const worker = { sinceMs: performance.now() };
    this.#workers.add(worker);
    await task(worker).catch((error) => this.#fail(error));
    this.#workers.delete(worker);
    this.#staff();
    this.#changed.ring();
  }

  /** Returns with every job finished, unless the work is stopping. */
  async #settle(jobs: readonly Job<Place, Extra>[]): Promise<void> {
    const [first] = jobs as [Job<Place, Extra>];
    const doomed = jobs.findIndex(({ outcome }) => !("op" in outcome));
    if (doomed === 0 && jobs.length === 1) return this.#bury(first, first.outcome as Failure);
    if (doomed >= 0) return this.#split(jobs, doomed || 1);
    if (this.#crashes.isolating && this.#crashes.isDeadly(first.offer.id)) {
      const attempts = this.#crashes.deathsOf(first.offer.id);
      const error = new Error(`The process died ${attempts} times while it handled this change and no other.`);
      return this.#bury(first, { reason: "handler", error, attempts });
    }
    try {
      while (this.#mayCall()) {
        const attempt = first.ticket.failures + 1;
        try {
          if (!(await this.#caller.changes(jobs, attempt))) return;
          this.#around.outcomes.handled(jobs.length);
          return this.#finish(jobs);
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

  async #pause(owner: object, subject: string, attempt: number, error: unknown): Promise<void> {
    const reason = `${subject} has failed ${attempt} time(s): ${messageOf(error).slice(0, 300)}`;
    this.#retrying.set(owner, { code: "RETRYING", reason, fix: "Fix what the handler fails on, or set attempts." });
    this.#around.outcomes.counts.retried++;
    if (Number.isInteger(Math.log2(attempt))) this.#policy.logger.warn({ attempt }, reason);
    await sleep((this.#around.pauseMs ?? defaultPauseMs)(attempt, error), this.stopping);
  }

  async #bury(job: Job<Place, Extra>, failure: Failure): Promise<void> {
    if (!this.#around.lease.held) return;
    await this.#around.bury(job.offer, failure, this.#cutOff.signal);
    const { ns, lsn } = job.offer.record ?? {};
    this.#policy.logger.error({ ns, lsn, reason: failure.reason }, `A dead letter: ${messageOf(failure.error)}`);
    this.#around.outcomes.deadLettered(failure.error);
    this.#finish([job]);
  }

  #finish(jobs: readonly Job<Place, Extra>[]): void {
    for (const { ticket, offer } of jobs) {
      this.#around.progress.finish(ticket);
      this.#unfinishedBytes -= offer.sizeBytes;
    }
    this.#around.lease.touch();
    if (this.#hasRoom()) this.#changed.ring();
  }

  #mayCall(): boolean {
    return this.#around.lease.held && !this.stopping.aborted;
  }

  #fail(error: unknown): void {
    if (error !== this.stopping.reason && error !== this.#cutOff.signal.reason) this.#fatal ??= { error };
    this.#stopping.abort("failed");
  }
}
