import type { Member } from "@kova-feed/lease";
import type { Logger, Problem } from "@kova-feed/protocol";
import { messageOf, problemOf, type Trouble } from "@kova-feed/protocol/internal";
import type { Delivery } from "./delivery.ts";
import { Outcomes } from "./outcomes.ts";
import { Slots } from "./slots.ts";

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

/** What the deliveries of one member's partitions have in common. */
export class Crew {
  readonly outcomes = new Outcomes();
  readonly slots: Slots | undefined;
  readonly #deliveries = new Set<{ problem: Problem | undefined }>();

  constructor(partitions: number, concurrency: number) {
    this.slots = partitions > 1 ? new Slots(concurrency) : undefined;
  }

  async run<Place, Extra>(delivery: Delivery<Place, Extra>, feed: () => Promise<void>): Promise<void> {
    this.#deliveries.add(delivery);
    await delivery.run(feed).finally(() => this.#deliveries.delete(delivery));
  }

  /** Runs a member that has joined, and gives the handle that its user holds. */
  start(
    member: Member,
    around: {
      trouble: Pick<Trouble, "problem">;
      logger: Logger;
      signal: AbortSignal | undefined;
      close(): Promise<void>;
    },
  ): Listener {
    const { trouble, logger, signal, close } = around;
    let ended: { problem?: Problem } | undefined;
    const stopMember = () => member.stop();
    const done = member.run().finally(() => {
      signal?.removeEventListener("abort", stopMember);
      return close();
    });
    const settled = done.then(
      () => {
        ended = {};
      },
      (error) => {
        ended = { problem: problemOf(error) };
        logger.error({ code: ended.problem?.code }, `Stopped: ${messageOf(error)}`);
      },
    );
    if (signal?.aborted) stopMember();
    signal?.addEventListener("abort", stopMember);
    const stop = () => {
      stopMember();
      return settled;
    };
    const status = (): ListenerStatus => {
      const partitions = member.holding;
      const state = ended ? (ended.problem ? "failed" : "stopped") : partitions.length > 0 ? "active" : "standby";
      const held = [...this.#deliveries].find(({ problem }) => problem)?.problem;
      return {
        state,
        member: member.name,
        partitions,
        ...this.outcomes.counts,
        problem: ended ? ended.problem : (held ?? trouble.problem),
      };
    };
    return { status, stop, done, [Symbol.asyncDispose]: stop };
  }
}
