import type { Log, Message, Store, Topic } from "@kova-feed/log";
import { idlePauseMs, type Page, type PartitionLogs } from "@kova-feed/log";
import { FeedError, type Problem } from "@kova-feed/protocol";
import { AbortScope, type OutageTracker, settlesWithin, WaitList } from "@kova-feed/runtime";
import pLimit from "p-limit";
import { PAGE_BYTES, PAGE_MESSAGES, RECENT_BYTES } from "./memory.ts";
import { RecentLog } from "./recent-log.ts";

const RECOUNT_EVERY_MS = 10_000;
/** More often than a listener's reader, since one read serves every client and partition. */
const NOTICES_WHEN_IDLE_EVERY_MS = 250;
const CHECK_DAMAGE_EVERY_MS = 2_000;
/** A log that was purged and has grown to just the same length looks unchanged in Iggy's counts. */
const READ_ALL_EVERY_MS = 12_000;
/** Each is shared out among the partitions. */
const ROUND_BYTES = 4 * 2 ** 20;
const MESSAGES_AT_START = 8_192;
/** A look at many partitions costs more, so it is taken less often. */
const PAUSE_MS_FOR_A_PARTITION = 0.15;
const REFRESH_TIMEOUT_MS = 15_000;
/** Reads by clients that are catching up. The rest wait their turn. */
const DIRECT_READS_AT_ONCE = 8;

/** The feed's logs as they stood at one moment. It is replaced as a whole when any of them is wiped or trimmed. */
export interface View {
  records: RecentLog[];
  notices: RecentLog;
}

const AT_END: Page = { messages: [], atEnd: true };

function keepWithinBudget(logs: readonly RecentLog[]): void {
  let mayShrink = logs;
  while (mayShrink.length > 0 && logs.reduce((sum, log) => sum + log.sizeBytes, 0) > RECENT_BYTES) {
    const largest = mayShrink.reduce((most, log) => (log.sizeBytes > most.sizeBytes ? log : most));
    if (!largest.forgetOldest()) mayShrink = mayShrink.filter((log) => log !== largest);
  }
}

/** The one reader of Iggy that all clients at the live end share. */
export class Hub {
  /** Rises whenever there is something new to read. */
  version = 0;
  readonly #store: Store;
  readonly #outages: OutageTracker;
  readonly #limit = pLimit(DIRECT_READS_AT_ONCE);
  readonly #changed = new WaitList();
  readonly #roundEnded = new WaitList();
  readonly #wanted = new WaitList();
  /** Each remembers how many of its messages fit a page. */
  readonly #pastRecords = new Map<number, Log>();
  readonly #pastNotices: Log;
  #view: View | undefined;
  #readAll = { atMs: -Infinity, interruptions: 0 };
  #rounds = { begun: 0, ended: 0, wanted: 0 };
  #topicMissing = false;
  #countedAtMs = 0;
  #noticesReadAtMs = 0;
  #soundAtMs = -Infinity;

  constructor(store: Store, outages: OutageTracker) {
    this.#store = store;
    this.#outages = outages;
    this.#pastNotices = this.#limited(store.notices.log(0, PAGE_BYTES));
  }

  get problem(): Problem | undefined {
    return this.#outages.problem;
  }

  /** Resolves once all that Iggy held at the call can be read. Rejects while Iggy is away. */
  async refresh(signal?: AbortSignal): Promise<View> {
    using scope = new AbortScope(signal);
    const round = this.#rounds.begun + 1;
    this.#rounds.wanted = round;
    this.#wanted.wake();
    const isFresh = () => this.#rounds.ended >= round && this.#view !== undefined;
    await settlesWithin(
      this.#roundEnded.until(() => isFresh() || !!this.problem, scope.signal),
      REFRESH_TIMEOUT_MS,
    );
    if (isFresh()) return this.#view as View;
    const { reason = "Iggy has not answered yet.", fix = "Try again." } = this.problem ?? {};
    throw new FeedError("UNREACHABLE", reason, fix);
  }

  /** Waits until there is something newer than `version`. */
  async changedSince(version: number, signal: AbortSignal, timeoutMs: number): Promise<void> {
    if (this.version === version) await this.#changed.wait(signal, timeoutMs);
  }

