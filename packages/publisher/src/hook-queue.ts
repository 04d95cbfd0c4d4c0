import { Store } from "@kova-feed/iggy";
import { type FeedConfig, FeedError, isFeedError, type Logger, type Notice, type Problem } from "@kova-feed/protocol";
import {
  formatHeader,
  messageOf,
  Scope,
  type Settings,
  settlesWithin,
  sourcePrefix,
  Trouble,
} from "@kova-feed/protocol/internal";
import type { Encoded } from "./encoded.ts";
import { type Item, noticeItem } from "./item.ts";
import { Outbox } from "./outbox.ts";
import { loneNotice, newHookOrigin, Sender } from "./sender.ts";
import { SpillingBacklog } from "./spilling-backlog.ts";
import { Spool } from "./spool.ts";
import { SpoolClaim } from "./spool-claim.ts";

const MEMORY_WITH_SPOOL_BYTES = 16 * 2 ** 20;
const MEMORY_WITHOUT_SPOOL_BYTES = 64 * 2 ** 20;
const DEFAULT_SPOOL_BYTES = 2 ** 30;
const TEND_EVERY_MS = 250;

export interface QueueStatus {
  /** Messages that Iggy has not confirmed yet. An unread spool file of an earlier run counts as one. */
  queued: number;
  memoryBytes: number;
  spoolBytes: number;
  /** Messages that Iggy has confirmed. */
  published: number;
  /** Writes dropped for want of room. */
  dropped: number;
  problem?: Problem | undefined;
}

/** Gives each message its position and keeps it until Iggy confirms it, within bounds. Past them it owes a gap. */
export class HookQueue {
  readonly #logger: Logger;
  readonly #trouble: Trouble;
  readonly #diskTrouble: Trouble;
  readonly #claim: SpoolClaim | undefined;
  readonly #backlog: SpillingBacklog;
  readonly #outbox: Outbox;
  readonly #memoryLimitBytes: number;
  readonly #closing = new AbortController();
  #store: Promise<Store> | undefined;
  #sender: Sender | undefined;
  #tender: NodeJS.Timeout | undefined;
  #source: string | undefined;
  #counter = 0;
  #lastLsn = 0;
  #published = 0;
  #dropped = 0;
  #publishedWhenTended = -1;
  #owed: { fromLsn: number; lsn: number; count: number } | undefined;

