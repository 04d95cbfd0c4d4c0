import { once } from "node:events";
import type { Lease } from "@kova-feed/lease";
import { FeedError, isFeedError, type Problem } from "@kova-feed/protocol";
import {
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
  Trouble,
} from "@kova-feed/protocol/internal";
import { loneNotice } from "@kova-feed/publisher/internal";
import { lsnAt, secondsOf } from "../cluster-time.ts";
import { type Hello, hello } from "../hello.ts";
import { placeForNewFilter, placeNow } from "../stream/history.ts";
import { ChangeStream, IDLE_WAIT_MS } from "../stream/stream.ts";
import { Backfill } from "./backfill.ts";
import { Chores } from "./chores.ts";
import { ImageRepair, OwedList } from "./image-repair.ts";
import { enableImages, ImageKeeper, survey } from "./images.ts";
import { Pipe } from "./pipe.ts";
import type { Setup } from "./setup.ts";
import { SnapshotWriter } from "./snapshot-writer.ts";
import { type Translated, Translator } from "./translator.ts";

/** How long a clean stop waits for what is in flight. What is cut off is only sent again by the next holder. */
const WIND_DOWN_MS = 500;
/** An idle stream is heard from only when its wait ends, which is no lag. */
const IDLE_SLACK_MS = IDLE_WAIT_MS + 500;

export function lagSecondsSince(currentAsOfMs: number): number {
  return Math.max(0, Math.round((Date.now() - currentAsOfMs - IDLE_SLACK_MS) / 1000));
}

export function currentAsOfMsIn({ place }: RelayCheckpoint): number {
  return secondsOf(BigInt(place.through)) * 1000;
}

export function firstCheckpoint(server: Hello, { selection, redaction }: Setup): RelayCheckpoint {
  const digests = { filter: selection.digest, redaction: redaction.digest };
  return { v: 1, place: placeNow(server), generation: lsnAt(server.now), ...digests, snapshots: 0 };
}

/** A relay's work for as long as it holds the lease. */
export class Term {
  publishing = false;
  /** Everything committed before this time is in Iggy. */
  currentAsOfMs: number;
  readonly #setup: Setup;
  readonly #lease: Lease;
  readonly #scope: Scope;
  readonly #pipe: Pipe;
  readonly #mongoTrouble: Trouble;
  readonly #iggyTrouble: Trouble;
  readonly #chores: Chores;
  readonly #owedSnapshots: OwedList;
  #checkpoint: RelayCheckpoint;
  #failure: Problem | undefined;
  #backfill: Backfill | undefined;
  #repair: ImageRepair | undefined;

  constructor(setup: Setup, lease: Lease) {
    this.#setup = setup;
    this.#lease = lease;
    const { rewoundFrom, restored, begunAnew } = lease.succession;
    // Iggy was restored from a backup, so what this relay published since then is gone, and must be published again.
    if (rewoundFrom) setup.logger.warn({}, "Iggy has gone back to an earlier state. The relay goes back with it.");
    this.#checkpoint = readStored(RelayCheckpointSchema, lease.checkpoint, "relay's checkpoint");
    this.#chores = new Chores(setup);
    this.#owedSnapshots = new OwedList(this.#checkpoint.owedSnapshots);
    this.currentAsOfMs = currentAsOfMsIn(this.#checkpoint);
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
      // A wiped register has a gap of its own.
      ends: restored || begunAnew ? undefined : this.#checkpoint.ends,
      // A save loses the lease if its register went back too.
      beforeRecheck: () => lease.save(),
      onGap: ({ message }) => setup.logger.error({}, `${message} A gap says so.`),
    });
    lease.track(() => ({
      checkpoint: { ...this.#checkpoint, ends: this.#pipe.ends, owedSnapshots: this.#owedSnapshots.saved },
      report: this.report,
    }));
  }

