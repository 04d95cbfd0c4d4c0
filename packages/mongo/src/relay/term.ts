import { once } from "node:events";
import type { Lease } from "@kova-feed/lease";
import { FeedError, isFeedError, type Problem } from "@kova-feed/protocol";
import {
  BackfillRequestSchema,
  digestOf,
  problemOf,
  type RelayCheckpoint,
  RelayCheckpointSchema,
  type Report,
  readStored,
  Scope,
  type StreamPlace,
  sleep,
  sourcePrefix,
  type Trouble,
} from "@kova-feed/protocol/internal";
import { loneNotice } from "@kova-feed/publisher/internal";
import { lsnAt, secondsOf } from "../cluster-time.ts";
import { type Hello, hello } from "../hello.ts";
import { checkHistory, oldestInOplog, placeForNewFilter, placeNow } from "../stream/history.ts";
import { ChangeStream, IDLE_WAIT_MS } from "../stream/stream.ts";
import { Backfill } from "./backfill.ts";
import { enableImages, ImageKeeper, survey } from "./images.ts";
import { Pipe } from "./pipe.ts";
import type { Setup } from "./setup.ts";
import { type Translated, Translator } from "./translator.ts";

/** How long a clean stop waits for what is in flight. What is cut off is only sent again by the next holder. */
const WIND_DOWN_MS = 500;
const CHORES_EVERY_MS = 2_000;
const OPLOG_EVERY_CHORES = 15;
/** An idle stream is heard from only when its wait ends, which is no lag. */
const IDLE_SLACK_MS = IDLE_WAIT_MS + 500;

export function firstCheckpoint(server: Hello, { selection, redaction }: Setup): RelayCheckpoint {
  const digests = { filter: selection.digest, redaction: redaction.digest };
  return { v: 1, place: placeNow(server), generation: lsnAt(server.now), ...digests, snapshots: 0 };
}

/** A relay's work for as long as it holds the lease. */
export class Term {
  publishing = false;
  readonly #setup: Setup;
  readonly #lease: Lease;
  readonly #scope: Scope;
  readonly #pipe: Pipe;
  readonly #mongoTrouble: Trouble;
  readonly #iggyTrouble: Trouble;
  #checkpoint: RelayCheckpoint;
  /** Everything committed before this time is in Iggy. */
  #currentAsOfMs: number;
  #oldestSeconds: number | undefined;
  #failure: Problem | undefined;
  #backfill: Backfill | undefined;

