/**
 * The loop of `exactlyOnce`: it reads, decides, and commits one batch at a time, in order. Each commit holds the handlers'
 * effects and the row that says how far the work has got. That row is the truth, and the lease's cursor only shows `status`.
 */

import { isFeedError, type PlacedNotice, type Problem } from "@kova-feed/protocol";
import { clock, settlesWithin, unlessAborted } from "@kova-feed/runtime";
import { Caller } from "../caller.ts";
import { type Failure, isCheckpointWrite } from "../evaluate.ts";
import { type Job, sizeOf, taskOf } from "../job.ts";
import { Lifetime } from "../lifetime.ts";
import { type Loop, MAX_UNFINISHED_BYTES, type Pass, readSizeFor } from "../pass.ts";
import type { Reached } from "../progress.ts";
import { firstStep, halved, type Step } from "../retry-policy.ts";
import type { SourceItem } from "../source.ts";
import { Worker } from "../worker.ts";
import type { Committer, Work } from "./committer.ts";
import { ReadAhead } from "./read-ahead.ts";
import { failureIn, type GivenUp, givenUpOn, type Row } from "./row.ts";

const LOOK_WHEN_IDLE_EVERY_MS = 1_000;
/** A watcher's own commits move its cursor, so a move that passes no change is saved seldom. */
const SAVE_BARE_MOVES_EVERY_MS = 60_000;
const LAST_COMMIT_WITHIN_MS = 2_000;

export class SerialLoop<Cursor, Extra> implements Loop {
  readonly #pass: Pass<Cursor, Extra>;
  readonly #committer: Committer;
  readonly #lifetime: Lifetime;
  readonly #caller: Caller<Cursor, Extra>;
  readonly #reads: ReadAhead<Iterable<SourceItem<Cursor, Extra>>>;
  readonly #waiting: Job<Cursor, Extra>[] = [];
  readonly #worker: Worker<Cursor, Extra>;
  /** While it is set, the reader is not asked for more: it takes that to mean that all its pauses have been kept. */
  #isDeciding = false;
  #hasReadChanges = false;
  #lookedAtMs = clock.now();
  #savedAtMs = clock.now();
  #looking: Promise<unknown> = Promise.resolve();

  constructor(pass: Pass<Cursor, Extra>, committer: Committer) {
    const { read, outages, policy } = pass;
    this.#pass = pass;
    this.#committer = committer;
    this.#lifetime = new Lifetime(pass);
    this.#caller = new Caller(pass, this.#lifetime, []);
    this.#worker = new Worker(pass, this.#lifetime);
    const signal = this.#lifetime.stopping;
    this.#reads = new ReadAhead(read({ signal, outages, readSize: readSizeFor(policy) }), signal);
  }

  get problem(): Problem | undefined {
    return this.#committer.problem ?? this.#lifetime.problem ?? this.#pass.outages.problem ?? this.#worker.problem;
  }

