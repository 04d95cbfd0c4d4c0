import { type Lease, LeaseManager, type LeaseManagerOptions } from "@kova-feed/lease";
import { isFeedError, type Problem } from "@kova-feed/protocol";
import { AbortScope, handleOf, OutageTracker, problemOf, settlesWithin } from "@kova-feed/runtime";
import { ConcurrentLoop } from "./concurrent/loop.ts";
import { type GroupTerms, memberCondition } from "./group-condition.ts";
import type { Policy } from "./options.ts";
import { Outcomes } from "./outcomes.ts";
import type { OwnReport } from "./own-report.ts";
import { type LoopFor, Partition } from "./partition.ts";
import { Committer, readRow } from "./serial/committer.ts";
import { SerialLoop } from "./serial/loop.ts";
import type { Target } from "./serial/target.ts";
import { Slots } from "./slots.ts";
import type { Source } from "./source.ts";

export interface ListenerStatus {
  state: "active" | "standby" | "stopped" | "failed";
  member: string;
  /** The partitions that this member owns. */
  partitions: number[];
  handled: number;
  /** Failed calls that were followed by another attempt. */
  retried: number;
  deadLettered: number;
  problem?: Problem | undefined;
  /** Set while it stands by for members with another condition. That is no problem, so that a rolling deploy goes on. */
  warning?: Problem | undefined;
}

export interface Listener extends AsyncDisposable {
  status(): ListenerStatus;
  /** Finishes the running handlers, saves, and hands over. Never rejects. A handler may call it but must not await it. */
  stop(): Promise<void>;
  /** Resolves after a stop. Rejects with the error that ended the work, which is logged too. */
  readonly done: Promise<void>;
}

export interface GroupMemberOptions<Cursor, Extra> extends Pick<LeaseManagerOptions, "registers" | "firstCheckpoint"> {
  policy: Policy<Extra>;
  /** Absent for a member that shares its leases with no other. */
  terms?: GroupTerms;
  /** Of the server that keeps the leases, and of the one that the changes come from. They may be the same. */
  outages: { leases: OutageTracker; source: OutageTracker };
  /** Tries a read of the partition. */
  probe(partition: number, timeoutMs: number): Promise<unknown>;
  /** With `exactlyOnce`, `committed` is the checkpoint in the target, if it has one. */
  sourceOf(lease: Lease, partition: number, committed: unknown): Source<Cursor, Extra> | Promise<Source<Cursor, Extra>>;
  /** Names a partition's row in the target of `exactlyOnce`. */
  keyOf(partition: number): string;
  report?: () => OwnReport;
}

const PROBE_TIMEOUT_MS = 1_000;
const TRY_TARGET_FOR_MS = 3_000;

/** One process in a group: it runs a loop for each lease that it holds. */
export class GroupMember<Cursor, Extra> {
  readonly #options: GroupMemberOptions<Cursor, Extra>;
  readonly #leases: LeaseManager;
  readonly #outcomes = new Outcomes();
  readonly #slots: Slots | undefined;
  readonly #held = new Set<{ problem: Problem | undefined }>();
  readonly #targetOutages: OutageTracker;
  #ended: { problem?: Problem } | undefined;

