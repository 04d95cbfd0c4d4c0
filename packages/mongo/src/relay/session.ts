/**
 * A relay's work for as long as it holds the lease: it brings the checkpoint up to date, publishes any gap that is owed,
 * and then the stream, which it opens anew where other settings begin. The session ends when the lease is wanted or lost,
 * or when its MongoDB member stops being primary.
 */

import { once } from "node:events";
import {
  ChangeStream,
  type ClusterTime,
  type Hello,
  IDLE_WAIT_MS,
  lsnOf,
  Selection,
  secondsOf,
} from "@kova-feed/change-stream";
import type { Lease, Report } from "@kova-feed/lease";
import {
  adoptBackfillRequest,
  headerPrefix,
  loadsIn,
  type RelaySettings,
  relayOrigin,
  relaySettingsOf,
  standaloneNotice,
} from "@kova-feed/log";
import { FeedError, isFeedError, type Problem } from "@kova-feed/protocol";
import { AbortScope, clock, type OutageTracker, problemOf, sleep, unlessAborted } from "@kova-feed/runtime";
import { ImageRepair, OwedList } from "../backfill/image-repair.ts";
import { type RelayLoads, relayLoads } from "../backfill/relay-loads.ts";
import { SnapshotWriter } from "../backfill/snapshot-writer.ts";
import { mayNotSeeShards } from "../shard-facts.ts";
import { BackgroundChecks } from "./background-checks.ts";
import { AFTER_WIPE, afterLostHistory, isHandedOver, type RelayCheckpoint, readRelayCheckpoint } from "./checkpoint.ts";
import { Checkpointer } from "./checkpointer.ts";
import type { ProcessContext, RelayContext } from "./context.ts";
import { EarlyImages } from "./early-images.ts";
import { enableMissingImages } from "./image-enabler.ts";
import { noteRelay } from "./known-relays.ts";
import { publishStream, type StreamEnd } from "./publish-stream.ts";
import { refuseForeignCheckpoint } from "./refusals.ts";
import { followRename } from "./renames.ts";
import { SendQueue } from "./send-queue.ts";
import { withFormer } from "./settings.ts";
import { SettingsChange } from "./settings-change.ts";
import { helloOfAll, placeNow, type Surroundings } from "./starting-place.ts";
import type { Translated } from "./translator.ts";
import { translatorFor } from "./translator-for.ts";

/** How long a clean stop waits for what is in flight. What is cut off is only sent again by the next holder. */
const WIND_DOWN_MS = 500;
/** An idle stream is heard from only when its wait ends, which is no lag. */
const IDLE_SLACK_MS = IDLE_WAIT_MS + 500;

const HANDING_OVER: Problem = {
  code: "BUSY",
  reason: "This relay is handing over to a router's.",
  fix: "If `kova-feed relay handover` is no longer running, run it again.",
};

export function lagSecondsSince(currentAsOfMs: number): number {
  return Math.max(0, Math.round((clock.wallTime() - currentAsOfMs - IDLE_SLACK_MS) / 1000));
}

export class RelaySession {
  publishing = false;
  readonly #context: ProcessContext;
  readonly #lease: Lease;
  readonly #scope: AbortScope;
  readonly #queue: SendQueue;
  readonly #outages: { mongo: OutageTracker; iggy: OutageTracker };
  readonly #checks: BackgroundChecks;
  readonly #owedSnapshots: OwedList;
  readonly #checkpointer: Checkpointer;
  readonly #settingsChange: SettingsChange;
  /** No earlier holder has published a write after this time. */
  #takenOverAt: ClusterTime | undefined;
  #failure: Problem | undefined;
  #stream: ChangeStream<Translated> | undefined;
  #snapshots: { writer: SnapshotWriter; loader: RelayLoads["loader"]; repair: ImageRepair } | undefined;

