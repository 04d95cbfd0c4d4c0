import type { Lease } from "@kova-feed/lease";
import {
  CrashWatch,
  type Crew,
  Delivery,
  type Failure,
  type Locate,
  type Offer,
  type Policy,
  Progress,
  wipeNotice,
} from "@kova-feed/listener/internal";
import {
  ChangeStream,
  hello,
  lsnAt,
  noticeOf,
  placeForNewFilter,
  placeNow,
  readEvent,
  type Unit,
} from "@kova-feed/mongo/internal";
import { type FeedError, isFeedError } from "@kova-feed/protocol";
import {
  type MessageId,
  readStored,
  type StreamPlace,
  type Trouble,
  type WatchCheckpoint,
  WatchCheckpointSchema,
} from "@kova-feed/protocol/internal";
import { checkKept, OfferMaker, type RawEvents } from "./events.ts";
import { type Subject, shareOf } from "./subject.ts";

export interface Watching extends Subject {
  /** A digest of what decides which events the stream holds. */
  filter: string;
  partitions: number;
  policy: Policy<RawEvents>;
  crew: Crew;
  trouble: Trouble;
  bury(offer: Offer<RawEvents>, failure: Failure, signal: AbortSignal): Promise<void>;
}

/** A stream only resumes between two cluster times, so the last id says how much of the next one is done. */
interface Place {
  stream: StreamPlace;
  lastId: MessageId | undefined;
}

const OFFER_AT_ONCE_BYTES = 2 ** 20;

const isAfter = (a: MessageId, b: MessageId) => (a[0] - b[0] || a[1] - b[1]) > 0;
const locate: Locate = (id, [from, through]) =>
  isAfter(id, through) ? "beyond" : isAfter(id, from) ? "within" : "before";

export function readCheckpoint(value: unknown): WatchCheckpoint {
  return readStored(WatchCheckpointSchema, value, "watcher's checkpoint");
}

/** One partition of a watcher's group, for as long as this member holds its lease. */
export class ShareWork {
  readonly #watching: Watching;
  readonly #lease: Lease;
  readonly #partition: number;
  readonly #progress: Progress<Place>;
  readonly #delivery: Delivery<Place, RawEvents>;
  readonly #offers: OfferMaker;
  readonly #trouble: Trouble;
  /** The highest lsn that an earlier holder finished. */
  readonly #inheritedLsn: number;
  #place: Place;
  #owesGap: true | undefined;

