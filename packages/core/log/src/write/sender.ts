import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { type SendOptions, type Store, wireBytes } from "@kova-feed/iggy";
import { FeedError, isFeedError, type Notice } from "@kova-feed/protocol";
import {
  digestOf,
  formatHeader,
  type PublishedEnds,
  Scope,
  sourcePrefix,
  type Trouble,
} from "@kova-feed/protocol/internal";
import pLimit from "p-limit";
import type { Losses } from "./confirmed-log.ts";
import { partitionOf } from "./encoded.ts";
import { type Item, noticeItem } from "./item.ts";
import { LossGuard, type LossGuardOptions } from "./loss-guard.ts";
import { partsOf } from "./parts.ts";

/** Just under Iggy's default limit of 2 MB. */
const FIRST_REQUEST_LIMIT_BYTES = 1_950_000;
const LEAST_REQUEST_LIMIT_BYTES = 4_096;
/** Half of the writes that Iggy allows a login at once, so that a lease's renewal never waits behind them. */
const PARTITIONS_AT_ONCE = 16;
const GLANCE_EVERY_MS = 2_000;
const UNCHECKED = new Error("The topics must be checked first.");

/** A notice that belongs to no publisher's history, with a source of its own. Two of one `name` are repeats. */
export function loneNotice(notice: Notice, name?: string): Item {
  const origin = name === undefined ? newHookOrigin() : `h${digestOf(name).slice(0, 16)}`;
  return noticeItem(notice, formatHeader(sourcePrefix(origin, 0), 0, 0, Date.now()));
}

export function newHookOrigin(): string {
  return `h${randomBytes(9).toString("base64url")}`;
}

export interface SenderOptions extends Partial<Pick<LossGuardOptions, "ends" | "beforeRecheck">> {
  /** Runs before each request, and throws to forbid it. */
  permitted?(): void;
  /** Called for each gap that the sender itself publishes. */
  onGap?(gap: Notice): void;
}

/** Gets items into Iggy in order, one request in flight per partition, retrying until they are confirmed. */
export class Sender {
  readonly #store: Store;
  readonly #trouble: Trouble;
  readonly #options: SenderOptions;
  readonly #guard: LossGuard;
  readonly #limit = pLimit(PARTITIONS_AT_ONCE);
  #partitions = 0;
  #requestLimitBytes = FIRST_REQUEST_LIMIT_BYTES;
  #latest: Item | undefined;
  /** Kept until it is confirmed, so that a retry is a repeat and not a second gap. */
  #owedGap: Item | undefined;

  constructor(store: Store, trouble: Trouble, options: SenderOptions = {}) {
    const { ends, beforeRecheck } = options;
    this.#store = store;
    this.#trouble = trouble;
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
  async send(items: readonly Item[], signal: AbortSignal): Promise<void> {
    const [first] = items;
    this.#latest = first;
    for (;;) {
      try {
        this.#partitions ||= (await this.#call(() => this.#store.ensure({ signal }), signal)).partitions;
        if (first?.beforeAt !== 0) return await this.#sendRecords(items, signal);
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
    await this.#guard.glance(signal).catch((error) => {
      if (!isFeedError(error, "DAMAGED")) throw error;
    });
    if (!this.#guard.clear) await this.#call(() => this.#guard.check(signal), signal);
  }

  /** Verifies now and then until the signal aborts, since a loss may come while nothing is sent. */
  watch(signal: AbortSignal, onSound?: () => Promise<void>): void {
    const later = () => void (signal.aborted || setTimeout(look, GLANCE_EVERY_MS).unref());
    const look = () => signal.aborted || this.verify(signal).then(onSound).then(later, later);
    later();
  }

  async #reportLoss(lost: Losses, signal: AbortSignal): Promise<void> {
    const message =
      "Iggy no longer holds all that it confirmed: a topic was deleted, purged or restored from a backup.";
    const lsn = this.#latest ? JSON.parse(this.#latest.payload.toString()).lsn : 0;
    const gap: Notice = { kind: "gap", lsn, reason: "wiped", message };
    this.#owedGap ??= loneNotice(gap);
    await this.#store.ensure({ signal });
    await this.#sendNotice(this.#owedGap, lost, { signal, permitted: this.#options.permitted });
    this.#owedGap = undefined;
    this.#options.onGap?.(gap);
  }

  /** It goes at the end of each partition, except where `places` names an earlier offset. */
  async #sendNotice({ payload, header }: Item, places: Losses, options: SendOptions): Promise<void> {
    const { records, notices } = this.#store;
    const offsets: number[] = [];
    for (const partition of (await records.info(options))?.partitions.keys() ?? []) {
      offsets.push(places.get(partition) ?? ((await records.log(partition).last(options))?.offset ?? -1) + 1);
    }
    const placed = Buffer.from(JSON.stringify({ ...JSON.parse(payload.toString()), offsets }));
    const confirmed = this.#guard.notices.sending(0, 1);
    await notices.append(0, [{ payload: placed, header }], options);
    confirmed();
  }

  async #sendRecords(items: readonly Item[], signal: AbortSignal): Promise<void> {
    if (this.#partitions === 1) return this.#sendShare(0, items, signal);
    const shares = Array.from({ length: this.#partitions }, (): Item[] => []);
    for (const item of items) shares[partitionOf(item, this.#partitions)]?.push(item);
    const scope = new Scope(signal);
    setMaxListeners(0, scope.signal);
    const send = (share: Item[], partition: number) =>
      share.length > 0 && this.#limit(() => this.#sendShare(partition, share, scope.signal));
    // All are awaited before a failure is raised, so that no request is still in flight when the next starts.
    const sent = await Promise.allSettled(shares.map(send));
    scope.detach();
    for (const result of sent) if (result.status === "rejected") throw result.reason;
  }

  async #sendShare(partition: number, items: readonly Item[], signal: AbortSignal): Promise<void> {
    for (let from = 0; from < items.length; ) {
      const limitBytes = this.#requestLimitBytes;
      let [until, sizeBytes] = [from, 0];
      for (; until < items.length && sizeBytes + wireBytes(items[until] as Item) <= limitBytes; until++) {
        sizeBytes += wireBytes(items[until] as Item);
      }
      const requests = until > from ? [items.slice(from, until)] : partsOf(items[from] as Item, limitBytes);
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
    this.#requestLimitBytes = Math.min(this.#requestLimitBytes, Math.max(LEAST_REQUEST_LIMIT_BYTES, refusedBytes >> 1));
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
    return this.#trouble.retry(async () => {
      this.#options.permitted?.();
      return request();
    }, signal);
  }
}