  get report(): Report {
    const through = secondsOf(BigInt(this.#checkpoint.place.through));
    const { oldestOplogSeconds: oldest, imagesOff } = this.#chores;
    const warnings = [imagesOff, this.#repair?.givenUp].filter((each) => each !== undefined);
    const outage = this.#setup.gate.problem ?? this.#iggyTrouble.problem ?? this.#mongoTrouble.problem;
    return {
      problem: this.#failure ?? outage ?? this.#backfill?.problem ?? this.#repair?.problem,
      warnings: warnings.length > 0 ? warnings : undefined,
      lagSeconds: lagSecondsSince(this.currentAsOfMs),
      queued: this.#pipe.length,
      oplogLeftSeconds: oldest && Math.max(0, through - oldest),
    };
  }

  async run(): Promise<void> {
    const chores = this.#chores.run((request) => this.#backfill?.asked(request), this.#scope.signal);
    const watching = Promise.all([this.#endWithGate(), this.#endAfterLeaving(), chores]);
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
      await watching;
    }
  }

  async #prepare(): Promise<void> {
    const { client, config, selection, redaction, logger } = this.#setup;
    const { place, filter } = this.#checkpoint;
    if (this.#lease.succession.restored || this.#lease.succession.begunAnew) {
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
    const isFirstStart = this.#lease.entry.epoch === 1;
    for (const ns of withoutImages) {
      // One collection that refuses must not stop the others. `status` names it.
      await this.#retry(() => enableImages(client, ns, this.#scope.signal)).catch((error) => {
        if (isFirstStart || !isFeedError(error) || error.retriable) throw error;
        logger.warn({ ns }, error.message);
      });
    }
    if (withoutImages.length > 0) this.#chores.surveySoon();
  }

  async #relay(): Promise<void> {
    const { client, selection, logger, name } = this.#setup;
    const [pipe, lease] = [this.#pipe, this.#lease];
    const server = await this.#hello();
    const source = sourcePrefix(`r${digestOf(name).slice(0, 12)}`, this.#checkpoint.generation);
    const translator = this.#translatorFor(source);
    const save = (change: Partial<RelayCheckpoint>) => this.#save(change);
    const [setup, checkpoint] = [this.#setup, this.#checkpoint];
    const writer = new SnapshotWriter({ setup, viaRouter: server.router, source, pipe, next: checkpoint.snapshots });
    const backfill = new Backfill({ setup, server, writer, pipe, checkpoint, save });
    const repair = new ImageRepair({ setup, server, writer, pipe, owed: this.#owedSnapshots, save });
    this.#backfill = backfill;
    this.#repair = repair;
    await this.#payGap(backfill);
    await backfill.endIfUnpublished(this.#checkpoint.place);
    const stream = new ChangeStream<Translated>(this.#checkpoint.place, {
      client,
      target: selection.target,
      trouble: this.#mongoTrouble,
      viaRouter: server.router,
      keepsAll: false,
      valueOf: (event, lsn) => translator.valueOf(event, lsn),
      patienceMs: () => Math.min(backfill.dueInMs, repair.dueInMs),
    });
    using reading = new Scope(pipe.broken);
    const stopIfSettled = () => lease.leaving.aborted && !stream.unsettled && reading.abort();
    lease.leaving.addEventListener("abort", stopIfSettled);

    let last = { lsn: -1, timeMs: this.currentAsOfMs };
    for await (const { units, empty } of stream.batches(reading.signal)) {
      if (!this.publishing) logger.info({ name }, "publishing");
      this.publishing = true;
      // At most one chunk of each for a batch, and only between two lsns.
      let due = [repair, backfill].filter(({ dueInMs }) => dueInMs <= 0);
      for (const unit of units) {
        // A stop waits for a place between two lsns, so that nothing is published beyond the checkpoint.
        if (unit.lsn !== last.lsn && lease.leaving.aborted) {
          this.#reach(stream.place, last.timeMs);
          return pipe.flushed();
        }
        if (due.length > 0 && unit.lsn !== last.lsn) {
          for (const each of due) await each.step(this.#reach(stream.place, last.timeMs));
          due = [];
        }
        const notice = translator.publish(unit, pipe.push);
        if (notice) {
          this.#owedSnapshots.renamed(notice);
          await backfill.noticed(notice);
        }
        last = unit;
        if (pipe.full) await pipe.room();
      }
      const place = this.#reach(stream.place, empty ? Date.now() : last.timeMs);
      if (lease.leaving.aborted && last.lsn <= place.lsn) break;
      if (last.lsn <= place.lsn) for (const each of due) await each.step(place);
    }
    await pipe.flushed();
  }

  /** The checkpoint moves here once Iggy has everything published so far. */
  #reach(place: StreamPlace, asOfMs: number): StreamPlace {
    this.#pipe.afterConfirmation(() => {
      this.currentAsOfMs = Math.max(this.currentAsOfMs, asOfMs);
      if (place === this.#checkpoint.place) return;
      this.#checkpoint = { ...this.#checkpoint, place };
      this.#lease.touch();
    });
    return place;
  }

  #translatorFor(source: string): Translator {
    const { client, config, selection, redaction, logger } = this.#setup;
    const keeper = config.images === "enable" ? new ImageKeeper(client, logger, this.#scope.signal) : undefined;
    const unlisted = new Trouble(logger, "");
    return new Translator({
      source,
      redaction,
      mayLackImages: (ns) => {
        if (!selection.has(ns)) return;
        keeper?.enable(ns);
        this.#chores.surveySoon();
      },
      onImageless: (ns, id) => {
        if (!keeper || this.#owedSnapshots.add(ns, id)) return;
        unlisted.failed(new FeedError("IMAGES_OFF", "Too many collections are owed snapshots.", `Backfill ${ns}.`));
      },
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