  constructor(setup: Setup, lease: Lease) {
    this.#setup = setup;
    this.#lease = lease;
    this.#checkpoint = readStored(RelayCheckpointSchema, lease.checkpoint, "relay's checkpoint");
    this.#currentAsOfMs = secondsOf(BigInt(this.#checkpoint.place.through)) * 1000;
    this.#mongoTrouble = setup.mongoTrouble.sibling();
    this.#iggyTrouble = setup.iggyTrouble.sibling();
    this.#scope = new Scope(lease.lost);
    this.#pipe = new Pipe({
      store: setup.store,
      trouble: this.#iggyTrouble,
      signal: this.#scope.signal,
      onConfirmed: (count) => {
        setup.counts.published += count;
      },
      permitted: () => {
        if (!lease.held) throw lease.lost.reason;
      },
    });
    lease.track(() => ({ checkpoint: this.#checkpoint, report: this.report }));
  }

  get report(): Report {
    const through = secondsOf(BigInt(this.#checkpoint.place.through));
    const outage = this.#setup.gate.problem ?? this.#iggyTrouble.problem ?? this.#mongoTrouble.problem;
    return {
      problem: this.#failure ?? outage ?? this.#backfill?.problem,
      lagSeconds: Math.max(0, Math.round((Date.now() - this.#currentAsOfMs - IDLE_SLACK_MS) / 1000)),
      queued: this.#pipe.length,
      oplogLeftSeconds: this.#oldestSeconds && Math.max(0, through - this.#oldestSeconds),
    };
  }

  async run(): Promise<void> {
    const watching = Promise.all([this.#endWithGate(), this.#endAfterLeaving(), this.#doChores()]);
    try {
      await this.#prepare();
      while (!this.#lease.leaving.aborted) await this.#relay().catch((error) => this.#skipLostHistory(error));
    } catch (error) {
      if (this.#scope.signal.aborted || isFeedError(error, "LEASE_LOST")) return;
      this.#failure = problemOf(error);
      throw error;
    } finally {
      this.publishing = false;
      this.#pipe[Symbol.dispose]();
      this.#scope[Symbol.dispose]();
      this.#mongoTrouble.cleared();
      await watching;
    }
  }

  async #prepare(): Promise<void> {
    const { client, config, selection, redaction, logger } = this.#setup;
    const { place, filter } = this.#checkpoint;
    if (this.#lease.restored || this.#lease.begunAnew) {
      const message = "Iggy was wiped, with whatever had not been read from it or sent to it.";
      await this.#save({ owedGap: { reason: "wiped", message, fromLsn: 0 } });
    }
    if (filter !== selection.digest) {
      const generation = this.#nextGeneration(await this.#hello());
      await this.#save({ place: placeForNewFilter(place), filter: selection.digest, generation });
    }
    if (this.#checkpoint.redaction !== redaction.digest) {
      logger.warn({}, "This relay's [feed.redact] differs from the last one's. Give every relay the same rules.");
      this.#checkpoint = { ...this.#checkpoint, redaction: redaction.digest };
    }
    if (config.images !== "enable") return;
    const { withoutImages } = await this.#retry(() => survey(client, selection, this.#scope.signal));
    for (const ns of withoutImages) await this.#retry(() => enableImages(client, ns, this.#scope.signal));
  }

  async #relay(): Promise<void> {
    const { client, selection, logger, name } = this.#setup;
    const [pipe, lease] = [this.#pipe, this.#lease];
    const server = await this.#hello();
    const source = sourcePrefix(`r${digestOf(name).slice(0, 12)}`, this.#checkpoint.generation);
    const translator = this.#translatorFor(source);
    const save = (change: Partial<RelayCheckpoint>) => this.#save(change);
    const backfill = new Backfill({ setup: this.#setup, server, source, pipe, checkpoint: this.#checkpoint, save });
    this.#backfill = backfill;
    await this.#payGap(backfill);
    await backfill.endIfUnpublished(this.#checkpoint.place);
    await this.#retry(() => checkHistory(client, server, this.#checkpoint.place, pipe.broken));
    const stream = new ChangeStream<Translated>(this.#checkpoint.place, {
      client,
      target: selection.target,
      trouble: this.#mongoTrouble,
      viaRouter: server.router,
      keepsAll: false,
      valueOf: (event, lsn) => translator.valueOf(event, lsn),
      patienceMs: () => backfill.dueInMs,
    });
    using reading = new Scope(pipe.broken);
    const stopIfSettled = () => lease.leaving.aborted && !stream.unsettled && reading.abort();
    lease.leaving.addEventListener("abort", stopIfSettled);

    let last = { lsn: -1, timeMs: this.#currentAsOfMs };
    for await (const { units, empty } of stream.batches(reading.signal)) {
      if (!this.publishing) logger.info({ name }, "publishing");
      this.publishing = true;
      // At most one chunk for each batch, and only between two lsns.
      let chunkDue = backfill.dueInMs <= 0;
      for (const unit of units) {
        // A stop waits for a place between two lsns, so that nothing is published beyond the checkpoint.
        if (unit.lsn !== last.lsn && lease.leaving.aborted) {
          this.#reach(stream.place, last.timeMs);
          return pipe.flushed();
        }
        if (chunkDue && unit.lsn !== last.lsn) {
          chunkDue = false;
          await backfill.step(this.#reach(stream.place, last.timeMs));
        }
        const notice = translator.publish(unit, pipe.push);
        if (notice) await backfill.noticed(notice);
        last = unit;
        if (pipe.full) await pipe.room();
      }
      const place = this.#reach(stream.place, empty ? Date.now() : last.timeMs);
      if (lease.leaving.aborted && last.lsn <= place.lsn) break;
      if (chunkDue && last.lsn <= place.lsn) await backfill.step(place);
    }
    await pipe.flushed();
  }

  /** The checkpoint moves here once Iggy has everything published so far. */
  #reach(place: StreamPlace, asOfMs: number): StreamPlace {
    this.#pipe.afterConfirmation(() => {
      this.#currentAsOfMs = Math.max(this.#currentAsOfMs, asOfMs);
      if (place === this.#checkpoint.place) return;
      this.#checkpoint = { ...this.#checkpoint, place };
      this.#lease.touch();
    });
    return place;
  }

  #translatorFor(source: string): Translator {
    const { client, config, selection, redaction, logger } = this.#setup;
    const keeper = config.images === "enable" ? new ImageKeeper(client, logger, this.#scope.signal) : undefined;
    return new Translator({
      source,
      redaction,
      mayLackImages: (ns) => selection.has(ns) && keeper?.enable(ns),
      onNotice: (notice) => {
        if (notice.kind === "images_off") logger.warn({ ns: notice.ns }, notice.message ?? "");
        else logger.info({ notice }, `${notice.kind} ${notice.ns}`);
      },
    });
  }

  async #skipLostHistory(error: unknown): Promise<void> {
    if (!isFeedError(error, "HISTORY_LOST") || this.#setup.config.on_history_lost !== "skip") throw error;
    await this.#pipe.flushed();
    const server = await this.#hello();
    const { through, lsn } = this.#checkpoint.place;
    const message = `${error.reason} Writes from then until now are missing.`;
    const owedGap = { reason: "history_lost", message, fromLsn: lsnAt(BigInt(through), lsn) };
    this.#setup.logger.error({ fromLsn: owedGap.fromLsn }, message);
    await this.#save({ place: placeNow(server, lsn), generation: this.#nextGeneration(server), owedGap });
  }

  async #payGap(backfill: Backfill): Promise<void> {
    const { owedGap, place, generation } = this.#checkpoint;
    if (!owedGap) return;
    const lsn = lsnAt(BigInt(place.through), place.lsn);
    const gap = { kind: "gap", lsn, ...owedGap } as const;
    this.#pipe.push(loneNotice(gap, `${this.#setup.name} ${generation} ${lsn}`));
    await backfill.noticed(gap);
    await this.#pipe.flushed();
    await this.#save({ owedGap: undefined });
  }

  async #doChores(): Promise<void> {
    const { backfillRequests, client } = this.#setup;
    const { signal } = this.#scope;
    // A failure here shows in the lease or the stream as well, and is reported there.
    const askedFor = async () => {
      const { value } = await backfillRequests.read();
      this.#backfill?.asked(value ? readStored(BackfillRequestSchema, value, "backfill request") : undefined);
    };
    for (let round = 0; !signal.aborted; round++) {
      const asking = askedFor().catch(() => {});
      if (round % OPLOG_EVERY_CHORES === 0) {
        const oldest = await oldestInOplog(client, signal).catch(() => undefined);
        this.#oldestSeconds = oldest === undefined ? undefined : secondsOf(oldest);
      }
      await sleep(CHORES_EVERY_MS, signal);
      if (!signal.aborted) await asking;
    }
  }

  async #endWithGate(): Promise<void> {
    const { gate, logger } = this.#setup;
    if (!(await gate.changed.until(() => !gate.open, this.#scope.signal))) return;
    logger.info({}, "Standing by: there is no primary for this relay.");
    this.#end("Its MongoDB member is no longer primary.");
  }

  async #endAfterLeaving(): Promise<void> {
    using leaving = new Scope(this.#lease.leaving, this.#scope.signal);
    if (!leaving.signal.aborted) await once(leaving.signal, "abort");
    await sleep(WIND_DOWN_MS, this.#scope.signal);
    this.#end("It is stopping.");
  }

  #end(why: string): void {
    this.#lease.leave();
    this.#scope.abort(new FeedError("LEASE_LOST", `The relay gives up its lease. ${why}`, "Another takes over."));
  }

  #nextGeneration({ now }: Hello): number {
    return Math.max(this.#checkpoint.generation + 1, lsnAt(now));
  }

  #save(change: Partial<RelayCheckpoint>): Promise<void> {
    this.#checkpoint = { ...this.#checkpoint, ...change };
    return this.#lease.save();
  }

  #hello(): Promise<Hello> {
    return this.#retry(() => hello(this.#setup.client, this.#scope.signal));
  }

  #retry<T>(attempt: () => Promise<T>): Promise<T> {
    return this.#mongoTrouble.retry(attempt, this.#scope.signal);
  }
}
