// What one lease of a group reads, as a source for the delivery loop: the log, its first load, and its dead letters.

import type {
  Failure,
  Locate,
  Policy,
  ReadContext,
  Reader,
  SavedState,
  Source,
  SourceChange,
  SourceItem,
} from "@kova-feed/delivery";
import { wholeTransactionOf } from "@kova-feed/delivery";
import type { Lease } from "@kova-feed/lease";
import { isCopyNotice, LARGE_TRANSACTION, type RecordItem, type Store, type StrayItem } from "@kova-feed/log";
import type { Notice } from "@kova-feed/protocol";
import { AbortScope, clock, type MessageId, type OutageTracker, sleep, WaitList } from "@kova-feed/runtime";
import {
  type GroupCheckpoint,
  type LoadState,
  locateInLog,
  NO_LETTERS,
  pausedError,
  readCheckpoint,
  withLetters,
} from "./checkpoint.ts";
import { type BulkText, changeInText, type RecordText } from "./letter-contents.ts";
import { LetterBox } from "./letters/letter-box.ts";
import { LetterIds } from "./letters/letter-ids.ts";
import { LetterPlace } from "./letters/letter-place.ts";
import { type GatedItem, LoadGate } from "./load-gate.ts";
import { ASK_FOR_LOAD_EVERY_MS, loadStatus, requestLoad } from "./load-status.ts";
import { type LogReader, partitionReader, transactionReader } from "./log-readers.ts";
import { checkpointOf, withCommitted } from "./starting-point.ts";

export interface LogSourceOptions {
  store: Store;
  group: string;
  partition: number;
  /** A listener with no group has nowhere to store them. */
  deadLetters: "stored" | "only logged";
  /** A notice that is delivered in place of this change, if any. */
  noticeFor?(change: SourceChange<RecordText>): Notice | undefined;
  /** Whether the documents of other backfills than the group's first load are wanted. */
  snapshots: boolean;
  /** A copy is given the notices of its own kinds of load, and a very large transaction in bulk. */
  isCopy?: boolean | undefined;
  policy: Pick<Policy<RecordText>, "onNotice" | "maxTransactionBytes" | "logger">;
  outages: OutageTracker;
}

/** `at` is the reader's own cursor. */
interface GroupCursor {
  at: unknown;
  load: LoadState | undefined;
}

type Item = SourceItem<GroupCursor, RecordText>;

/** A reader that stays at the end of the log this long has met every notice in it. */
const END_OF_LOAD_WITHIN_MS = 10_000;

/** Whole transactions are finished in order, so the cursor alone says what is done. */
const NEVER_WITHIN: Locate = () => "beyond";

export class LogSource implements Source<GroupCursor, RecordText> {
  readonly storeName = "Iggy";
  readonly locate: Locate;
  readonly saved: GroupCheckpoint;
  readonly start: GroupCursor;
  missedWipe: boolean;
  readonly #options: LogSourceOptions;
  readonly #reader: LogReader<unknown>;
  readonly #letters: LetterBox;
  /** Set once the relay has finished the load: since when the reader has been found at the end of the log. */
  #loadPublished: { caughtUpAtMs?: number } | undefined;

  /** `committed` is the checkpoint in the target of `exactlyOnce`, if it has one. */
  static async open(lease: Lease, committed: unknown, options: LogSourceOptions): Promise<LogSource> {
    const leased = checkpointOf(lease);
    if (!leased.mode?.exactlyOnce) return new LogSource(lease, leased, options);
    const known = committed === undefined ? undefined : readCheckpoint(committed);
    const source = new LogSource(lease, withCommitted(leased, known), options);
    const recall = () => source.#letters.recall(known, source.saved.lettersFrom);
    source.missedWipe ||= !(await options.outages.retry(recall, lease.leaving));
    // A target that has lost its row was restored to before the move, and the changes since then are in the old topic.
    source.missedWipe ||= !known && leased.first?.isMoved === true && !leased.seek?.pending;
    return source;
  }

