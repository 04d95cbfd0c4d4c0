/**
 * Gets messages into Iggy in order, and repeats each request until Iggy confirms it. A partition has one request in flight,
 * so whatever arrives late lies at or below a position that is already there, and readers drop it.
 */

import { setMaxListeners } from "node:events";
import { partitionOf } from "@kova-feed/codec";
import type { Logger } from "@kova-feed/protocol";
import { FeedError, isFeedError, type Notice } from "@kova-feed/protocol";
import { AbortScope, clock, type OutageTracker } from "@kova-feed/runtime";
import pLimit from "p-limit";
import { type SendOptions, wireBytes } from "../broker.ts";
import type { Store } from "../store.ts";
import type { Losses } from "./confirmed-log.ts";
import { LossGuard, type LossGuardOptions } from "./loss-guard.ts";
import type { PublishedEnds } from "./published-ends.ts";
import type { QueuedNotice, QueuedRecord } from "./queued-message.ts";
import { type QueuedMessage, standaloneNotice } from "./queued-message.ts";
import { partsOf } from "./record-parts.ts";

/** Just under Iggy's default limit of 2 MB. */
const FIRST_REQUEST_LIMIT_BYTES = 1_950_000;
const LEAST_REQUEST_LIMIT_BYTES = 4_096;
/** Half of the writes that Iggy allows a login at once, so that a lease's renewal never waits behind them. */
const PARTITIONS_AT_ONCE = 16;
const CHECK_EVERY_MS = 2_000;
const UNCHECKED = new Error("The topics must be checked first.");

export interface SenderOptions extends Partial<Pick<LossGuardOptions, "ends" | "beforeRecheck">> {
  /** Runs before each request, and throws to forbid it. */
  permitted?(): void;
  /** Hears of each gap that the sender itself publishes. */
  logger?: Logger;
}

export class Sender {
  readonly #store: Store;
  readonly #outages: OutageTracker;
  readonly #options: SenderOptions;
  readonly #guard: LossGuard;
  readonly #limit = pLimit(PARTITIONS_AT_ONCE);
  #partitions = 0;
  #requestLimitBytes = FIRST_REQUEST_LIMIT_BYTES;
  #latest: QueuedMessage | undefined;
  /** Kept until it is confirmed, so that a retry is a repeat and not a second gap. */
  #owedGap: QueuedNotice | undefined;