  constructor(context: ProcessContext, lease: Lease) {
    this.#context = context;
    this.#lease = lease;
    const { rewoundFrom, restored, begunAnew } = lease.takeover;
    // Iggy was restored from a backup, so what this relay published since then is gone, and must be published again.
    if (rewoundFrom) context.logger.warn({}, "Iggy has gone back to an earlier state. The relay goes back with it.");
    const checkpoint = readRelayCheckpoint(lease.checkpoint, relaySettingsOf(context.config));
    this.#checks = new BackgroundChecks(() => this.#contextFor(this.#latestSettings));
    this.#owedSnapshots = new OwedList(checkpoint.owedSnapshots);
    this.#outages = { mongo: context.mongoOutages.sibling(), iggy: context.iggyOutages.sibling() };
    this.#scope = new AbortScope(lease.lost);
    this.#queue = new SendQueue({
      store: context.store,
      outages: this.#outages.iggy,
      signal: this.#scope.signal,
      onConfirmed: (count) => {
        context.counts.published += count;
        this.#checkpointer.progressed();
      },
      permitted: () => {
        if (!lease.held) throw lease.lost.reason;
      },
      // A wiped register has a gap of its own.
      ends: restored || begunAnew ? undefined : checkpoint.ends,
      // A save loses the lease if its register went back too.
      beforeRecheck: () => lease.save(),
      logger: context.logger,
    });
    this.#checkpointer = new Checkpointer(checkpoint, lease, this.#queue);
    // A collection that was published only since the backup now has a break too.
    const undone = rewoundFrom ? readRelayCheckpoint(rewoundFrom, checkpoint.settings).settings : undefined;
    if (undone) this.#checkpointer.update({ former: withFormer(checkpoint.former, undone) });
    this.#settingsChange = new SettingsChange({
      context,
      checkpointer: this.#checkpointer,
      queue: this.#queue,
      outages: this.#outages,
      signal: this.#scope.signal,
    });
    lease.track(() => ({
      checkpoint: { ...this.#checkpoint, ends: this.#queue.ends, owedSnapshots: this.#owedSnapshots.saved },
      report: this.report,
    }));
  }

  get currentAsOfMs(): number {
    return this.#checkpointer.currentAsOfMs;
  }

  /** Iggy has confirmed every write up to this time. */
  get publishedThrough(): ClusterTime {
    return BigInt(this.#checkpoint.place.through);
  }

  get #checkpoint(): RelayCheckpoint {
    return this.#checkpointer.checkpoint;
  }

  get #latestSettings(): RelaySettings {
    return this.#checkpoint.next?.settings ?? this.#checkpoint.settings;
  }

  get report(): Report {
    const through = secondsOf(BigInt(this.#checkpoint.place.through));
    const { oldestOplogSeconds: oldest, imagesOff } = this.#checks;
    const warnings = [imagesOff, this.#snapshots?.repair.givenUp].filter((each) => each !== undefined);
    const outage = this.#context.primary.problem ?? this.#outages.iggy.problem ?? this.#outages.mongo.problem;
    const parts = [this.#queue, this.#stream, this.#checkpointer, ...Object.values(this.#snapshots ?? {})];
    const heldUp = parts.find((part) => part?.problem);
    return {
      problem: this.#failure ?? outage ?? heldUp?.problem ?? this.#problemAsShard,
      loadsFrom: this.#context.primary.isRouter ? "router" : "mongod",
      warnings: warnings.length > 0 ? warnings : undefined,
      lagSeconds: lagSecondsSince(this.currentAsOfMs),
      queued: this.#queue.length,
      oplogLeftSeconds: oldest && Math.max(0, through - oldest),
    };
  }

  get #problemAsShard(): Problem | undefined {
    if (this.#checkpoint.handover) return HANDING_OVER;
    return this.#context.primary.shardFacts.role === "blind shard" ? problemOf(mayNotSeeShards()) : undefined;
  }

  async run(): Promise<void> {
    const checks = this.#checks.run((requests) => this.#snapshots?.loader.asked(requests), this.#scope.signal);
    const watching = Promise.all([this.#endAtStepDown(), this.#endAfterLeaving(), checks]);
    try {
      await this.#prepare();
      while (!this.#lease.leaving.aborted)
        await this.#relayUnderSettings().catch((error) => this.#skipLostHistory(error));
    } catch (error) {
      if (this.#scope.signal.aborted || isFeedError(error, "LEASE_LOST")) return;
      this.#failure = problemOf(error);
      throw error;
    } finally {
      this.publishing = false;
      this.#queue[Symbol.dispose]();
      this.#scope[Symbol.dispose]();
      await watching;
    }
  }

  #contextFor(settings: RelaySettings): RelayContext {
    return { ...this.#context, settings, selection: new Selection(settings) };
  }

  async #prepare(): Promise<void> {
    const { name, config, primary, store, rules, redactionRules } = this.#context;
    const { signal } = this.#scope;
    const { restored, begunAnew } = this.#lease.takeover;
    await this.#outages.mongo
      .retry(() => refuseForeignCheckpoint(this.#context, this.#checkpoint, signal), signal)
      .catch((error) => this.#skipLostHistory(error));
    this.#checkpointer.update({ deployment: primary.deployment });
    if (restored || begunAnew) this.#checkpointer.update({ ...AFTER_WIPE, stoppedCleanly: undefined });
    if (primary.isRouter && !this.#checkpoint.place.shards) await this.#beginWholeTransactions();
    if (this.#checkpoint.stoppedCleanly) this.#takenOverAt = BigInt(this.#checkpoint.place.through);
    if (primary.deployment.shard)
      this.#checkpointer.update({ began: this.#checkpoint.began ?? this.#checkpoint.place.through });
    // The router's relay begins under the settings that were stored when the handover began.
    if (!this.#checkpoint.handover) await this.#settingsChange.offerOwn();
    const own = { name, members: primary.deployment.members, settings: this.#latestSettings };
    await this.#askIggy(() => noteRelay(store, own));
    await this.#askIggy(() => adoptBackfillRequest(store, name, this.#checkpoint));
    await this.#askIggy(() => rules.sync(redactionRules));
    if (config.images !== "enable") return;
    const options = {
      isFirstStart: this.#lease.entry.epoch === 1,
      outages: this.#outages.mongo,
      signal: this.#scope.signal,
    };
    if (await enableMissingImages(this.#contextFor(this.#latestSettings), options)) this.#checks.surveySoon();
  }

  /** For a checkpoint that was saved with each shard's part of a transaction at its own time, and its own position. */
  async #beginWholeTransactions(): Promise<void> {
    const { place, stoppedCleanly } = this.#checkpoint;
    const wholeAfter = place.wholeAfter ?? (stoppedCleanly ? place.through : String((await this.#hello()).now));
    this.#checkpointer.update({ place: { ...place, wholeAfter } });
  }

  /** Publishes until the lease is to be given up, until the present settings end, or until a handover. */
  async #relayUnderSettings(): Promise<void> {
    const { next, handover, place } = this.#checkpoint;
    if (isHandedOver(this.#checkpoint)) return this.#context.onHandedOver();
    if (handover && !handover.through) return this.#untilLeaving();
    if (next && BigInt(place.through) >= BigInt(next.after)) return this.#settingsChange.switchAt(place, next.settings);
    // Settings that wait were stored before the handover began.
    const end = next?.after ?? handover?.through;
    const { cause, lastLsn } = await this.#relay(end === undefined ? undefined : BigInt(end));
    const reached = this.#checkpoint.place;
    if (end !== undefined && cause === "until") {
      const ahead = this.#stream?.point.ahead;
      const point = { ...reached, through: end, lsn: Math.max(reached.lsn, lastLsn), ahead };
      return next ? this.#settingsChange.switchAt(point, next.settings) : this.#checkpointer.save({ place: point });
    }
    const hasCaughtUp = this.#takenOverAt !== undefined && BigInt(reached.through) >= this.#takenOverAt;
    if (hasCaughtUp && lastLsn <= reached.lsn) this.#checkpointer.update({ stoppedCleanly: true });
  }

  async #relay(until: ClusterTime | undefined): Promise<StreamEnd> {
    const context = this.#contextFor(this.#checkpoint.settings);
    const queue = this.#queue;
    const checkpointer = this.#checkpointer;
    const outages = this.#outages;
    const { client, selection, name } = context;
    const server = await this.#hello();
    this.#takenOverAt ??= server.now;
    const { checkpoint, save } = checkpointer;
    const prefix = headerPrefix(relayOrigin(name), checkpoint.generation);
    const earlyImages = new EarlyImages(context, this.#scope.signal);
    const translator = translatorFor(context, {
      prefix,
      onCreated: (ns) => earlyImages.created(ns),
      checks: this.#checks,
      owedSnapshots: this.#owedSnapshots,
      needsKeys: () => this.#snapshots?.loader.watchesWrites === true,
      signal: this.#scope.signal,
    });
    const writer = new SnapshotWriter({ context, viaRouter: server.router, prefix, queue, next: checkpoint.snapshots });
    const { loader, task } = relayLoads({ context, server, writer, queue, checkpointer, outages });
    const repair = new ImageRepair({ context, server, writer, queue, owed: this.#owedSnapshots, save });
    this.#snapshots = { writer, loader, repair };
    await loader.resume(loadsIn(checkpoint), lsnOf(checkpoint.place));
    await this.#publishOwedGap(loader);
    this.#stream = new ChangeStream<Translated>(checkpoint.place, {
      client,
      target: selection.target,
      outages: this.#outages.mongo,
      reads: server.router ? "whole cluster" : "replica set",
      until,
      mostHeldBytes: context.mostHeldBytes,
      keepsAll: false,
      valueOf: (event, lsn) => translator.valueOf(event, lsn),
      contextOf: (event) => translator.contextOf(event),
      readsOnlyContextOf: (ns) => !selection.has(ns),
      patienceMs: () => Math.min(loader.dueInMs, repair.dueInMs),
    });
    return publishStream({
      translator,
      earlyImages,
      queue,
      checkpointer,
      loader,
      until,
      stream: this.#stream,
      snapshotTasks: [repair, task],
      leaving: this.#lease.leaving,
      onBatch: () => this.#beforeBatch(),
      onNotice: async (notice, time) => {
        const { ns: from, to } = notice;
        if (from && to) await followRename(context, { from, to, time }, { outages, signal: queue.broken });
        this.#owedSnapshots.renamed(notice);
        await loader.noticed(notice);
      },
    });
  }

  async #beforeBatch(): Promise<void> {
    const { name, primary, rules, redactionRules, logger } = this.#context;
    if (rules.isStale) await this.#askIggy(() => rules.sync(redactionRules));
    const { deployment } = primary;
    if (deployment !== this.#checkpoint.deployment) this.#checkpointer.update({ deployment });
    if (!this.publishing) logger.info({ name }, "publishing");
    this.publishing = true;
  }

  #askIggy(call: () => Promise<void>): Promise<void> {
    const { signal } = this.#scope;
    return this.#outages.iggy.retry(() => unlessAborted(call(), signal), signal);
  }

  async #skipLostHistory(error: unknown): Promise<void> {
    if (!isFeedError(error, "HISTORY_LOST") || this.#context.config.on_history_lost !== "skip") throw error;
    await this.#queue.flushed();
    const server = await this.#hello();
    const place = await placeNow(server, this.#surroundings, this.#checkpoint.place.lsn);
    const message = `${error.reason} Writes from then until now are missing.`;
    this.#context.logger.error({ fromLsn: lsnOf(this.#checkpoint.place) }, message);
    await this.#checkpointer.save(afterLostHistory(this.#checkpoint, message, place, server));
  }

  async #publishOwedGap(loader: RelayLoads["loader"]): Promise<void> {
    const { owedGap, place, generation } = this.#checkpoint;
    if (!owedGap) return;
    const lsn = lsnOf(place);
    const gap = { kind: "gap", lsn, ...owedGap } as const;
    this.#queue.push(standaloneNotice(gap, `${this.#context.name} ${generation} ${lsn}`));
    await loader.noticed(gap);
    await this.#queue.flushed();
    await this.#checkpointer.save({ owedGap: undefined });
  }

  async #endAtStepDown(): Promise<void> {
    const { primary, logger } = this.#context;
    if (!(await primary.changed.until(() => !primary.open, this.#scope.signal))) return;
    logger.info({}, "Standing by: there is no primary for this relay.");
    this.#end("Its MongoDB member is no longer primary.");
  }

  async #untilLeaving(): Promise<void> {
    using leaving = new AbortScope(this.#lease.leaving, this.#scope.signal);
    if (!leaving.signal.aborted) await once(leaving.signal, "abort");
  }

  async #endAfterLeaving(): Promise<void> {
    await this.#untilLeaving();
    await sleep(WIND_DOWN_MS, this.#scope.signal);
    this.#end("It is stopping.");
  }

  #end(why: string): void {
    this.#lease.leave();
    this.#scope.abort(new FeedError("LEASE_LOST", `The relay gives up its lease. ${why}`, "Another takes over."));
  }

  #hello(): Promise<Hello> {
    return helloOfAll(this.#surroundings);
  }

  get #surroundings(): Surroundings {
    const { settings } = this.#checkpoint;
    return { client: this.#context.client, settings, outages: this.#outages.mongo, signal: this.#scope.signal };
  }
}
