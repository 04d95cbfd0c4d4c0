import { type Lease, LeaseManager, type LeaseManagerOptions } from "@kova-feed/lease";
import type { Problem } from "@kova-feed/protocol";
import { AbortScope, handleOf, type OutageTracker, problemOf } from "@kova-feed/runtime";
import type { Policy } from "./options.ts";
import { filterDigest } from "./options.ts";
import { Outcomes } from "./outcomes.ts";
import { PartitionLoop } from "./partition-loop.ts";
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
  /** Whatever decides which changes this member wants, besides `when`. */
  filter: string | boolean;
  /** Of the server that keeps the leases, and of the one that the changes come from. They may be the same. */
  outages: { leases: OutageTracker; source: OutageTracker };
  /** Tries a read of the partition. */
  probe(partition: number, timeoutMs: number): Promise<unknown>;
  sourceOf(lease: Lease, partition: number): Source<Cursor, Extra>;
}

const PROBE_TIMEOUT_MS = 1_000;

/** One process in a group: it runs a partition loop for each lease that it holds. */
export class GroupMember<Cursor, Extra> {
  readonly #options: GroupMemberOptions<Cursor, Extra>;
  readonly #leases: LeaseManager;
  readonly #outcomes = new Outcomes();
  readonly #slots: Slots | undefined;
  readonly #loops = new Set<PartitionLoop<Cursor, Extra>>();
  #ended: { problem?: Problem } | undefined;

  constructor(options: GroupMemberOptions<Cursor, Extra>) {
    const { policy, registers, firstCheckpoint, filter, outages, probe } = options;
    const { leaseMs, switchAfterMs, logger, concurrency } = policy;
    this.#options = options;
    this.#slots = registers.length > 1 ? new Slots(concurrency) : undefined;
    this.#leases = new LeaseManager({
      ...{ registers, firstCheckpoint, leaseMs, switchAfterMs, logger },
      outages: outages.leases,
      filter: filterDigest(policy, filter),
      probe: (partition) => probe(partition, PROBE_TIMEOUT_MS),
      work: (lease, partition) => this.#work(lease, partition),
    });
  }

  /** Resolves, to the checkpoints, once every partition has one. */
  join(signal: AbortSignal | undefined): Promise<unknown[]> {
    return this.#leases.join(signal);
  }

  /** Call after `join`. `close` runs once the work has ended. */
  start(signal: AbortSignal | undefined, close: () => Promise<void>): Listener {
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
    const [ended, partitions] = [this.#ended, this.#leases.holding];
    const { leases, source } = this.#options.outages;
    const held = [...this.#loops].find(({ problem }) => problem)?.problem;
    return {
      state: ended ? (ended.problem ? "failed" : "stopped") : partitions.length > 0 ? "active" : "standby",
      member: this.#leases.name,
      partitions,
      ...this.#outcomes.counts,
      problem: ended ? ended.problem : (held ?? leases.problem ?? source.problem),
    };
  }

  async #work(lease: Lease, partition: number): Promise<void> {
    const { policy, outages, sourceOf } = this.#options;
    const loop = new PartitionLoop({
      ...{ policy, lease, partition },
      source: sourceOf(lease, partition),
      outages: outages.source.sibling(),
      slots: this.#slots,
      outcomes: this.#outcomes,
    });
    this.#loops.add(loop);
    await loop.run().finally(() => this.#loops.delete(loop));
  }
}
