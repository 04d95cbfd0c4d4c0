/**
 * Gives each of the hook's messages its position, and keeps it until Iggy confirms it: in memory, then in the spool. What
 * does not fit is counted into a gap. While anything is in memory alone, a marker on disk has the next start report a gap.
 */

import type { Encoded, Redaction } from "@kova-feed/codec";
import { settingsOf } from "@kova-feed/config";
import type { OpenStore } from "@kova-feed/log";
import {
  formatHeader,
  headerPrefix,
  newHookOrigin,
  Outbox,
  type QueuedMessage,
  queuedNotice,
  standaloneNotice,
} from "@kova-feed/log";
import { type FeedSection, type Logger, type Notice, type Problem, parseHeader } from "@kova-feed/protocol";
import type { Disk, Timer } from "@kova-feed/runtime";
import { AbortScope, clock, OutageTracker, settlesWithin } from "@kova-feed/runtime";
import { HookLink } from "./hook-link.ts";
import { ScanHorizon } from "./load/scan-horizon.ts";
import { lsnIn } from "./load/sent-write.ts";
import { Server, type ServerReads } from "./load/server.ts";
import { LsnWatch } from "./lsn-watch.ts";
import type { SpoolClaim } from "./spool/claim.ts";
import { DEFAULT_SPOOL_BYTES, openSpool, unusable } from "./spool/open.ts";
import { SpillingBacklog } from "./spool/spilling-backlog.ts";
import type { TermReport } from "./term/term-keeper.ts";

const MEMORY_WITH_SPOOL_BYTES = 16 * 2 ** 20;
const MEMORY_WITHOUT_SPOOL_BYTES = 64 * 2 ** 20;
const DROPPED_BECAUSE = {
  overflow: "the publisher's queue was full",
  unknown_role: "role() failed, so that the node may or may not have been primary",
};
const MAINTAIN_EVERY_MS = 250;
const NOTE_WITHIN_MS = 1_000;

export interface HookDependencies {
  openStore: OpenStore;
  disk: Disk;
}

/** What the node's role means for the hook. It is unknown while `role()` fails. */
export type Standing = "leads" | "follows" | "unknown";

interface HookQueueOptions extends HookDependencies {
  config: FeedSection;
  redaction: Redaction;
  reads: ServerReads | undefined;
  standing(): Standing;
  logger: Logger;
}

export interface QueueStatus {
  /** Messages that Iggy has not confirmed yet. An unread spool file of an earlier run counts as one. */
  queued: number;
  memoryBytes: number;
  spoolBytes: number;
  /** Messages that Iggy has confirmed. */
  published: number;
  /** Writes dropped for want of room, or of a role. */
  dropped: number;
  problem?: Problem | undefined;
}

export class HookQueue {
  readonly #logger: Logger;
  readonly #outages: OutageTracker;
  readonly #diskOutages: OutageTracker;
  readonly #markerOutages: OutageTracker;
  readonly #claim: SpoolClaim | undefined;
  readonly #backlog: SpillingBacklog;
  readonly #outbox: Outbox;
  readonly #memoryLimitBytes: number;
  readonly #closing = new AbortController();
  readonly #link: HookLink;
  readonly #standing: () => Standing;
  readonly #lsns = new LsnWatch();
  readonly #horizon = new ScanHorizon(() => this.#lsns.last ?? 0);
  #maintenance: Timer | undefined;
  #headerPrefix: string | undefined;
  #counter = 0;
  #lastLsn = 0;
  /** Iggy has every write before this one. */
  #confirmedLsn = 0;
  /** When the oldest item that is being sent was committed. */
  #sendingSinceMs: number | undefined;
  /** Whether something has been waiting for Iggy since the term was last seen to be open. */
  #mayBeLate: boolean;
  /** Whether a gap for writes that come late is in the queue. */
  #hasSaidLate = false;
  #unmarkedFromLsn: number | undefined;
  #published = 0;
  #verifiedUpTo = 0;
  #dropped = 0;
  #missedAny = false;
  #isDraining = false;
  #publishedAtMaintenance = -1;
  #owed: { reason: keyof typeof DROPPED_BECAUSE; fromLsn: number; lsn: number; count: number } | undefined;

