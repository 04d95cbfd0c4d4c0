// One partition of a watcher's change stream as a source for the delivery loop.
import type { Hello, ResumePoint } from "@kova-feed/change-stream";
import {
  bsonVersionIn,
  ChangeStream,
  type EventGroup,
  hello,
  isEncryptionState,
  lsnAt,
  lsnOf,
  noticeOf,
  readEvent,
  resumePointNow,
} from "@kova-feed/change-stream";
import type { Locate, ReadContext, Run, SavedState, Source, SourceItem } from "@kova-feed/delivery";
import type { Lease } from "@kova-feed/lease";
import { type FeedError, isFeedError } from "@kova-feed/protocol";
import { CHECKPOINTS_NAME, isCollection, type MessageId } from "@kova-feed/runtime";
import { Bookmarker, type Bookmarks } from "./bookmark.ts";
import { readWatchCheckpoint, type WatchCheckpoint } from "./checkpoint.ts";
import { ChangeMaker, checkKept, type RawEvents } from "./events.ts";
import { forOtherPipeline, withCommitted } from "./starting-point.ts";
import { partitionTarget, type Subject } from "./subject.ts";
import { TransactionGatherer } from "./transaction-gatherer.ts";

export interface StreamSourceOptions extends Subject {
  /** A digest of what decides which events the stream holds. */
  filter: string;
  partition: number;
  partitions: number;
  maxTransactionBytes: number;
  deadLetter: Source<unknown, RawEvents>["deadLetter"];
}

/** A stream only resumes between two cluster times, so the last id says how much of the next one is done. */
export interface WatchCursor {
  stream: ResumePoint;
  lastId: MessageId | undefined;
  bookmarks: Bookmarks;
}

type Item = SourceItem<WatchCursor, RawEvents>;

const BATCH_BYTES = 2 ** 20;

const isAfter = (a: MessageId, b: MessageId) => (a[0] - b[0] || a[1] - b[1]) > 0;
const locate: Locate = (id, [from, through]) =>
  isAfter(id, through) ? "beyond" : isAfter(id, from) ? "within" : "before";

export class StreamSource implements Source<WatchCursor, RawEvents> {
  readonly storeName = "Redis";
  readonly locate = locate;
  readonly saved: WatchCheckpoint;
  readonly start: WatchCursor;
  readonly missedWipe: boolean;
  readonly deadLetter: StreamSourceOptions["deadLetter"];
  readonly #options: StreamSourceOptions;
  readonly #changes: ChangeMaker;
  /** The highest lsn that an earlier holder finished. */
  readonly #inheritedLsn: number;
  /** After the last item given. */
  #cursor: WatchCursor;

  /** `committed` is the checkpoint in the target of `exactlyOnce`, if it has one. */
  constructor(lease: Lease, committed: unknown, options: StreamSourceOptions) {
    const leased = readWatchCheckpoint(lease.takeover.rewoundFrom ?? lease.checkpoint);
    const known = committed === undefined ? undefined : readWatchCheckpoint(committed);
    const stored = withCommitted(leased, known);
    this.saved = stored.filter === options.filter ? stored : forOtherPipeline(stored);
    const { place, last, former } = this.saved;
    this.start = { stream: place, lastId: undefined, bookmarks: { last, former } };
    this.missedWipe = lease.takeover.begunAnew && !known;
    this.deadLetter = options.deadLetter;
    this.#options = options;
    this.#changes = new ChangeMaker(options.target.fullDocument === "updateLookup", bsonVersionIn(options.client));
    this.#inheritedLsn = Math.max(0, ...stored.finished.map(([, [lsn]]) => lsn));
    this.#cursor = this.start;
  }

  checkpoint({ stream, lastId, bookmarks }: WatchCursor, state: SavedState): WatchCheckpoint {
    const { filter, partitions } = this.#options;
    const finished: Run[] = lastId ? [[[0, 0], lastId], ...state.finished] : state.finished;
    const { mode, first } = this.saved;
    return { v: 2, mode, first, place: stream, ...bookmarks, filter, partitions, ...state, finished };
  }