  /** Bypasses what is shared. */
  direct(partition: number): PartitionLogs {
    const records = this.#pastRecords.get(partition) ?? this.#limited(this.#store.records.log(partition, PAGE_BYTES));
    this.#pastRecords.set(partition, records);
    return { records, notices: this.#pastNotices };
  }

  /** Resolves once Iggy has answered. */
  async open(signal: AbortSignal): Promise<void> {
    await this.#outages.retry(() => this.#round(signal), signal);
  }

  /** Reads until the signal aborts. */
  async run(signal: AbortSignal): Promise<void> {
    for (let busyAtMs = performance.now(); !signal.aborted; ) {
      if (await this.#outages.retry(() => this.#round(signal), signal)) busyAtMs = performance.now();
      else if (this.#rounds.wanted <= this.#rounds.ended) {
        const leastMs = (this.#view?.records.length ?? 1) * PAUSE_MS_FOR_A_PARTITION;
        await this.#wanted.wait(signal, Math.max(leastMs, idlePauseMs(performance.now() - busyAtMs)));
      }
    }
  }

  /** Whether anything was new. */
  async #round(signal: AbortSignal): Promise<boolean> {
    const round = ++this.#rounds.begun;
    try {
      if (performance.now() - this.#soundAtMs >= CHECK_DAMAGE_EVERY_MS) {
        await this.#store.requireReadable({ signal });
        this.#soundAtMs = performance.now();
      }
      const view = await this.#currentView(signal);
      const pages = await this.#readRecords(view, signal);
      const isDue = performance.now() - this.#noticesReadAtMs >= NOTICES_WHEN_IDLE_EVERY_MS;
      const hasNews = pages.some(({ atEnd }) => !atEnd);
      // Notices after records, and both shown only then, so that no client sees a record before its notice.
      const notices = hasNews || isDue || this.#rounds.wanted >= round ? await this.#readNotices(view, signal) : [];
      const found = hasNews || notices?.length !== 0 || view.records.some(({ behind }) => behind);
      if (!notices || pages.some(({ broke }) => broke)) this.#discardView();
      else {
        view.notices.add(notices);
        for (const [partition, log] of view.records.entries()) {
          const { messages, atEnd } = pages[partition] as Page;
          log.add(messages);
          log.unsettled = notices.length > 0 || (log.unsettled && !atEnd);
        }
        keepWithinBudget([...view.records, view.notices]);
        this.#rounds.ended = round;
      }
      if (found) this.#announce();
      return found;
    } catch (error) {
      // A walker may have moved past messages that were never shown.
      this.#discardView();
      throw error;
    } finally {
      setImmediate(() => this.#roundEnded.wake());
    }
  }

  /** With several partitions, one request tells which of them have moved. */
  async #readRecords({ records }: View, signal: AbortSignal): Promise<Page[]> {
    const info = records.length > 1 ? await this.#store.records.info({ signal }) : undefined;
    const { interruptions } = this.#store.broker;
    const { atMs, interruptions: before } = this.#readAll;
    const readsAll = performance.now() - atMs >= READ_ALL_EVERY_MS || interruptions !== before;
    if (readsAll) this.#readAll = { atMs: performance.now(), interruptions };
    const pages = records.map((log, partition) =>
      !readsAll && log.agreesWith(info?.partitions[partition]) ? AT_END : log.walker.read({ signal }),
    );
    return Promise.all(pages);
  }

  /** Undefined if their topic is no longer what was read. */
  async #readNotices({ notices: { walker } }: View, signal: AbortSignal): Promise<Message[] | undefined> {
    const notices: Message[] = [];
    for (;;) {
      const { messages, broke, atEnd } = await walker.read({ signal });
      this.#noticesReadAtMs = performance.now();
      if (broke || atEnd) return broke ? undefined : notices;
      notices.push(...messages);
    }
  }

  async #currentView(signal: AbortSignal): Promise<View> {
    if (this.#view && !this.#topicMissing && performance.now() - this.#countedAtMs < RECOUNT_EVERY_MS)
      return this.#view;
    const info = await this.#store.records.info({ signal });
    const partitions = info?.partitions.length ?? 1;
    this.#topicMissing = !info;
    this.#countedAtMs = performance.now();
    if (this.#view?.records.length === partitions) return this.#view;
    this.#discardView();
    const most = { messages: Math.ceil(MESSAGES_AT_START / partitions), bytes: RECENT_BYTES / 2 / partitions };
    const recent = (topic: Topic, partition: number, past: Log) =>
      RecentLog.open({ own: topic.log(partition, ROUND_BYTES / partitions), past }, most, signal);
    const records = await Promise.all(
      Array.from({ length: partitions }, (_, index) => recent(this.#store.records, index, this.direct(index).records)),
    );
    this.#view = { records, notices: await recent(this.#store.notices, 0, this.#pastNotices) };
    this.#announce();
    return this.#view;
  }

  #discardView(): void {
    if (!this.#view) return;
    for (const log of [...this.#view.records, this.#view.notices]) log.stale = true;
    this.#view = undefined;
    this.#announce();
  }

  #announce(): void {
    this.version++;
    this.#changed.wake();
  }

  #limited(log: Log): Log {
    return {
      longPolls: false,
      servesUnflushed: log.servesUnflushed,
      get mayLag() {
        return log.mayLag;
      },
      poll: (from, count, options) => this.#limit(() => log.poll(from, Math.min(count, PAGE_MESSAGES), options)),
      last: (options) => this.#limit(() => log.last(options)),
      describe: (options) => this.#limit(() => log.describe(options)),
    };
  }
}