  constructor(options: GroupMemberOptions<Cursor, Extra>) {
    const { policy, registers, firstCheckpoint, terms, outages, probe } = options;
    const { leaseMs, switchAfterMs, logger, concurrency } = policy;
    this.#options = options;
    this.#targetOutages = new OutageTracker(logger, "The target of exactlyOnce answers again.");
    this.#slots = registers.length > 1 && !policy.hosting?.demand ? new Slots(concurrency) : undefined;
    this.#leases = new LeaseManager({
      registers,
      firstCheckpoint,
      leaseMs,
      switchAfterMs,
      logger,
      outages: outages.leases,
      condition: terms && memberCondition(policy, terms),
      probe: (partition) => probe(partition, PROBE_TIMEOUT_MS),
      work: (lease, partition) =>
        policy.exactlyOnce
          ? this.#workSerially(lease, partition, policy.exactlyOnce)
          : this.#workConcurrently(lease, partition),
    });
  }

  /** Resolves once every partition has a checkpoint. `check` throws for one that this member cannot go on from. */
  async join(signal: AbortSignal | undefined, check: (checkpoint: unknown) => void): Promise<void> {
    await this.#tryTarget(signal);
    await this.#leases.join(signal, check);
  }

  /** Call after `join`. `close` runs once the work has ended. */
  start(signal: AbortSignal | undefined, close: () => Promise<void>): Listener {
    this.#options.policy.signals.begin();
    const scope = new AbortScope(signal);
    if (scope.signal.aborted) this.#leases.stop();
    scope.signal.addEventListener("abort", () => this.#leases.stop());
    const done = this.#leases
      .run()
      .finally(() => {
        scope.detach();
        return close();
      })
      .then(
        () => {
          this.#ended = {};
        },
        (error) => {
          this.#ended = { problem: problemOf(error) };
          throw error;
        },
      );
    const { logger } = this.#options.policy;
    return handleOf(done, { scope, logger, alwaysLogs: true }, { status: () => this.#status });
  }

  /** Stops, and makes `done` reject. */
  fail(error: unknown): void {
    this.#leases.fail(error);
  }

  get #status(): ListenerStatus {
    const ended = this.#ended;
    const partitions = this.#leases.holding;
    const { leases, source } = this.#options.outages;
    const heldUp = [...this.#held].find(({ problem }) => problem)?.problem;
    return {
      state: ended ? (ended.problem ? "failed" : "stopped") : partitions.length > 0 ? "active" : "standby",
      member: this.#leases.name,
      partitions,
      ...this.#outcomes.counts,
      problem: ended ? ended.problem : (heldUp ?? leases.problem ?? source.problem ?? this.#options.report?.().problem),
      warning: ended ? undefined : this.#leases.warning,
    };
  }

  /** A target that refuses fails the start. One that is down is waited for later, where `status` can show it. */
  async #tryTarget(signal: AbortSignal | undefined): Promise<void> {
    const { policy, keyOf } = this.#options;
    if (!policy.exactlyOnce) return;
    using scope = new AbortScope(signal);
    const reading = readRow(policy.exactlyOnce, keyOf(0), scope.signal).catch((error) => {
      if (isFeedError(error) && !error.retriable) throw error;
    });
    if (await settlesWithin(reading, TRY_TARGET_FOR_MS)) await reading;
  }

  async #workConcurrently(lease: Lease, index: number): Promise<void> {
    const source = await this.#options.sourceOf(lease, index, undefined);
    await this.#runPartition(lease, index, source, (pass) => new ConcurrentLoop(pass));
  }

  /** It first writes the row anew, after which no earlier member can commit. */
  async #workSerially(lease: Lease, index: number, target: Target<unknown>): Promise<void> {
    const { sourceOf, keyOf } = this.#options;
    const committer = new Committer({ target, lease, key: keyOf(index), outages: this.#targetOutages.sibling() });
    // Until the row is claimed, the lease keeps the checkpoint that it had, with any seek in it.
    lease.track(() => ({ checkpoint: lease.checkpoint, report: { problem: committer.problem } }));
    this.#held.add(committer);
    try {
      await committer.open();
      lease.leaving.throwIfAborted();
      const source = await sourceOf(lease, index, committer.row?.source);
      const start = source.checkpoint(source.start, { finished: source.saved.finished, failures: [] }, undefined);
      const isClaimed = await committer.commit({ v: 1, source: start, givenUp: committer.row?.givenUp });
      if (isClaimed) await this.#runPartition(lease, index, source, (pass) => new SerialLoop(pass, committer));
    } catch (error) {
      if (!lease.leaving.aborted || error !== lease.leaving.reason) throw error;
    } finally {
      this.#held.delete(committer);
    }
    if (committer.fatal) throw committer.fatal;
  }

  async #runPartition(
    lease: Lease,
    index: number,
    source: Source<Cursor, Extra>,
    loopFor: LoopFor<Extra>,
  ): Promise<void> {
    const { policy, report } = this.#options;
    const outages = this.#options.outages.source.sibling();
    const partition = new Partition({
      policy,
      lease,
      index,
      source,
      report,
      outages,
      slots: this.#slots,
      outcomes: this.#outcomes,
    });
    this.#held.add(partition);
    await partition.run(loopFor).finally(() => this.#held.delete(partition));
  }
}
