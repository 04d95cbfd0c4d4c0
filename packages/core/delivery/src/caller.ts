// Calls the user's code: in its turn, within its time, and only while the lease is held.

import type { PlacedNotice } from "@kova-feed/protocol";
import { clock, type MessageId } from "@kova-feed/runtime";
import { renewed } from "./evaluate.ts";
import { changesIn, type Job } from "./job.ts";
import type { Lifetime } from "./lifetime.ts";
import type { Pass } from "./pass.ts";
import type { Subject } from "./signals/spans.ts";
import { callWithin } from "./timeout.ts";

/** False if it did not take place, since the loop is stopping. It rejects with what the handler threw. */
type Call = () => Promise<boolean>;

export class Caller<Cursor, Extra> {
  readonly #pass: Pass<Cursor, Extra>;
  readonly #lifetime: Lifetime;
  readonly #workers: Iterable<{ sinceMs: number }>;
  /** What each context of this pass has, beyond the usual. */
  readonly #fields: object;

  constructor(pass: Pass<Cursor, Extra>, lifetime: Lifetime, workers: Iterable<{ sinceMs: number }>) {
    const { stopping } = lifetime;
    this.#pass = pass;
    this.#lifetime = lifetime;
    this.#workers = workers;
    this.#fields = { ...(pass.redriven && { redriven: true }), ...(pass.policy.hosting && { stopping }) };
  }

  /** Makes the call for these jobs once a slot is free, and they are prepared. A notice has no jobs. */
  inTurn(jobs: readonly Job<Cursor, Extra>[], call: Call): Promise<boolean> {
    const { crashes, slots } = this.#pass;
    const [first] = jobs;
    const prepared = () => this.#prepareAndCall(jobs, call);
    if (first && crashes.isolating) return this.#isolated(first.change.id, prepared);
    return slots ? slots.one(prepared) : prepared();
  }

  /** Gives each job its changes as they were read, with what their context lacks. */
  async prepare(jobs: readonly Job<Cursor, Extra>[]): Promise<void> {
    const { prepare, decode } = this.#pass.policy;
    for (const job of jobs.filter(({ wasCalled }) => wasCalled)) {
      job.wanted = job.wanted.map((wanted) => renewed(wanted, decode));
      job.wasCalled = false;
    }
    const extras = jobs.flatMap(({ wanted }) => wanted.map(({ source }) => source.extra));
    await prepare?.(extras, this.#lifetime.cutOff);
  }

  async onBatch(jobs: readonly Job<Cursor, Extra>[], more?: object): Promise<void> {
    const { onBatch } = this.#pass.policy;
    const wanted = jobs.flatMap((job) => job.wanted);
    const changes = wanted.map(({ change }) => change);
    const each = wanted.map(({ source }) => source.extra);
    const attempt = (jobs[0] as Job<Cursor, Extra>).pending.failures + 1;
    for (const job of jobs) job.wasCalled = true;
    await this.#observed({ kind: "batch", changes, attempt }, (signal) =>
      onBatch?.(changes, { signal, attempt, each, ...this.#fields, ...more }),
    );
  }

  async onChange(job: Job<Cursor, Extra>, more?: object): Promise<void> {
    const { onChange } = this.#pass.policy;
    const attempt = job.pending.failures + 1;
    job.wasCalled = true;
    for (const { change, source } of job.wanted) {
      // Several times quicker than a spread.
      const context = Object.assign({ signal: this.#lifetime.cutOff, attempt }, source.extra, this.#fields, more);
      await this.#observed({ kind: "change", change, attempt }, (signal) =>
        onChange?.(change, Object.assign(context, { signal })),
      );
    }
  }

  async onNotice(notice: PlacedNotice, attempt: number, more?: object): Promise<void> {
    const { onNotice } = this.#pass.policy;
    await this.#observed({ kind: "notice", notice, attempt }, (signal) =>
      onNotice?.(structuredClone(notice), { signal, attempt, ...this.#fields, ...more }),
    );
  }

  async #prepareAndCall(jobs: readonly Job<Cursor, Extra>[], call: Call): Promise<boolean> {
    const { policy, crashes } = this.#pass;
    const lacksSomething = jobs.some(({ wasCalled }) => wasCalled || policy.prepare);
    if (lacksSomething && this.#lifetime.mayCall) await this.prepare(jobs);
    if (!this.#lifetime.mayCall) return false;
    if (!crashes.alert || jobs.length === 0) return await call();
    const beganMs = clock.now();
    if (!(await call())) return false;
    const busySinceMs = Math.min(beganMs, ...Array.from(this.#workers, ({ sinceMs }) => sinceMs));
    crashes.survived(changesIn(jobs), { beganMs, endedMs: clock.now() }, busySinceMs);
    return true;
  }

  /** While no other handler of this member runs, and with the change named in the stored checkpoint meanwhile. */
  #isolated(id: MessageId, call: Call): Promise<boolean> {
    const { crashes, lease, slots } = this.#pass;
    const name = (running: MessageId | undefined) => {
      crashes.running = running;
      // It fails only with the lease, and then nothing is called.
      return lease.save().catch(() => {});
    };
    const named = async () => {
      await name(id);
      return call().finally(() => name(undefined));
    };
    return slots ? slots.all(named) : named();
  }

  #observed(subject: Subject, call: (signal: AbortSignal) => unknown): unknown {
    return this.#pass.policy.signals.observe(subject, () => this.#timed(call));
  }

  #timed(call: (signal: AbortSignal) => unknown): unknown {
    const { lease, policy } = this.#pass;
    const signal = this.#lifetime.cutOff;
    // Last of all: a lookup or a watcher's decoding takes long enough for a freeze to fall within it.
    if (!lease.held || signal.aborted) throw signal.reason;
    return policy.timeoutMs === undefined ? call(signal) : callWithin(policy.timeoutMs, signal, call);
  }
}