  private constructor(lease: Lease, saved: GroupCheckpoint, options: LogSourceOptions) {
    const { store, group, partition, policy } = options;
    const { restored, begunAnew } = lease.takeover;
    const isWhole = saved.mode?.wholeTransactions;
    this.#options = options;
    this.#reader = isWhole
      ? transactionReader(store, policy.maxTransactionBytes, saved)
      : partitionReader(store, partition, saved);
    const place = new LetterPlace(store, group, partition);
    this.#letters = new LetterBox(place, restored ? NO_LETTERS : saved, lease, policy.logger);
    this.locate = isWhole ? NEVER_WITHIN : locateInLog;
    this.saved = saved;
    this.start = { at: this.#reader.start, load: saved.load };
    // With a message to compare, the reader finds a wipe by itself.
    this.missedWipe = begunAnew || (restored && saved.cursor.records.stamp === 0);
  }

  get loaded(): string[] | undefined {
    return this.saved.mode?.loaded;
  }

  get redrive(): Reader<number, RecordText> | undefined {
    const { from, until } = this.#letters.range;
    return from < until && this.saved.paused === undefined
      ? { start: from, locate: locateInLog, read: (context) => this.#letters.redrive(context) }
      : undefined;
  }

  checkpoint({ at, load }: GroupCursor, state: SavedState, redriven: number | undefined): GroupCheckpoint {
    const { mode, first, seek, paused } = this.saved;
    const finished = mode?.wholeTransactions ? [] : state.finished;
    const skipsSnapshots = !this.#options.snapshots || undefined;
    const rest = { mode, ...this.#reader.stored(at), load, ...state, finished, first, seek, paused, skipsSnapshots };
    return withLetters(rest, this.#letters.fieldsAt(redriven));
  }

  async countLetters(): Promise<number | undefined> {
    return this.#options.deadLetters === "stored" ? this.#letters.count() : undefined;
  }

  async deadLetter(
    change: SourceChange<RecordText>,
    failure: Failure,
    call: Omit<ReadContext, "readSize">,
  ): Promise<string | undefined> {
    if (this.#options.deadLetters === "only logged") return undefined;
    await this.#letters.store(change, failure, call);
    return new LetterIds(this.#options.partition, this.saved).placeOf(change.id).id;
  }

  async *read(context: ReadContext): AsyncGenerator<Item[]> {
    if (this.saved.paused !== undefined) return await this.#rest(this.saved.paused, context);
    using scope = new AbortScope(context.signal);
    const gate = new LoadGate<unknown>(this.start.load);
    void this.#askForLoad(gate, context.outages, scope.signal);
    let before = this.start.at;
    for await (const read of this.#reader.follow(context)) {
      const gated = gate.state ? gate.pass(read, before) : (read as GatedItem<unknown>[]);
      before = read.findLast(({ after }) => after)?.after ?? before;
      if (gate.state && read.at(-1)?.kind === "caught up" && this.#hasMissedEndOfLoad())
        gated.push(...gate.giveUp(before));
      const items = gated.map((item) => this.#forLoop(item));
      const passesLetters =
        this.#letters.hasLettersAhead && !this.#options.store.broker.mayLag && items.at(-1)?.kind === "caught up";
      yield passesLetters ? [...items, { kind: "barrier" }] : items;
      if (passesLetters && !context.signal.aborted) this.#letters.caughtUp();
    }
  }

  /** Resuming takes the lease away, which ends this. */
  async #rest(why: string, { outages, signal }: ReadContext): Promise<void> {
    outages.failed(pausedError(this.#options.group, why), this);
    await new WaitList().until(() => false, signal);
    outages.forget(this);
  }

  #hasMissedEndOfLoad(): boolean {
    if (this.#loadPublished && this.#options.store.broker.mayLag) this.#loadPublished = {};
    if (!this.#loadPublished) return false;
    this.#loadPublished.caughtUpAtMs ??= clock.now();
    return clock.now() - this.#loadPublished.caughtUpAtMs >= END_OF_LOAD_WITHIN_MS;
  }

  /** Turns its records into a change, and passes what this group does not want. */
  #forLoop(item: GatedItem<unknown>): Item {
    if (item.kind === "barrier" || item.kind === "caught up") return item;
    const { snapshots, isCopy, policy, partition, noticeFor } = this.#options;
    const after = { at: item.after, load: item.load };
    const passed = { kind: "checkpoint", after } as const;
    if (item.kind === "checkpoint") return passed;
    if (item.kind === "notice") {
      const { notice } = item;
      if (isCopyNotice(notice) && !isCopy) return passed;
      // Without `onNotice`, the notices that frame the first load are not even logged.
      const isWanted = item.ofOwnLoad
        ? policy.onNotice !== undefined
        : snapshots || !notice.kind.startsWith("backfill_");
      if (!isWanted || notice.kind === "backfill_resume") return passed;
      return { kind: "notice", notice: notice.reason === "load_failed" ? { ...notice, partition } : notice, after };
    }
    const { id, members } = item.change;
    if (isCopy && members.length >= LARGE_TRANSACTION) return { kind: "change", change: bulkOf(id, members), after };
    const changes = this.#letters.without(members.map(changeOf));
    const [first] = changes;
    if (!first || (first.record?.snapshot && !snapshots && !item.ofOwnLoad)) return passed;
    const change = this.saved.mode?.wholeTransactions && first.record ? wholeTransactionOf(id, changes) : first;
    const notice = noticeFor?.(change);
    return notice ? { kind: "notice", notice: { ...notice, partition }, after } : { kind: "change", change, after };
  }

  /** Until the load is over: keeps its request in the queue, and tells `status` why no relay gets on with it. */
  async #askForLoad(gate: LoadGate<unknown>, outages: OutageTracker, signal: AbortSignal): Promise<void> {
    const { store, group } = this.#options;
    const patterns = gate.state?.patterns ?? this.saved.mode?.loaded ?? [];
    for (; gate.state && !signal.aborted; await sleep(ASK_FOR_LOAD_EVERY_MS, signal)) {
      const { id, origin } = gate.state;
      try {
        if (origin === undefined) await requestLoad(store, { id, group, patterns });
        const { state, obstacle } = await loadStatus(store, id);
        this.#loadPublished = state === "reading" ? (this.#loadPublished ?? {}) : undefined;
        if (obstacle) throw obstacle;
        outages.cleared(gate);
      } catch (error) {
        if (!signal.aborted) outages.failed(error, gate);
      }
    }
    outages.forget(gate);
  }
}

function bulkOf(id: MessageId, members: readonly (RecordItem | StrayItem)[]): SourceChange<RecordText> {
  const changeAt = (index: number) => changeOf(members[index] as RecordItem);
  const first = changeAt(0);
  const { length } = members;
  const extra: BulkText = { ...first.extra, length, changeAt };
  return { ...first, id, bulk: length, extra, reread: () => bulkOf(id, members) };
}

function changeOf(item: RecordItem | StrayItem): SourceChange<RecordText> {
  const { id } = item;
  if (item.kind === "stray") return changeInText(item.payload.toString("base64"), { id, timeMs: id[1] }, undefined);
  const { shardKey, transaction } = item.meta;
  return changeInText(item.json, { id, timeMs: item.timeMs, shardKey, transaction }, item.record);
}