  constructor(watching: Watching, lease: Lease, partition: number) {
    const { policy, crew, bury, filter, partitions, target } = watching;
    const stored = readCheckpoint(lease.succession.rewoundFrom ?? lease.checkpoint);
    // Another pipeline numbers the events of one time differently.
    const saved =
      stored.filter === filter ? stored : { place: placeForNewFilter(stored.place), finished: [], failures: [] };
    this.#owesGap = stored.owesGap || lease.succession.begunAnew || undefined;
    this.#inheritedLsn = Math.max(0, ...stored.finished.map(([, [lsn]]) => lsn));
    this.#watching = watching;
    this.#lease = lease;
    this.#partition = partition;
    this.#offers = new OfferMaker(target.fullDocument === "updateLookup");
    this.#place = { stream: saved.place, lastId: undefined };
    this.#progress = new Progress(this.#place, saved, locate);
    this.#trouble = watching.trouble.sibling();
    const crashes = new CrashWatch(policy, stored.crashes, lease.succession.afterCrash);
    this.#delivery = new Delivery({
      policy,
      lease,
      bury,
      progress: this.#progress,
      crashes,
      trouble: this.#trouble,
      slots: crew.slots,
      outcomes: crew.outcomes,
    });
    lease.track(() => {
      const { place, finished, failures } = this.#progress.saved();
      if (place.lastId) finished.unshift([[0, 0], place.lastId]);
      const checkpoint: WatchCheckpoint = {
        v: 1,
        place: place.stream,
        filter,
        partitions,
        finished,
        failures,
        owesGap: this.#owesGap,
        crashes: crashes.saved,
      };
      return { checkpoint, report: this.#delivery.report };
    });
  }

  run(): Promise<void> {
    const { crew, policy } = this.#watching;
    if (this.#lease.succession.restored)
      policy.logger.warn({}, "Redis lost the checkpoint. It is restored from memory, with nothing skipped.");
    return crew.run(this.#delivery, async () => {
      if (this.#owesGap && !(await this.#delivery.notify(wipeNotice("Redis", this.#partition), this.#place))) return;
      this.#owesGap = undefined;
      while (!this.#delivery.stopping.aborted) {
        await this.#follow().catch((error) => {
          if (!isFeedError(error, "HISTORY_LOST")) throw error;
          return this.#reportGap(error);
        });
      }
    });
  }

  async #follow(): Promise<void> {
    const { client, target, partitions } = this.#watching;
    const trouble = this.#trouble;
    const { stopping } = this.#delivery;
    const server = await trouble.retry(() => hello(client, stopping), stopping);
    const stream = new ChangeStream(this.#place.stream, {
      client,
      trouble,
      target: shareOf(target, this.#partition, partitions),
      viaRouter: server.router,
      keepsAll: true,
      valueOf: (event) => {
        checkKept(event);
        return { payload: event.bytes };
      },
    });
    // A router's first batch is empty whatever waits.
    let isFirst = true;
    for await (const { units, empty } of stream.batches(stopping)) {
      let offeredBytes = 0;
      for (const unit of units) {
        offeredBytes += await this.#offer(unit, stream.place);
        if (offeredBytes >= OFFER_AT_ONCE_BYTES) {
          offeredBytes = 0;
          await this.#delivery.deliver();
        }
        if (stopping.aborted) return;
      }
      if (stream.place !== this.#place.stream) this.#pass({ ...this.#place, stream: stream.place });
      if (empty && !stream.unsettled && !isFirst) this.#delivery.caughtUp();
      isFirst = false;
      await this.#delivery.deliver();
    }
  }

  /** Resolves to the bytes that now wait for a handler. */
  async #offer(unit: Unit<{ payload: Buffer }>, stream: StreamPlace): Promise<number> {
    const events = unit.values.map(({ payload }) => readEvent(payload));
    const id: MessageId = [unit.lsn, unit.ordinal];
    const after = { stream, lastId: id };
    const offer = events[0]?.op && this.#offers.offerOf(events, unit);
    const notice = events[0] && noticeOf(events[0], unit.lsn);
    if (offer) this.#delivery.offer(offer, after);
    else if (!notice || this.#progress.wasFinished(id)) this.#pass(after);
    else await this.#delivery.notify({ ...notice, partition: this.#partition }, after);
    this.#place = after;
    return offer?.sizeBytes ?? 0;
  }

  async #reportGap({ reason }: FeedError): Promise<void> {
    const { client } = this.#watching;
    const { stopping } = this.#delivery;
    const { through, lsn } = this.#place.stream;
    const server = await this.#trouble.retry(() => hello(client, stopping), stopping);
    const fromLsn = lsnAt(BigInt(through), lsn);
    // Later ids must lie beyond every finished one, also on a server that was restored to an earlier time.
    const after = {
      stream: placeNow(server, Math.max(lsn, this.#inheritedLsn, this.#place.lastId?.[0] ?? 0)),
      lastId: undefined,
    };
    const message = `${reason} Writes from then until now are missing.`;
    const gap = {
      lsn: lsnAt(server.committed, lsn),
      fromLsn,
      reason: "history_lost",
      message,
      partition: this.#partition,
    };
    await this.#delivery.notify({ kind: "gap", ...gap }, after);
    this.#place = after;
  }

  #pass(place: Place): void {
    this.#place = place;
    this.#progress.pass(place, place.lastId);
    this.#lease.touch();
  }
}