  constructor(store: Store, outages: OutageTracker, options: SenderOptions = {}) {
    const { ends, beforeRecheck } = options;
    this.#store = store;
    this.#outages = outages;
    this.#options = options;
    this.#guard = new LossGuard({
      store,
      ends,
      beforeRecheck,
      report: (lost, signal) => this.#reportLoss(lost, signal),
    });
  }

  /** What the topics are known to hold, for the next publisher in this one's place. */
  get ends(): PublishedEnds {
    return this.#guard.ends;
  }

  /** Whether something that Iggy confirmed seems to be gone, and no gap says so yet. */
  get suspectsLoss(): boolean {
    return this.#guard.records.suspect || this.#guard.notices.suspect;
  }

  /** `items` is records only, or one notice. */
  async send(items: readonly QueuedMessage[], signal: AbortSignal): Promise<void> {
    const [first] = items;
    this.#latest = first;
    for (;;) {
      try {
        this.#partitions ||= (await this.#call(() => this.#store.ensure({ signal }), signal)).partitions;
        if (first?.kind !== "notice") return await this.#sendRecords(items as QueuedRecord[], signal);
        return await this.#guarded((permitted) => this.#sendNotice(first, new Map(), { signal, permitted }), signal);
      } catch (error) {
        if (!isFeedError(error, "NOT_FOUND") || this.#partitions === 0) throw error;
        this.#partitions = 0;
        this.#guard.doubt();
      }
    }
  }

  /**
   * Resolves once the topics are seen to hold all that was confirmed, or a gap says that they do not. Damage is waited
   * out. An outage rejects, so that it keeps no idle process from ending: the next send meets it and checks again.
   */
  async verify(signal: AbortSignal): Promise<void> {
    await this.#guard.quickCheck(signal).catch((error) => {
      if (!isFeedError(error, "DAMAGED")) throw error;
    });
    if (!this.#guard.clear) await this.#call(() => this.#guard.check(signal), signal);
  }

  /** Verifies now and then until the signal aborts, since a loss may come while nothing is sent. */
  watch(signal: AbortSignal, onSound?: () => Promise<void>): void {
    const later = () => void (signal.aborted || clock.after(CHECK_EVERY_MS, look, true));
    const look = () => signal.aborted || this.verify(signal).then(onSound).then(later, later);
    later();
  }

  async #reportLoss(lost: Losses, signal: AbortSignal): Promise<void> {
    const message =
      "Iggy no longer holds all that it confirmed: a topic was deleted, purged or restored from a backup.";
    const lsn = this.#latest ? JSON.parse(this.#latest.payload.toString()).lsn : 0;
    const gap: Notice = { kind: "gap", lsn, reason: "wiped", message };
    this.#owedGap ??= standaloneNotice(gap);
    await this.#store.ensure({ signal });
    await this.#sendNotice(this.#owedGap, lost, { signal, permitted: this.#options.permitted });
    this.#owedGap = undefined;
    this.#options.logger?.error({}, `${message} A gap says so.`);
  }

  /** It goes at the end of each partition, except where `lostAt` names an earlier offset. */
  async #sendNotice({ payload, header }: QueuedNotice, lostAt: Losses, options: SendOptions): Promise<void> {
    const { records, notices } = this.#store;
    const offsets: number[] = [];
    for (const partition of (await records.info(options))?.partitions.keys() ?? []) {
      offsets.push(lostAt.get(partition) ?? ((await records.log(partition).last(options))?.offset ?? -1) + 1);
    }
    const placed = Buffer.from(JSON.stringify({ ...JSON.parse(payload.toString()), offsets }));
    const confirmed = this.#guard.notices.sending(0, 1);
    await notices.append(0, [{ payload: placed, header }], { ...options, untilServed: true });
    confirmed();
  }

  async #sendRecords(items: readonly QueuedRecord[], signal: AbortSignal): Promise<void> {
    if (this.#partitions === 1) return this.#sendToPartition(0, items, signal);
    const batches = Array.from({ length: this.#partitions }, (): QueuedRecord[] => []);
    for (const item of items) batches[partitionOf(item, this.#partitions)]?.push(item);
    const scope = new AbortScope(signal);
    setMaxListeners(0, scope.signal);
    const send = (batch: QueuedRecord[], partition: number) =>
      batch.length > 0 && this.#limit(() => this.#sendToPartition(partition, batch, scope.signal));
    // All are awaited before a failure is raised, so that no request is still in flight when the next starts.
    const sent = await Promise.allSettled(batches.map(send));
    scope.detach();
    for (const result of sent) if (result.status === "rejected") throw result.reason;
  }

  async #sendToPartition(partition: number, items: readonly QueuedRecord[], signal: AbortSignal): Promise<void> {
    for (let from = 0; from < items.length; ) {
      const limitBytes = this.#requestLimitBytes;
      let [until, sizeBytes] = [from, 0];
      for (; until < items.length && sizeBytes + wireBytes(items[until] as QueuedRecord) <= limitBytes; until++) {
        sizeBytes += wireBytes(items[until] as QueuedRecord);
      }
      const requests = until > from ? [items.slice(from, until)] : partsOf(items[from] as QueuedRecord, limitBytes);
      try {
        for (const messages of requests) {
          await this.#guarded(async (permitted) => {
            const confirmed = this.#guard.records.sending(partition, messages.length);
            await this.#store.records.send(partition, messages, { signal, permitted });
            confirmed();
          }, signal);
        }
        from = Math.max(until, from + 1);
      } catch (error) {
        if (!isFeedError(error, "TOO_LARGE")) throw error;
        this.#lowerLimit(sizeBytes || limitBytes);
      }
    }
  }

  #lowerLimit(refusedBytes: number): void {
    if (refusedBytes <= LEAST_REQUEST_LIMIT_BYTES) {
      throw new FeedError(
        "TOO_LARGE",
        `Iggy refuses a request of ${refusedBytes} bytes.`,
        "Raise its http.max_request_size.",
      );
    }
    // Only ever by halves. Two publishers then cut a record alike, or into different numbers of parts that readers do not mix.
    while (this.#requestLimitBytes >= refusedBytes) {
      this.#requestLimitBytes = Math.max(LEAST_REQUEST_LIMIT_BYTES, this.#requestLimitBytes >> 1);
    }
  }

  /** Retries a write, and lets it leave only while the guard has nothing against it. */
  #guarded(write: (permitted: () => void) => Promise<void>, signal: AbortSignal): Promise<void> {
    const permitted = () => {
      this.#options.permitted?.();
      if (!this.#guard.clear) throw UNCHECKED;
    };
    return this.#call(async () => {
      for (;;) {
        if (!this.#guard.clear) await this.#guard.check(signal);
        try {
          return await write(permitted);
        } catch (error) {
          if (error !== UNCHECKED) throw error;
        }
      }
    }, signal);
  }

  #call<T>(request: () => Promise<T>, signal: AbortSignal): Promise<T> {
    return this.#outages.retry(async () => {
      this.#options.permitted?.();
      return request();
    }, signal);
  }
}
