import type { Lease } from "@kova-feed/lease";
import type { PlacedNotice } from "@kova-feed/protocol";
import type { MessageId } from "@kova-feed/runtime";
import { clock } from "@kova-feed/runtime";
import type { Change } from "./change.ts";
import type { CrashTracker } from "./crash-tracker.ts";
import type { Failure, SourceChange } from "./evaluate.ts";
import type { Policy } from "./options.ts";
import type { Slots } from "./slots.ts";
import { callWithin } from "./timeout.ts";
import { oldestWorker, type Worker } from "./workers.ts";

interface CallerOptions<Extra> {
  policy: Policy<Extra>;
  lease: Pick<Lease, "save">;
  slots: Slots | undefined;
  crashes: CrashTracker;
  workers: Iterable<Worker>;
  /** The handlers' signal. */
  signal: AbortSignal;
  mayCall(): boolean;
}

type Evaluated<Extra> = { offer: SourceChange<Extra>; outcome: Change<unknown> | Failure };

/**
 * Makes one call of the user's code: in its slot, within its time, and only while the lease is held. Each method rejects
 * with what the handler threw, and is false if the work began to stop before the handler could be called.
 */
export class Caller<Extra> {
  readonly #options: CallerOptions<Extra>;

  constructor(options: CallerOptions<Extra>) {
    this.#options = options;
  }

  changes(jobs: readonly Evaluated<Extra>[], attempt: number): Promise<boolean> {
    const call = () => this.#callHandler(jobs, attempt);
    return this.#options.crashes.isolating
      ? this.#isolated((jobs[0] as Evaluated<Extra>).offer.id, call)
      : this.#inSlot(call);
  }

  notice(notice: PlacedNotice, attempt: number): Promise<boolean> {
    const { policy, mayCall } = this.#options;
    const { onNotice } = policy;
    return this.#inSlot(async () => {
      if (!mayCall()) return false;
      await this.#timed((signal) => onNotice?.(notice, { signal, attempt }));
      return true;
    });
  }

  async #callHandler(jobs: readonly Evaluated<Extra>[], attempt: number): Promise<boolean> {
    const { policy, crashes, workers, signal, mayCall } = this.#options;
    const { onChange, onBatch, prepare } = policy;
    const [first] = jobs as [Evaluated<Extra>];
    if (prepare && mayCall()) await prepare(extrasOf(jobs), signal);
    const context = onChange && { ...first.offer.extra, signal, attempt };
    const batch = onBatch && { changes: jobs.map(({ outcome }) => outcome as Change), each: extrasOf(jobs) };
    // Last of all: a lookup or a watcher's decoding takes long enough for a freeze to fall within it.
    if (!mayCall()) return false;
    const beganMs = crashes.alert ? clock.now() : undefined;
    if (context) await this.#timed((signal) => onChange(first.outcome as Change, Object.assign(context, { signal })));
    if (batch) await this.#timed((signal) => onBatch(batch.changes, { signal, attempt, each: batch.each }));
    if (beganMs !== undefined) {
      crashes.survived(jobs.length, { beganMs, endedMs: clock.now() }, oldestWorker(workers)?.sinceMs ?? beganMs);
    }
    return true;
  }

  #inSlot<T>(call: () => Promise<T>): Promise<T> {
    return this.#options.slots ? this.#options.slots.one(call) : call();
  }

  /** While no other handler of this member runs, and with the change named in the stored checkpoint meanwhile. */
  #isolated<T>(id: MessageId, call: () => Promise<T>): Promise<T> {
    const { crashes, lease, slots } = this.#options;
    const name = (running: MessageId | undefined) => {
      crashes.running = running;
      // It fails only with the lease, and then nothing is called.
      return lease.save().catch(() => {});
    };
    const named = () =>
      name(id)
        .then(call)
        .finally(() => name(undefined));
    return slots ? slots.all(named) : named();
  }

  #timed(call: (signal: AbortSignal) => unknown): unknown {
    const { policy, signal } = this.#options;
    return policy.timeoutMs === undefined ? call(signal) : callWithin(policy.timeoutMs, signal, call);
  }
}

function extrasOf<Extra>(jobs: readonly Evaluated<Extra>[]): Extra[] {
  return jobs.map(({ offer }) => offer.extra);
}