  constructor(options: HookQueueOptions) {
    const { config, redaction, reads, logger } = options;
    const { spool_max_bytes: maxBytes = DEFAULT_SPOOL_BYTES } = config;
    this.#logger = logger;
    this.#standing = options.standing;
    this.#outages = new OutageTracker(logger, "Iggy is taking records again.");
    this.#diskOutages = new OutageTracker(logger, "The spool can be written again.");
    this.#markerOutages = new OutageTracker(logger, "The crash marker is written.");
    const disk = openSpool(options.disk, config, (path) => this.#gapForDamage(path));
    this.#claim = disk?.claim;
    this.#backlog = new SpillingBacklog(disk?.spool);
    this.#memoryLimitBytes = Math.min(maxBytes, disk ? MEMORY_WITH_SPOOL_BYTES : MEMORY_WITHOUT_SPOOL_BYTES);
    this.#link = new HookLink({
      settings: settingsOf(config),
      openStore: options.openStore,
      redaction,
      loads: reads && {
        server: new Server(reads, redaction, () => this.#lsns.last ?? 0),
        commits: {
          prefix: () => this.#prefix(),
          barrier: () => this.#barrier(),
          handedOver: (lsn, signal) => this.#horizon.reach(lsn, signal),
        },
        isPrimary: () => !this.#isDraining && this.#standing() === "leads",
      },
      claim: this.#claim,
      report: () => this.#termReport(),
      confirmedLsn: () => this.#confirmedLsn,
      onExchange: (wasTakenForDead) => this.#exchanged(wasTakenForDead),
      onSending: (items) => this.#reportIfOvertaken(items),
      outages: this.#outages,
      logger,
      signal: this.#closing.signal,
    });
    this.#outbox = new Outbox({
      backlog: this.#backlog,
      signal: this.#closing.signal,
      shorten: (batch) => this.#link.loads?.shorten(batch) ?? batch,
      send: (items) => this.#send(items),
      onConfirmed: (items) => this.#confirmed(items),
      onError: (error) => this.#outages.failed(error),
    });
    const fromLsn = this.#claim?.uncleanFromLsn;
    this.#mayBeLate = this.#backlog.length > 0 && fromLsn === undefined;
    if (fromLsn !== undefined) {
      const message = "The publisher stopped uncleanly, and writes that were only in its memory may be missing.";
      logger.error({ fromLsn }, message);
      this.#backlog.push(standaloneNotice({ kind: "gap", lsn: fromLsn, fromLsn, reason: "unclean_stop", message }));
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
      problem: this.#problem ?? this.#link.termProblem,
    };
  }

  get #problem(): Problem | undefined {
    const ofDisk = this.#markerOutages.problem ?? this.#diskOutages.problem;
    return ofDisk ?? this.#outages.problem ?? this.#outbox.problem ?? this.#lsns.problem ?? this.#link.loads?.problem;
  }

  /** Call for each notice, whatever the node's role. */
  noticed(notice: Notice): void {
    this.#link.redaction.noticed(notice);
  }

  /** The node is no longer primary: its next write begins a new origin. */
  endOrigin(): void {
    if (this.#headerPrefix === undefined) return;
    this.#headerPrefix = undefined;
    this.#lsns.steppedDown();
    this.#maintainSoon();
  }

  record({ payload, beforeAt }: Encoded, lsn: number, meta?: string): void {
    this.#lsns.committed(lsn);
    if (this.#horizon.isPassedBy(lsn)) this.#reportLateCommit(lsn);
    if (this.#admit(payload.length, lsn))
      this.#outbox.push({ kind: "record", payload, beforeAt, meta, header: this.#nextHeader() });
  }

  notice(notice: Notice): void {
    if (this.#admit(0, notice.lsn)) this.#outbox.push(queuedNotice(notice, this.#nextHeader()));
  }

  /** Counts a commit into the gap that is owed. Commits that are dropped in a row share one. */
  drop(lsn: number, reason: keyof typeof DROPPED_BECAUSE): void {
    this.#handedOver(lsn);
    this.#owed = { reason, fromLsn: lsn, ...this.#owed, lsn, count: (this.#owed?.count ?? 0) + 1 };
    this.#dropped++;
    if (this.#backlog.length === 0) this.#publishOwedGap();
  }

  /** Whether Iggy confirmed, in time, everything handed over before the call. */
  async flush(timeoutMs: number): Promise<boolean> {
    using scope = new AbortScope(this.#closing.signal);
    const isSent = this.#barrier();
    const settled = () => !this.#owed && isSent();
    const isFlushed = this.#owed ? () => this.#backlog.length === 0 : settled;
    const verified = async () => {
      const isConfirmed = await this.#outbox.until(isFlushed, scope.signal);
      const published = this.#published;
      if (!isConfirmed || this.#verifiedUpTo === published) return;
      // Not the scope's signal: sends share this check, and must outlast a flush that times out.
      await this.#link.verify();
      this.#verifiedUpTo = published;
    };
    await settlesWithin(verified(), timeoutMs);
    return isFlushed() && !this.#link.suspectsLoss;
  }

  /** Whether it still takes writes. It does so until the last moment of `close`. */
  get open(): boolean {
    return !this.#closing.signal.aborted;
  }

  /** Whether everything is now in Iggy or in the spool. */
  async close(timeoutMs: number): Promise<boolean> {
    const deadlineMs = clock.now() + timeoutMs;
    this.#isDraining = true;
    if (this.#link.loads?.isBusy) await settlesWithin(this.#link.loads.rested(), timeoutMs);
    // Commits may go on meanwhile.
    while (await this.flush(Math.max(0, deadlineMs - clock.now()))) {
      await settlesWithin(Promise.all([this.#link.noteEnds(), this.#link.syncTerm()]), NOTE_WITHIN_MS);
      if (this.#isDrained || clock.now() >= deadlineMs) break;
    }
    // Whatever is left must be under a term, or only this machine would know of it.
    if (!this.#isDrained && !this.#link.term.isOpen) await settlesWithin(this.#link.syncTerm(), NOTE_WITHIN_MS);
    const isServed = !this.#link.suspectsLoss;
    this.#closing.abort();
    this.#maintenance?.cancel();
    this.#publishOwedGap();
    const stored = this.#onDisk(() => {
      this.#backlog.spill(0);
      this.#backlog.spool?.close();
    });
    const lost = this.#backlog.memory.length;
    const isSafe = stored && lost === 0 && isServed;
    if (isSafe) this.#onDisk(() => this.#claim?.unmark());
    if (!isServed) this.#logger.error({}, `Closed while Iggy does not serve all that it confirmed. ${this.#outlook}`);
    if (!isSafe) this.#mark(this.#lastLsn);
    if (lost > 0)
      this.#logger.error({ lost }, `Closed with ${lost} message(s) that Iggy never confirmed. ${this.#outlook}`);
    this.#onDisk(() => this.#claim?.release());
    await this.#link.close();
    return isSafe && !this.#missedAny;
  }

  /** For a write that comes when nothing can be sent or spooled any more. The next start reports a gap. */
  missed(lsn: number): void {
    this.#missedAny = true;
    this.#mark(lsn);
    const fact = "A write was committed after close(), and is not published.";
    this.#logger.error({ lsn }, `${fact} ${this.#outlook} Close the feed last.`);
  }

  get #outlook(): string {
    if (this.#claim?.marked) return "The next start reports a gap.";
    return this.#link.term.isOpen
      ? "The next primary reports a gap."
      : "No gap can be reported without a working spool.";
  }

  get #isDrained(): boolean {
    return this.#backlog.length === 0 && !this.#owed;
  }

  /** Gives a function that tells whether all that is queued now has been confirmed. */
  #barrier(): () => boolean {
    const counter = this.#counter;
    return () => this.#backlog.length <= this.#counter - counter;
  }

  #send(items: readonly QueuedMessage[]): Promise<void> {
    this.#sendingSinceMs = parseHeader(items[0]?.header)?.timeMs;
    return this.#link.send(items, this.#backlog.spool?.length ? "spool" : "memory");
  }

  #termReport(): TermReport | undefined {
    const { loads, suspectsLoss } = this.#link;
    const isPrimary = !this.#isDraining && this.#standing() !== "follows";
    if (!isPrimary && this.#isDrained && !suspectsLoss && !loads?.isBusy) return undefined;
    const nowMs = clock.wallTime();
    const lagSeconds = Math.max(0, Math.round((nowMs - (this.#sendingSinceMs ?? nowMs)) / 1000));
    const queued = this.#backlog.length;
    return { isPrimary, queued, lagSeconds, problem: this.#problem, canScan: loads && true };
  }

  #exchanged(wasTakenForDead: boolean): void {
    const { term } = this.#link;
    if (wasTakenForDead && this.#mayBeLate) this.#reportLate("A publisher that was taken for dead");
    this.#mayBeLate = !this.#isDrained || term.holdsLoads;
    this.#lsns.published = term.highestLsn;
  }

  #reportIfOvertaken([first]: readonly QueuedMessage[]): void {
    if (first?.kind !== "record" || this.#hasSaidLate) return;
    const isOfThisTime = this.#headerPrefix !== undefined && first.header.startsWith(this.#headerPrefix);
    if (!isOfThisTime && this.#link.term.isOvertaken(() => lsnIn(first))) this.#reportLate("A former primary");
  }

  /** Writes that arrive after the next primary's would undo those for a reader. */
  #reportLate(who: string): void {
    const message = `${who} has sent its writes late, after those of the next primary.`;
    this.#logger.error({}, `${message} A gap says so.`);
    this.#hasSaidLate = true;
    this.#link.term.forgetOpeningLate();
    this.notice({ kind: "gap", lsn: this.#lastLsn, fromLsn: 0, reason: "unclean_stop", message });
  }

  #reportLateCommit(lsn: number): void {
    const message = `The commit at lsn ${lsn} came long after a scan that included it, so a load may have counted it twice.`;
    this.#logger.error(
      { lsn },
      `${message} A gap says so. Have scan give the lsn of the last commit that the hook has.`,
    );
    this.notice({ kind: "gap", lsn, reason: "load_failed", message });
  }

  #handedOver(lsn: number): void {
    if (!this.#markerOutages.problem) this.#mark(lsn);
    this.#lastLsn = lsn;
    this.#mayBeLate ||= this.#link.term.isOpen;
    this.#maintainSoon();
  }

  #admit(sizeBytes: number, lsn: number): boolean {
    const { memory } = this.#backlog;
    this.#handedOver(lsn);
    // Only a full queue makes later writes wait for their gap.
    if (this.#owed?.reason === "unknown_role") this.#publishOwedGap();
    const hasRoom = () => memory.length === 0 || memory.sizeBytes + sizeBytes <= this.#memoryLimitBytes;
    if (!this.#owed && !hasRoom()) this.#spill(Math.max(0, this.#memoryLimitBytes - sizeBytes));
    if (!this.#owed && hasRoom()) return true;
    if (!this.#owed)
      this.#logger.error(
        { lsn },
        "The queue is full: writes are being dropped, and a gap will say so. Bring Iggy back or raise spool_max_bytes.",
      );
    this.drop(lsn, "overflow");
    return false;
  }

  #confirmed(items: readonly QueuedMessage[]): void {
    this.#outages.cleared();
    this.#published += items.length;
    this.#sendingSinceMs = undefined;
    if (this.#isDrained) this.#confirmedLsn = this.#lastLsn;
    if (this.#isDrained) this.#hasSaidLate = false;
    if (this.#owed) this.#spill(this.#memoryLimitBytes / 2);
    if (this.#backlog.memory.sizeBytes <= this.#memoryLimitBytes / 2) this.#publishOwedGap();
    this.#maintainSoon();
  }

  #publishOwedGap(): void {
    if (!this.#owed) return;
    const message = `${this.#owed.count} write(s) were dropped because ${DROPPED_BECAUSE[this.#owed.reason]}.`;
    this.#outbox.push(queuedNotice({ kind: "gap", ...this.#owed, message }, this.#nextHeader()));
    this.#owed = undefined;
  }

  #prefix(): string {
    this.#headerPrefix ??= headerPrefix(newHookOrigin(), 0);
    return this.#headerPrefix;
  }

  #nextHeader(): string {
    return formatHeader(this.#prefix(), ++this.#counter, 0, clock.wallTime());
  }

  #maintainSoon(): void {
    if (this.#claim && !this.#closing.signal.aborted)
      this.#maintenance ??= clock.after(MAINTAIN_EVERY_MS, () => this.#maintain(), true);
  }

  /** Gets waiting items out of memory while Iggy is away, and keeps the marker close to what could be lost. */
  #maintain(): void {
    this.#maintenance = undefined;
    if (this.#backlog.length === 0) {
      this.#atMarker(() => (this.#headerPrefix ? this.#claim?.mark(this.#lastLsn) : this.#claim?.unmark()));
      this.#publishedAtMaintenance = -1;
      // What could not be spooled has gone to Iggy.
      this.#diskOutages.forget();
      if (this.#markerOutages.problem) this.#maintainSoon();
      return;
    }
    this.#mark(this.#lastLsn);
    if (this.#outages.problem || this.#published === this.#publishedAtMaintenance) this.#spill(0);
    this.#publishedAtMaintenance = this.#published;
    this.#maintainSoon();
  }

  /** After a failure it is tried again with each maintenance, so that commits do not each wait for a failing disk. */
  #mark(lsn: number): void {
    if (!this.#claim || this.#claim.marked) return;
    const fromLsn = this.#unmarkedFromLsn ?? lsn;
    this.#unmarkedFromLsn = fromLsn;
    this.#atMarker(() => this.#claim?.mark(fromLsn));
  }

  #atMarker(work: () => void): void {
    try {
      work();
      this.#unmarkedFromLsn = undefined;
      this.#markerOutages.cleared();
    } catch (error) {
      this.#markerOutages.failed(unusable(error, "The crash marker cannot be written, so a crash would go unreported"));
    }
  }

  #spill(keepBytes: number): void {
    this.#onDisk(() => this.#backlog.spill(keepBytes));
  }

  #onDisk(work: () => void): boolean {
    try {
      work();
      if (this.#backlog.memory.length === 0) this.#diskOutages.cleared();
      return true;
    } catch (error) {
      this.#diskOutages.failed(unusable(error));
      return false;
    }
  }

  #gapForDamage(path: string): QueuedMessage {
    this.#logger.error({ path }, `Part of ${path} is torn or damaged. A gap takes its place.`);
    const message = "Part of the publisher's spool could not be read.";
    return standaloneNotice({ kind: "gap", lsn: this.#lastLsn, reason: "spool_damaged", message });
  }
}
