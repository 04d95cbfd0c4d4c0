import type { GroupCheckpoint, StoredDeadLetter } from "@kova-feed/group";
import {
  checkpointAfterSeek,
  fitRedrive,
  groupCursorAt,
  readCheckpoint,
  readDeadLetters,
  withdrawLoads,
} from "@kova-feed/group";
import { amendCheckpoint, type Register, readLease } from "@kova-feed/lease";
import type { From, Store, Topic } from "@kova-feed/log";
import { FeedError, type Logger } from "@kova-feed/protocol";
import { clock, OutageTracker } from "@kova-feed/runtime";
import { liveHolder } from "./health.ts";

/** What the command and the gateway both show, kept apart from the stored format. */
export interface ListedDeadLetter
  extends Pick<StoredDeadLetter, "reason" | "error" | "attempts" | "payload" | "encoding"> {
  group: string;
  partition: number;
  offset: number;
  failedAt: string;
  /** Whether a redrive has been asked for and not yet done. */
  redriving: boolean;
}

/** What an operator can do to one group. */
export class GroupAdmin {
  readonly #store: Store;
  readonly #name: string;
  readonly #topics: { leases: Topic; deadLetters: Topic };
  readonly #registers: Register[];
  readonly #outages: OutageTracker;

  static async open(store: Store, name: string, logger: Logger): Promise<GroupAdmin> {
    const info = await store.group(name, 1).leases.info();
    if (info) return new GroupAdmin(store, name, info.partitions.length, logger);
    throw new FeedError("NOT_FOUND", `There is no group ${JSON.stringify(name)}.`, "`kova-feed groups` lists them.");
  }

  private constructor(store: Store, name: string, partitions: number, logger: Logger) {
    this.#store = store;
    this.#name = name;
    this.#topics = store.group(name, partitions);
    this.#registers = Array.from({ length: partitions }, (_, partition) =>
      store.register(this.#topics.leases, partition),
    );
    this.#outages = new OutageTracker(logger, "Iggy answers again.");
  }

  seek(to: From): Promise<void> {
    return this.#amend(async (checkpoint, partition) => {
      const start = {
        from: to,
        mode: checkpoint.mode,
        partition,
        partitions: this.#registers.length,
        stopsAtGaps: true,
      };
      return checkpointAfterSeek(checkpoint, await groupCursorAt(this.#store, start), clock.wallTime());
    });
  }

  /** Has the group's members handle its present dead letters again, before any newer change. */
  redrive(): Promise<void> {
    return this.#amend(async (checkpoint, partition) => {
      const log = this.#topics.deadLetters.log(partition);
      const [{ from }, last] = [await fitRedrive(log, checkpoint.redrive), await log.last()];
      return last ? { ...checkpoint, redrive: { from, until: last.offset + 1, stamp: last.stamp } } : checkpoint;
    });
  }

  /** Deletes its dead letters too. */
  async delete(): Promise<void> {
    for (const register of this.#registers) {
      const holder = liveHolder(await readLease(register), clock.wallTime());
      if (holder)
        throw new FeedError(
          "BUSY",
          `The group ${JSON.stringify(this.#name)} has a running member, ${holder}.`,
          "Stop its members first.",
        );
    }
    await withdrawLoads(this.#store, ({ group }) => group === this.#name);
    await this.#topics.deadLetters.delete();
    await this.#topics.leases.delete();
  }

  /** Oldest first within each partition. */
  async *deadLetters(): AsyncGenerator<ListedDeadLetter> {
    for (const [partition, register] of this.#registers.entries()) {
      const { value } = await readLease(register);
      if (!value) continue;
      const log = this.#topics.deadLetters.log(partition);
      const { redrive, others } = readCheckpoint(value.checkpoint);
      const { from, until } = await fitRedrive(log, redrive);
      for await (const { letter, next } of readDeadLetters(log, from, Infinity)) {
        const { message, reason, error, attempts, failedAtMs, payload, encoding } = letter;
        // A group that reads all partitions as one numbers their messages in turn.
        const turns = (others?.length ?? 0) + 1;
        const where = {
          group: this.#name,
          partition: partition + (message[0] % turns),
          offset: Math.floor(message[0] / turns),
        };
        const failedAt = new Date(failedAtMs).toISOString();
        yield { ...where, reason, error, attempts, failedAt, redriving: next <= until, payload, encoding };
      }
    }
  }

  async #amend(change: (checkpoint: GroupCheckpoint, partition: number) => Promise<GroupCheckpoint>): Promise<void> {
    const { value } = await readLease(this.#registers[0] as Register);
    const usesOneLease = value && readCheckpoint(value.checkpoint).mode?.wholeTransactions;
    await Promise.all(
      this.#registers
        .slice(0, usesOneLease ? 1 : undefined)
        .map((register, partition) =>
          amendCheckpoint(register, this.#outages, (checkpoint) => change(readCheckpoint(checkpoint), partition)),
        ),
    );
  }
}