  async run(): Promise<void> {
    const working = this.#work().catch((error) => this.#lifetime.fail(error));
    await unlessAborted(working, this.#lifetime.stopping).catch(() => {});
    await this.#lifetime.end(working).finally(() => this.#reads.close());
    if (this.#lifetime.cutOff.aborted || this.#pass.progress.unfinished > 0) return;
    const saved = this.#looking.then(() => this.#saveIfMoved());
    await settlesWithin(saved, LAST_COMMIT_WITHIN_MS);
  }

  async #work(): Promise<void> {
    while (this.#lifetime.mayCall) {
      const isIdle = this.#waiting.length === 0;
      if (isIdle && clock.now() - this.#lookedAtMs >= LOOK_WHEN_IDLE_EVERY_MS) await this.#lookWhileIdle();
      const read = this.#nextBatch().isFull ? undefined : await this.#reads.take(isIdle ? LOOK_WHEN_IDLE_EVERY_MS : 0);
      if (!read) await this.#commitBatch();
      else if (read.kind === "batch") {
        this.#isDeciding = true;
        await this.#decide(read.batch);
        this.#isDeciding = false;
      } else {
        await this.#commitAll();
        if (read.kind === "error") throw read.error;
        return;
      }
    }
  }

  async #decide(items: Iterable<SourceItem<Cursor, Extra>>): Promise<void> {
    for (const item of items) {
      const change = item.kind === "change" ? item.change : undefined;
      if (change && !isCheckpointWrite(change)) this.#hasReadChanges = true;
      const task = taskOf(item, this.#pass, change && failureIn(this.#givenUp, change));
      if (task?.kind === "job") this.#waiting.push(task);
      if (!task || task.kind === "job") continue;
      await this.#commitAll();
      if (!this.#lifetime.mayCall) return;
      if (task.kind === "stop") throw task.error;
      if (task.kind === "notice" && !(await this.#commitNotice(task.notice, task.after))) return;
    }
  }

  /** How many of the waiting jobs the next batch takes, and whether it could take no more. */
  #nextBatch(): { length: number; isFull: boolean } {
    const { crashes, policy } = this.#pass;
    const most = crashes.isolating ? 1 : policy.batchSize;
    let size = 0;
    let sizeBytes = 0;
    for (const [index, job] of this.#waiting.entries()) {
      size += sizeOf(job);
      sizeBytes += job.change.sizeBytes;
      if (size >= most || sizeBytes >= MAX_UNFINISHED_BYTES) return { length: index + 1, isFull: true };
    }
    return { length: this.#waiting.length, isFull: false };
  }

  async #commitAll(): Promise<void> {
    while (this.#waiting.length > 0 && this.#lifetime.mayCall) await this.#commitBatch();
  }

  async #commitBatch(): Promise<void> {
    const jobs = this.#waiting.splice(0, this.#nextBatch().length);
    this.#worker.begin(jobs);
    await this.#settle(jobs);
    this.#worker.rest();
  }

  /** Returns with every job finished, unless the loop is stopping. */
  async #settle(jobs: Job<Cursor, Extra>[]): Promise<void> {
    if (jobs.length > 0 && this.#lifetime.mayCall) await this.#carryOut(firstStep(jobs, this.#pass.crashes), jobs);
  }

  async #carryOut(first: Step, jobs: Job<Cursor, Extra>[]): Promise<void> {
    let step = first;
    while (step.kind === "call") {
      const outcome = await this.#commitJobs(jobs);
      if (outcome === "stopping") return;
      if (outcome === "committed") return this.#worker.handled(jobs);
      const { error, culprit } = outcome;
      if (jobs.length === 1) step = await this.#worker.failed(jobs, error);
      // An earlier change may have aborted the transaction, and left this one to find out.
      else if (!culprit || isFeedError(error, "TRANSACTION_ABORTED")) step = halved(jobs);
      else return this.#settleAround(culprit, error, jobs);
    }
    if (step.kind === "dead letter") return this.#commitDeadLetter(jobs[0] as Job<Cursor, Extra>, step.failure);
    await this.#settle(jobs.slice(0, step.at));
    await this.#settle(jobs.slice(step.at));
  }

  /** A failure rolls the whole batch back, but counts only against the job at fault. */
  async #settleAround(culprit: Job<Cursor, Extra>, error: unknown, jobs: Job<Cursor, Extra>[]): Promise<void> {
    const index = jobs.indexOf(culprit);
    await this.#settle(jobs.slice(0, index));
    if (!this.#lifetime.mayCall) return;
    await this.#carryOut(await this.#worker.failed([culprit], error), [culprit]);
    await this.#settle(jobs.slice(index + 1));
  }

  async #commitJobs(
    jobs: Job<Cursor, Extra>[],
  ): Promise<"committed" | "stopping" | { error: unknown; culprit: Job<Cursor, Extra> | undefined }> {
    const { policy, progress } = this.#pass;
    let culprit: Job<Cursor, Extra> | undefined;
    const work: Work = async (tx) => {
      // A target calls again by itself after an outage or a conflict.
      if (jobs.some(({ wasCalled }) => wasCalled)) await this.#caller.prepare(jobs);
      // By then the handler waits for the target, so this thread has time to read.
      void clock.nextTurn().then(() => this.#isDeciding || this.#reads.start());
      if (policy.onBatch) return this.#caller.onBatch(jobs, { tx });
      for (culprit of jobs) await this.#caller.onChange(culprit, { tx });
      culprit = undefined;
    };
    try {
      const commit = () => this.#commit(this.#rowPast(progress.reachedAfter(jobs.length)), work);
      return (await this.#caller.inTurn(jobs, commit)) ? "committed" : "stopping";
    } catch (error) {
      return this.#lifetime.hasInterrupted(error) ? "stopping" : { error, culprit };
    }
  }

  /** The row names the change first, so that no member can handle it once its letter may be stored. */
  async #commitDeadLetter(job: Job<Cursor, Extra>, failure: Failure): Promise<void> {
    const { lease, progress, redriven } = this.#pass;
    if (!lease.held) return;
    const givenUp = givenUpOn(job.change, failure, redriven);
    if (!(await this.#commit(this.#rowAt(progress.reachedAfter(0), givenUp)))) return;
    const letter = await this.#worker.storeLetter(job, { ...failure, failedAtMs: givenUp.failedAtMs });
    if (await this.#commit(this.#rowPast(progress.reachedAfter(1)))) this.#worker.deadLettered(job, failure, letter);
  }

  async #commitNotice(notice: PlacedNotice, after: Cursor): Promise<boolean> {
    const { progress, lease } = this.#pass;
    const commit = (attempt: number) => {
      const row = this.#rowPast({ ...progress.reachedAfter(0), cursor: after });
      return this.#commit(row, (tx) => this.#caller.onNotice(notice, attempt, { tx }));
    };
    this.#worker.begin([]);
    const isDelivered = await this.#worker.insist(notice, (attempt) => this.#caller.inTurn([], () => commit(attempt)));
    this.#worker.rest();
    if (isDelivered) progress.pass(after);
    lease.touch();
    return isDelivered;
  }

  #commit(row: Row, work?: Work): Promise<boolean> {
    // A handler that is cut off must not keep the transaction open.
    return this.#committer.commit(row, work && ((tx) => unlessAborted(work(tx), this.#lifetime.cutOff)));
  }

  /** Moves the row past what needed no handler, or retention would overtake it. Otherwise shows an outage or a restore. */
  async #lookWhileIdle(): Promise<void> {
    const isDue = this.#hasReadChanges || clock.now() - this.#savedAtMs >= SAVE_BARE_MOVES_EVERY_MS;
    const look = async () => (isDue && (await this.#saveIfMoved())) || this.#committer.verify();
    this.#looking = look();
    await unlessAborted(this.#looking, this.#lifetime.stopping);
    this.#lookedAtMs = clock.now();
  }

  async #saveIfMoved(): Promise<boolean> {
    const row = this.#rowAt(this.#pass.progress.reachedAfter(0), this.#committer.row?.givenUp);
    this.#hasReadChanges = false;
    this.#savedAtMs = clock.now();
    // With no work, only the target can fail, and the next look shows that.
    return !this.#committer.holds(row) && (await this.#commit(row).catch(() => false));
  }

  /** What the row says of a change of this pass. */
  get #givenUp(): GivenUp | undefined {
    const givenUp = this.#committer.row?.givenUp;
    return Boolean(givenUp?.redriven) === this.#pass.redriven ? givenUp : undefined;
  }

  #rowAt(reached: Reached<Cursor>, givenUp: GivenUp | undefined): Row {
    return { v: 1, source: this.#pass.checkpointAt(reached), givenUp };
  }

  /** A row names only the very next change of its pass as given up on. Once anything of that pass commits, the entry can go. */
  #rowPast(reached: Reached<Cursor>): Row {
    return this.#rowAt(reached, this.#givenUp ? undefined : this.#committer.row?.givenUp);
  }
}