  async *read(context: ReadContext): AsyncGenerator<Item[]> {
    while (!context.signal.aborted) {
      try {
        yield* this.#follow(context);
      } catch (error) {
        if (!isFeedError(error, "HISTORY_LOST")) throw error;
        yield [this.#gapFor(error, await this.#hello(context))];
      }
    }
  }

  async *#follow(context: ReadContext): AsyncGenerator<Item[]> {
    const { client, target, partition, partitions, maxTransactionBytes } = this.#options;
    const viaRouter = (await this.#hello(context)).router;
    const wholeTransactions = this.saved.mode?.wholeTransactions ?? false;
    const bookmarker = new Bookmarker(this.#cursor.bookmarks, { viaRouter, wholeTransactions });
    const stream = new ChangeStream(this.#cursor.stream, {
      client,
      outages: context.outages,
      target: partitionTarget(target, partition, partitions),
      reads: viaRouter ? "shards apart" : "replica set",
      keepsAll: true,
      valueOf: (event) => {
        checkKept(event);
        if (isEncryptionState(event.ns)) return undefined;
        return event.op && isCollection(event.ns, CHECKPOINTS_NAME) ? undefined : { payload: event.bytes };
      },
      contextOf: (event) => this.#changes.contextOf(event),
    });
    const gatherer = wholeTransactions && new TransactionGatherer<WatchCursor, RawEvents>(maxTransactionBytes);
    // A router's first batch is empty whatever waits.
    let isFirst = true;
    for await (const { groups, empty } of stream.batches(context.signal)) {
      const items: Item[] = [];
      let sizeBytes = 0;
      for (const group of groups) {
        const item = this.#itemOf(group, stream.point, bookmarker);
        items.push(...(gatherer ? gatherer.add(item) : [item]));
        sizeBytes += item.kind === "change" ? item.change.sizeBytes : 0;
        if (sizeBytes < BATCH_BYTES) continue;
        sizeBytes = 0;
        yield items.splice(0);
      }
      if (stream.point !== this.#cursor.stream) {
        this.#cursor = { ...this.#cursor, stream: stream.point };
        items.push({ kind: "checkpoint", after: this.#cursor, id: this.#cursor.lastId });
      }
      if (empty && !stream.unsettled && !isFirst) items.push({ kind: "caught up" });
      isFirst = false;
      yield items;
    }
  }

  #itemOf(group: EventGroup<{ payload: Buffer }>, stream: ResumePoint, bookmarker: Bookmarker): Item {
    const all = group.values.map(({ payload }) => readEvent(payload));
    const events = bookmarker.remaining(group, all);
    const last = events.at(-1);
    const change = last?.op && this.#changes.changeOf(events, group);
    const notice = last && !last.op && noticeOf(last, group.lsn);
    if (last && (change || notice)) bookmarker.moveTo(group, last);
    const id: MessageId = [group.lsn, group.ordinal];
    const after = { stream, lastId: id, bookmarks: bookmarker.bookmarks };
    this.#cursor = after;
    if (change) return { kind: "change", change, after };
    if (!notice) return { kind: "checkpoint", after, id };
    return { kind: "notice", notice: { ...notice, partition: this.#options.partition }, after, id };
  }

  #gapFor({ reason }: FeedError, server: Hello): Item {
    const { stream, lastId } = this.#cursor;
    // Later ids must lie beyond every finished one, also on a server that was restored to an earlier time.
    const lastLsn = Math.max(stream.lsn, this.#inheritedLsn, lastId?.[0] ?? 0);
    this.#cursor = { stream: resumePointNow(server, lastLsn), lastId: undefined, bookmarks: {} };
    const notice = {
      kind: "gap",
      lsn: lsnAt(server.committed, stream.lsn),
      fromLsn: lsnOf(stream),
      reason: "history_lost",
      message: `${reason} Writes from then until now are missing.`,
      partition: this.#options.partition,
    } as const;
    return { kind: "notice", notice, after: this.#cursor };
  }

  #hello({ outages, signal }: ReadContext): Promise<Hello> {
    return outages.retry(() => hello(this.#options.client, signal), signal);
  }
}
