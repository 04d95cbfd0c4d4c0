import { amendCheckpoint, type Register, readLease } from "@kova-feed/lease";
import type { From, Store, Topic } from "@kova-feed/log";
import { FeedError, type FeedRecord, type Logger } from "@kova-feed/protocol";
import { clock, OutageTracker, randomText } from "@kova-feed/runtime";
import {
  COPY_OWNER,
  checkpointAfterSeek,
  type GroupCheckpoint,
  groupCursorAt,
  type LoadState,
  readCheckpoint,
} from "../checkpoint.ts";
import { requireLoads } from "../load-publishers.ts";
import { withdrawLoads } from "../load-status.ts";
import { GroupLetters, type LetterChoice } from "./group-letters.ts";
import { liveHolder } from "./health.ts";
import type { HeldRecord, ListedDeadLetter } from "./letter-desk.ts";

interface LetterOptions {
  /** For ids that were listed a moment ago: one that no longer waits is passed over, and not refused. */
  skipMissing?: boolean | undefined;
}

/** What an operator can do to one group. */
export class GroupAdmin {
  readonly #store: Store;
  readonly #name: string;
  readonly #leases: Topic;
  readonly #letters: GroupLetters;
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
    this.#leases = store.group(name, partitions).leases;
    this.#registers = Array.from({ length: partitions }, (_, partition) => store.register(this.#leases, partition));
    this.#outages = new OutageTracker(logger, "Iggy answers again.");
    this.#letters = new GroupLetters(store, name, this.#registers, this.#outages);
  }

  async isOfCopy(): Promise<boolean> {
    const { value } = await readLease(this.#registers[0] as Register);
    return value !== undefined && readCheckpoint(value.checkpoint).mode?.owner === COPY_OWNER;
  }

  /** After a seek to "snapshot", each document of the group's collections begins anew with one insert. */
  async seek(to: From | "snapshot"): Promise<void> {
    const load = to === "snapshot" ? await this.#newLoad() : undefined;
    const { value } = await readLease(this.#registers[0] as Register);
    const mode = value && readCheckpoint(value.checkpoint).mode;
    const partitions = this.#registers.length;
    const from = to === "snapshot" ? "now" : to;
    const cursorOf = (partition: number) =>
      groupCursorAt(this.#store, { from, mode, partition, partitions, stopsAtGaps: true });
    const leases = this.#registers.slice(0, mode?.wholeTransactions ? 1 : undefined);
    // Before any lease changes: the first member that has moved asks for the load, whose start the others must not miss.
    const early = load && (await Promise.all(leases.map((_, partition) => cursorOf(partition))));
    await this.#amend(async (checkpoint, partition) => {
      const cursor = early?.[partition] ?? (await cursorOf(partition));
      return checkpointAfterSeek(checkpoint, { ...cursor, load }, clock.wallTime());
    });
    await withdrawLoads(
      this.#store,
      ({ id, group, kind = "first" }) => group === this.#name && kind === "first" && id !== load?.id,
    );
  }

  /** Nothing is delivered once this resolves. `why` is for a pause that no person asked for. */
  pause(why = ""): Promise<void> {
    return this.#amend(async (checkpoint) => ({ ...checkpoint, paused: why }));
  }

  resume(): Promise<void> {
    return this.#amend(async (checkpoint) => ({ ...checkpoint, paused: undefined }));
  }

  /** Has the group's members handle these dead letters again before any newer change. Without `ids`, those that wait now. */
  redrive(ids?: readonly string[], { skipMissing = false }: LetterOptions = {}): Promise<void> {
    return this.#letters.change("redrive", ids, skipMissing);
  }

  discard(ids?: readonly string[], { skipMissing = false }: LetterOptions = {}): Promise<void> {
    return this.#letters.change("discard", ids, skipMissing);
  }

  /** Of the first `most` letters that wait. */
  deadLetterIds(most = Infinity): Promise<string[]> {
    return this.#letters.ids(most);
  }

  /** Every record that its dead letters hold, with those of letters that are gone and not yet freed. */
  heldRecords(): AsyncGenerator<HeldRecord> {
    return this.#letters.heldRecords();
  }

  /** Takes these records out of its dead letters, bytes included. */
  erase(isErased: (record: FeedRecord) => boolean): Promise<void> {
    return this.#letters.erase(isErased);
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
    await this.#store.verifyRequests(this.#name).delete();
    await this.#letters.deleteAll();
    await this.#leases.delete();
  }

  /** Oldest first within each partition. It rejects at the end if one of `ids` was not among them. */
  async *deadLetters(
    ids?: readonly string[],
    page: Omit<LetterChoice, "ids"> = {},
  ): AsyncGenerator<ListedDeadLetter & { group: string }> {
    for await (const letter of this.#letters.list({ ids, ...page })) yield { group: this.#name, ...letter };
  }

  async #newLoad(): Promise<LoadState> {
    const quoted = JSON.stringify(this.#name);
    const refusal = (why: string, fix: string) => new FeedError("BAD_OPTION", `The group ${quoted} ${why}`, fix);
    const { value } = await readLease(this.#registers[0] as Register);
    const { mode, paused } = value ? readCheckpoint(value.checkpoint) : {};
    const patterns = value?.filter?.collections ?? mode?.loaded;
    if (mode?.owner === COPY_OWNER) throw refusal("is a copy's.", "Mend it with `kova-feed verify --repair`.");
    if (!patterns) throw refusal("names no collections to load.", "Give its condition an ns, and start it once.");
    if (mode?.exactlyOnce && paused === undefined) {
      const fix = `Run \`kova-feed groups pause ${quoted}\`, empty what it has built, seek again, and resume it.`;
      throw refusal("has exactlyOnce, and would count each document a second time.", fix);
    }
    await requireLoads(this.#store);
    return { id: randomText(12), patterns, attempt: 0, chunks: 0 };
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
