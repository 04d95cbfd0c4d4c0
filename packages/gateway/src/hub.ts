import type { Log, Message, Store } from "@kova-feed/log";
import { idlePauseMs, type Page, type PartitionLogs } from "@kova-feed/log";
import { FeedError, type Problem } from "@kova-feed/protocol";
import { AbortScope, type OutageTracker, settlesWithin, WaitList } from "@kova-feed/runtime";
import pLimit from "p-limit";
import { RecentLog } from "./recent-log.ts";

const RECOUNT_EVERY_MS = 10_000;
/** More often than a listener's reader, since one read serves every client and partition. */
const NOTICES_WHEN_IDLE_EVERY_MS = 250;
const CHECK_DAMAGE_EVERY_MS = 2_000;
const REFRESH_TIMEOUT_MS = 15_000;
/** Reads by clients that are catching up. The rest wait their turn. */
const DIRECT_READS_AT_ONCE = 8;

/** The feed's logs as they stood at one moment. It is replaced as a whole when any of them is wiped or trimmed. */
export interface View {
  records: RecentLog[];
  notices: RecentLog;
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
  #view: View | undefined;
  #rounds = { begun: 0, ended: 0, wanted: 0 };
  #topicMissing = false;
  #countedAtMs = 0;
  #noticesReadAtMs = 0;
  #soundAtMs = -Infinity;

  constructor(store: Store, outages: OutageTracker) {
    this.#store = store;
    this.#outages = outages;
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
    return {
      records: this.#limited(this.#store.records.log(partition)),
      notices: this.#limited(this.#store.notices.log(0)),
    };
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
        await this.#wanted.wait(signal, idlePauseMs(performance.now() - busyAtMs));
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
      const pages = await Promise.all(view.records.map(({ walker }) => walker.read({ signal })));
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
    const recent = async (log: Log) => new RecentLog(log, await log.last({ signal }));
    const records = await Promise.all(
      Array.from({ length: partitions }, (_, index) => recent(this.direct(index).records)),
    );
    this.#view = { records, notices: await recent(this.direct(0).notices) };
    this.#announce();
    return this.#view;
  }

  #discardView(): void {
    for (const log of this.#view ? [...this.#view.records, this.#view.notices] : []) log.stale = true;
    this.#view = undefined;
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
      poll: (from, count, options) => this.#limit(() => log.poll(from, count, options)),
      last: (options) => this.#limit(() => log.last(options)),
      describe: (options) => this.#limit(() => log.describe(options)),
    };
  }
}