  constructor(config: FeedConfig, settings: Settings, logger: Logger) {
    const { spool_dir: directory, spool_max_bytes: maxBytes = DEFAULT_SPOOL_BYTES } = config;
    this.#logger = logger;
    this.#trouble = new Trouble(logger, "Iggy is taking records again.");
    this.#diskTrouble = new Trouble(logger, "The spool can be written again.");
    const disk = directory === undefined ? undefined : this.#openDisk(directory, maxBytes);
    this.#claim = disk?.claim;
    this.#backlog = new SpillingBacklog(disk?.spool);
    this.#memoryLimitBytes = Math.min(maxBytes, disk ? MEMORY_WITH_SPOOL_BYTES : MEMORY_WITHOUT_SPOOL_BYTES);
    this.#outbox = new Outbox({
      backlog: this.#backlog,
      signal: this.#closing.signal,
      send: async (items, signal) => {
        this.#store ??= Store.open(settings, logger);
        this.#sender ??= new Sender(await this.#store, this.#trouble);
        await this.#sender.send(items, signal);
      },
      onConfirmed: (items) => this.#confirmed(items),
      onError: (error) => this.#trouble.failed(error),
    });
    const fromLsn = this.#claim?.uncleanFromLsn;
    if (fromLsn !== undefined) {
      const message = "The publisher stopped uncleanly, and writes that were only in its memory may be missing.";
      logger.error({ fromLsn }, message);
      this.#backlog.push(loneNotice({ kind: "gap", lsn: fromLsn, fromLsn, reason: "unclean_stop", message }));
      this.#lastLsn = fromLsn;
    }
    if (this.#backlog.length > 0) this.#outbox.start();
  }

  get status(): QueueStatus {
    return {
      queued: this.#backlog.length,
      memoryBytes: this.#backlog.memory.sizeBytes,
      spoolBytes: this.#backlog.spool?.sizeBytes ?? 0,
      published: this.#published,
      dropped: this.#dropped,
      problem: this.#diskTrouble.problem ?? this.#trouble.problem,
    };
  }

  /** The node is no longer primary: its next write begins a new source. */
  endTerm(): void {
    if (this.#source === undefined) return;
    this.#source = undefined;
    this.#tendSoon();
  }

  record({ payload, beforeAt }: Encoded, lsn: number): void {
    if (this.#admit(payload.length, lsn)) this.#outbox.push({ payload, beforeAt, header: this.#nextHeader() });
  }

  notice(notice: Notice): void {
    if (this.#admit(0, notice.lsn)) this.#outbox.push(noticeItem(notice, this.#nextHeader()));
  }

  /** Whether Iggy confirmed, in time, everything handed over before the call. */
  async flush(timeoutMs: number): Promise<boolean> {
    using scope = new Scope(this.#closing.signal);
    const counter = this.#counter;
    const settled = () => !this.#owed && this.#backlog.length <= this.#counter - counter;
    const isFlushed = this.#owed ? () => this.#backlog.length === 0 : settled;
    await settlesWithin(this.#outbox.until(isFlushed, scope.signal), timeoutMs);
    return isFlushed();
  }

  /** Whether everything is now in Iggy or in the spool. */
  async close(timeoutMs: number): Promise<boolean> {
    await this.flush(timeoutMs);
    this.#closing.abort();
    clearTimeout(this.#tender);
    this.#payGap();
    const stored = this.#onDisk(() => {
      this.#backlog.spill(0);
      this.#backlog.spool?.close();
    });
    const lost = this.#backlog.memory.length;
    if (stored && lost === 0) this.#onDisk(() => this.#claim?.unmark());
    if (lost > 0) {
      const next = this.#claim ? "The next start reports a gap." : "No gap can be reported without a spool_dir.";
      this.#logger.error({ lost }, `Closed with ${lost} message(s) that Iggy never confirmed. ${next}`);
    }
    this.#onDisk(() => this.#claim?.release());
    await this.#store?.then((store) => store.close()).catch(() => {});
    return stored && lost === 0;
  }

  #admit(sizeBytes: number, lsn: number): boolean {
    const { memory } = this.#backlog;
    if (this.#claim && !this.#claim.marked) this.#onDisk(() => this.#claim?.mark(lsn));
    this.#lastLsn = lsn;
    this.#tendSoon();
    const hasRoom = () => memory.length === 0 || memory.sizeBytes + sizeBytes <= this.#memoryLimitBytes;
    if (!this.#owed && !hasRoom()) this.#spill(Math.max(0, this.#memoryLimitBytes - sizeBytes));
    if (!this.#owed && hasRoom()) return true;
    if (!this.#owed)
      this.#logger.error(
        { lsn },
        "The queue is full: writes are being dropped, and a gap will say so. Bring Iggy back or raise spool_max_bytes.",
      );
    this.#owed = { fromLsn: this.#owed?.fromLsn ?? lsn, lsn, count: (this.#owed?.count ?? 0) + 1 };
    this.#dropped++;
    return false;
  }

  #confirmed(items: readonly Item[]): void {
    this.#published += items.length;
    if (this.#owed) this.#spill(this.#memoryLimitBytes / 2);
    if (this.#backlog.memory.sizeBytes <= this.#memoryLimitBytes / 2) this.#payGap();
    this.#tendSoon();
  }

  #payGap(): void {
    if (!this.#owed) return;
    const message = `${this.#owed.count} write(s) were dropped because the publisher's queue was full.`;
    this.#outbox.push(noticeItem({ kind: "gap", ...this.#owed, reason: "overflow", message }, this.#nextHeader()));
    this.#owed = undefined;
  }

  #nextHeader(): string {
    this.#source ??= sourcePrefix(newHookOrigin(), 0);
    return formatHeader(this.#source, ++this.#counter, 0, Date.now());
  }

  #tendSoon(): void {
    if (this.#claim && !this.#closing.signal.aborted)
      this.#tender ??= setTimeout(() => this.#tend(), TEND_EVERY_MS).unref();
  }

  /** Gets waiting items out of memory while Iggy is away, and keeps the marker close to what could be lost. */
  #tend(): void {
    this.#tender = undefined;
    if (this.#backlog.length === 0) {
      this.#onDisk(() => (this.#source ? this.#claim?.mark(this.#lastLsn) : this.#claim?.unmark()));
      this.#publishedWhenTended = -1;
      return;
    }
    if (this.#trouble.problem || this.#published === this.#publishedWhenTended) this.#spill(0);
    this.#publishedWhenTended = this.#published;
    this.#tendSoon();
  }

  #spill(keepBytes: number): void {
    this.#onDisk(() => this.#backlog.spill(keepBytes));
  }

  #onDisk(work: () => void): boolean {
    try {
      work();
      if (this.#backlog.memory.length === 0) this.#diskTrouble.cleared();
      return true;
    } catch (error) {
      this.#diskTrouble.failed(unusable(error));
      return false;
    }
  }

  #openDisk(directory: string, maxBytes: number): { claim: SpoolClaim; spool: Spool } {
    let claim: SpoolClaim | undefined;
    try {
      claim = new SpoolClaim(directory);
      const spool = new Spool(directory, maxBytes, (path) => {
        this.#logger.error({ path }, `Part of ${path} is torn or damaged. A gap takes its place.`);
        const message = "Part of the publisher's spool could not be read.";
        return loneNotice({ kind: "gap", lsn: this.#lastLsn, reason: "spool_damaged", message });
      });
      return { claim, spool };
    } catch (error) {
      claim?.release();
      throw unusable(error);
    }
  }
}

function unusable(error: unknown): FeedError {
  if (isFeedError(error)) return error;
  const fix = "Check that spool_dir is writable and that its disk has room.";
  return new FeedError("SPOOL_UNUSABLE", `The spool cannot be used (${messageOf(error)}).`, fix, { cause: error });
}
