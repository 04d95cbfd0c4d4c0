/**
 * The loop that delivers each change at least once. It decides which changes run when: one document's changes never
 * overlap, at most `concurrency` batches run at once, a notice runs alone between the changes around it, and reading waits
 * while too much is unfinished. A change is finished only once its handler has returned or its dead letter is safe.
 */

import type { Problem } from "@kova-feed/protocol";
import { clock, WaitList } from "@kova-feed/runtime";
import { Caller } from "../caller.ts";
import { type Job, type Pause, sizeOf, taskOf } from "../job.ts";
import { Lifetime } from "../lifetime.ts";
import { type Loop, MAX_UNFINISHED_BYTES, type Pass, readSizeFor } from "../pass.ts";
import { firstStep } from "../retry-policy.ts";
import { Worker } from "../worker.ts";
import { KeyedQueue } from "./keyed-queue.ts";

const MAX_UNFINISHED = 2_000;
/** Handlers that never wait would otherwise keep the lease's renewals from running. */
const YIELD_EVERY_MS = 25;

export class ConcurrentLoop<Cursor, Extra> implements Loop {
  readonly #pass: Pass<Cursor, Extra>;
  readonly #lifetime: Lifetime;
  readonly #workers = new Set<Worker<Cursor, Extra>>();
  readonly #caller: Caller<Cursor, Extra>;
  readonly #queue = new KeyedQueue<Job<Cursor, Extra>>();
  readonly #changed = new WaitList();
  #unfinishedBytes = 0;
  #yieldedAtMs = clock.now();

  constructor(pass: Pass<Cursor, Extra>) {
    this.#pass = pass;
    this.#lifetime = new Lifetime(pass);
    this.#caller = new Caller(pass, this.#lifetime, this.#workers);
  }

  get problem(): Problem | undefined {
    const heldUp = [...this.#workers].find(({ problem }) => problem);
    return this.#lifetime.problem ?? this.#pass.outages.problem ?? heldUp?.problem;
  }

  async run(): Promise<void> {
    const listeners = this.#pass.policy.hosting?.demand?.listeners;
    const onDemand = () => this.#startWorkers();
    listeners?.add(onDemand);
    await this.#read().catch((error) => this.#lifetime.fail(error));
    listeners?.delete(onDemand);
    await this.#lifetime.end(this.#changed.until(() => this.#workers.size === 0));
  }

  async #read(): Promise<void> {
    const { read, policy, outages, lease } = this.#pass;
    const { stopping } = this.#lifetime;
    for await (const items of read({ signal: stopping, outages, readSize: readSizeFor(policy) })) {
      for (const item of items) {
        const task = taskOf(item, this.#pass);
        if (task?.kind === "job") this.#enqueue(task);
        else if (task && !(await this.#pauseAt(task))) return;
        else if (item.kind !== "caught up") lease.touch();
      }
      this.#startWorkers();
      await this.#changed.until(() => this.#hasRoom(), stopping);
      if (stopping.aborted) return;
    }
  }

  #enqueue(job: Job<Cursor, Extra>): void {
    const { record, sizeBytes } = job.change;
    if (record && this.#pass.policy.concurrency > 1) job.key = `${record.ns}\0${JSON.stringify(record.id)}`;
    this.#queue.push(job);
    this.#unfinishedBytes += sizeBytes;
  }

  /** False if the loop is stopping instead. */
  async #pauseAt(pause: Pause<Cursor>): Promise<boolean> {
    const { progress, lease } = this.#pass;
    const { stopping } = this.#lifetime;
    this.#startWorkers();
    if (!(await this.#changed.until(() => progress.unfinished === 0, stopping))) return false;
    if (pause.kind === "stop") throw pause.error;
    if (pause.kind === "barrier") return true;
    const { notice, after } = pause;
    const call = (attempt: number) =>
      this.#caller.inTurn([], () => this.#caller.onNotice(notice, attempt).then(() => true));
    let isDelivered = false;
    void this.#work(async (worker) => {
      worker.begin([]);
      isDelivered = await worker.insist(notice, call);
      if (isDelivered) progress.pass(after);
      lease.touch();
    });
    return await this.#changed.until(() => isDelivered, stopping);
  }

  /** Far ahead is only read to find work for a free worker, past documents that are held up. */
  #hasRoom(): boolean {
    const { policy, progress } = this.#pass;
    if (this.#workers.size >= policy.concurrency && this.#queue.waiting >= readSizeFor(policy)) return false;
    const most = Math.max(MAX_UNFINISHED, policy.batchSize * 2);
    return progress.unfinished < most && this.#unfinishedBytes < MAX_UNFINISHED_BYTES;
  }

  #startWorkers(): void {
    const { policy, crashes } = this.#pass;
    while (this.#workers.size < (crashes.isolating ? 1 : policy.concurrency)) {
      const jobs = this.#takeBatch();
      if (jobs.length === 0) return;
      void this.#work((worker) => this.#workThrough(worker, jobs));
    }
  }

  #takeBatch(): Job<Cursor, Extra>[] {
    const { policy, crashes } = this.#pass;
    const most = Math.min(crashes.isolating ? 1 : policy.batchSize, policy.hosting?.demand?.size ?? Infinity);
    return this.#lifetime.mayCall ? this.#queue.take(most, sizeOf) : [];
  }

  async #work(task: (worker: Worker<Cursor, Extra>) => Promise<void>): Promise<void> {
    const worker = new Worker(this.#pass, this.#lifetime);
    this.#workers.add(worker);
    await task(worker).catch((error) => this.#lifetime.fail(error));
    this.#workers.delete(worker);
    this.#startWorkers();
    this.#changed.wake();
  }

  async #workThrough(worker: Worker<Cursor, Extra>, first: Job<Cursor, Extra>[]): Promise<void> {
    const { policy, lease } = this.#pass;
    for (let jobs = first; jobs.length > 0; jobs = this.#takeBatch()) {
      if (policy.concurrency > 1) queueMicrotask(() => this.#startWorkers());
      worker.begin(jobs);
      await this.#settle(worker, jobs);
      this.#queue.release(jobs);
      for (const { change } of jobs) this.#unfinishedBytes -= change.sizeBytes;
      lease.touch();
      if (this.#hasRoom()) this.#changed.wake();
      if (clock.now() - this.#yieldedAtMs < YIELD_EVERY_MS) continue;
      await clock.nextTurn();
      this.#yieldedAtMs = clock.now();
    }
  }

  /** Returns with every job finished, unless the loop is stopping. */
  async #settle(worker: Worker<Cursor, Extra>, jobs: Job<Cursor, Extra>[]): Promise<void> {
    const { policy, crashes, lease } = this.#pass;
    const [first] = jobs as [Job<Cursor, Extra>];
    const call = async () => {
      await (policy.onBatch ? this.#caller.onBatch(jobs) : this.#caller.onChange(first));
      return true;
    };
    let step = firstStep(jobs, crashes);
    while (step.kind === "call") {
      try {
        if (await this.#caller.inTurn(jobs, call)) worker.handled(jobs);
        return;
      } catch (error) {
        if (this.#lifetime.hasInterrupted(error)) return;
        step = await worker.failed(jobs, error);
      }
    }
    if (step.kind === "split") {
      await this.#settle(worker, jobs.slice(0, step.at));
      lease.touch();
      if (this.#lifetime.mayCall) await this.#settle(worker, jobs.slice(step.at));
    } else if (lease.held) {
      const letter = await worker.storeLetter(first, step.failure);
      worker.deadLettered(first, step.failure, letter);
    }
  }
}
