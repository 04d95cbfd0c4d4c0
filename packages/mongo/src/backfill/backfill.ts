import { FeedError, isFeedError, type Notice, type Problem } from "@kova-feed/protocol";
import {
  type BackfillProgress,
  type BackfillRequest,
  problemOf,
  type RelayCheckpoint,
  type StreamPlace,
  splitNamespace,
  Trouble,
} from "@kova-feed/protocol/internal";
import { loneNotice } from "@kova-feed/publisher/internal";
import type { ClusterTime } from "../cluster-time.ts";
import { listCollections } from "../collections.ts";
import { run } from "../command.ts";
import { type Hello, hello } from "../hello.ts";
import type { Pipe } from "./pipe.ts";
import type { Setup } from "./setup.ts";
import { CHUNK_BYTES, isShard } from "./snapshot.ts";
import { lsnOf, type SnapshotWriter } from "./snapshot-writer.ts";
import { findWitness, isWiped } from "./witness.ts";

const MAX_CHUNK = 1_000;
const CHECK_TOPIC_EVERY_MS = 2_000;
const RETRY_AFTER_MS = 1_000;

const START_AGAIN = "Run the backfill again.";

function refuse(reason: string, fix: string): FeedError {
  return new FeedError("BACKFILL_FAILED", reason, fix);
}

export interface BackfillOptions {
  setup: Setup;
  /** As it was when the lease was taken. */
  server: Hello;
  writer: SnapshotWriter;
  pipe: Pipe;
  checkpoint: RelayCheckpoint;
  save(change: Partial<RelayCheckpoint>): Promise<void>;
}

/**
 * Publishes a collection in chunks, each read at the stream's place and sent right there, so that no snapshot record
 * can follow a newer change. Each chunk is saved before the next, so that a successor numbers its records alike.
 */
export class Backfill {
  readonly #options: BackfillOptions;
  readonly #trouble: Trouble;
  #request: BackfillRequest | undefined;
  #progress: BackfillProgress | undefined;
  #fitting = 16;
  #dueAtMs = 0;
  #topicCheckedAtMs = -Infinity;
  /** Set after the last chunk. It is not saved: a successor reads that chunk again. */
  #ending: { progress: BackfillProgress; readBy: ClusterTime } | undefined;

  constructor(options: BackfillOptions) {
    this.#options = options;
    this.#progress = options.checkpoint.backfill;
    this.#trouble = new Trouble(options.setup.logger, "The backfill is no longer held up.");
  }

  get problem(): Problem | undefined {
    return this.#trouble.problem;
  }

  /** Infinity when there is nothing to do. */
  get dueInMs(): number {
    const pending = this.#request && (this.#request.id !== this.#progress?.id || this.#progress.state === "running");
    return pending ? this.#dueAtMs - performance.now() : Infinity;
  }

  asked(request: BackfillRequest | undefined): void {
    // With its request lost, a running backfill still goes on to its end.
    this.#request =
      request ?? this.#request ?? (this.#progress && { v: 1, id: this.#progress.id, ns: this.#progress.ns });
  }

  /** Call before the stream is read, since a copy would get snapshots of a collection and none of its changes. */
  async endIfUnpublished(place: StreamPlace): Promise<void> {
    const refusal = this.#running && this.#unpublished(this.#running.ns);
    if (refusal) await this.#abandon(lsnOf(place), refusal);
  }

  /** Call before the checkpoint passes a notice. What is published so far may no longer be the collection's. */
  async noticed({ kind, ns, to, lsn }: Notice): Promise<void> {
    const own = this.#running?.ns;
    if (own === undefined || (kind !== "gap" && ns !== own && to !== own)) return;
    await this.#abandon(lsn, refuse(`A ${kind} came during the backfill of ${own}.`, START_AGAIN));
  }

  /** Call when nothing beyond `place` has been published. */
  async step(place: StreamPlace): Promise<void> {
    const { server, pipe } = this.#options;
    const request = this.#request as BackfillRequest;
    // Until the stream has caught up with the last holder, readers would take new records for repeats of its own.
    if (BigInt(place.through) < server.now) return this.#pause(50);
    const running = this.#running;
    try {
      if (running && running.id !== request.id) throw refuse("Another backfill replaced this one.", "Follow that one.");
      this.#requireRedaction(request);
      if (!running) await this.#begin(request, place);
      else if (this.#ending) await this.#end(this.#ending, place);
      else await this.#chunk(running, place, request.rate);
      this.#trouble.cleared();
    } catch (error) {
      pipe.broken.throwIfAborted();
      if (isFeedError(error, "LEASE_LOST")) throw error;
      if (isFeedError(error) && error.retriable) return this.#holdUp(request, error);
      if (running) return this.#abandon(lsnOf(place), error);
      await this.#fail({ ...request, published: 0, estimated: 0 }, error);
    }
  }

  get #running(): BackfillProgress | undefined {
    return this.#progress?.state === "running" ? this.#progress : undefined;
  }

  #unpublished(ns: string): FeedError | undefined {
    const { selection, redaction } = this.#options.setup;
    if (selection.has(ns) && !redaction.withholds(ns)) return undefined;
    return refuse(`The relay does not publish ${ns}.`, "Check its include and exclude.");
  }

  /** A relay reads its rules once, so whoever asks may know of newer ones. */
  #requireRedaction({ ns, redact = [] }: BackfillRequest): void {
    const shown = redact.filter((path) => !this.#options.setup.redaction.removes(ns, path));
    if (shown.length === 0) return;
    const reason = `The running relay does not redact ${shown.join(", ")} in ${ns}, as this command's config does.`;
    throw refuse(reason, "Restart every relay with that [feed.redact], then run the backfill again.");
  }

  async #begin({ id, ns }: BackfillRequest, place: StreamPlace): Promise<void> {
    const { setup, server, pipe } = this.#options;
    const { db, coll } = splitNamespace(ns);
    const refusal = this.#unpublished(ns);
    if (refusal) throw refusal;
    // A shard holds only part of the collection, and may hold documents that it no longer owns.
    if (!server.router && (await isShard(setup.client, ns, pipe.broken))) {
      throw refuse("A shard's own relay cannot backfill.", "Use a relay with via_router; see docs/operations.md.");
    }
    const listed = await listCollections(setup.client, db, { name: coll }, pipe.broken).catch((error) => {
      if (!isFeedError(error, "FORBIDDEN")) throw error;
    });
    if (listed && listed[0]?.type !== "collection") throw refuse(`There is no collection ${ns}.`, "Check the name.");
    const { n } = await run(setup.client.db(db), { count: coll }, { action: `read ${ns}`, signal: pipe.broken });
    const progress = { id, ns, state: "running", published: 0, estimated: Math.max(0, Number(n)) } as const;
    this.#notify(progress, lsnOf(place), "backfill_start", {});
    this.#options.writer.skipUnsaved();
    await this.#save(progress);
  }

  async #chunk(progress: BackfillProgress, place: StreamPlace, rate = Infinity): Promise<void> {
    const { setup, writer, pipe } = this.#options;
    const { ns } = progress;
    const startedAtMs = performance.now();
    if (startedAtMs - this.#topicCheckedAtMs >= CHECK_TOPIC_EVERY_MS) await this.#requireSameTopic(progress);
    const count = Math.min(this.#fitting, Math.ceil(rate / 5));
    const { documents, lastId } = await writer.read(place, { ns, lastId: progress.lastId, count });
    const readBy = lastId ? undefined : (await hello(setup.client, pipe.broken)).now;
    writer.publish(place, ns, documents);
    const sizeBytes = documents.reduce((sum, { length }) => sum + length, 1);
    this.#fitting = Math.max(1, Math.min(MAX_CHUNK, Math.floor((CHUNK_BYTES * documents.length) / sizeBytes)));
    this.#dueAtMs = startedAtMs + (documents.length / rate) * 1000;
    await pipe.flushed();
    const witness = progress.witness ?? (await this.#askIggy(() => findWitness(setup.store.records)));
    const further = { ...progress, published: progress.published + documents.length, witness };
    if (readBy === undefined) await this.#save({ ...further, lastId: lastId?.toString("base64") });
    else this.#ending = { progress: further, readBy };
  }

  /** MongoDB 6.0 reads a collection that has just gone as empty, so the stream must first have had its say. */
  async #end(
    { progress, readBy }: { progress: BackfillProgress; readBy: ClusterTime },
    place: StreamPlace,
  ): Promise<void> {
    if (BigInt(place.through) < readBy) return this.#pause(50);
    await this.#requireSameTopic(progress);
    this.#notify(progress, lsnOf(place), "backfill_end", { count: progress.published });
    await this.#save({ ...progress, state: "done", lastId: undefined, witness: undefined });
  }

  async #requireSameTopic({ ns, published, witness }: BackfillProgress): Promise<void> {
    this.#topicCheckedAtMs = performance.now();
    const { records } = this.#options.setup.store;
    if (witness ? await this.#askIggy(() => isWiped(records, witness)) : published > 0) {
      throw refuse(`The topic was deleted during the backfill of ${ns}.`, START_AGAIN);
    }
  }

  #askIggy<T>(ask: () => Promise<T>): Promise<T> {
    return this.#options.setup.iggyTrouble.retry(ask, this.#options.pipe.broken);
  }

  async #abandon(lsn: number, error: unknown): Promise<void> {
    const running = this.#running as BackfillProgress;
    this.#notify(running, lsn, "backfill_end", { reason: "failed", message: problemOf(error).reason });
    await this.#fail(running, error);
  }

  #fail({ id, ns, published, estimated }: Omit<BackfillProgress, "state">, error: unknown): Promise<void> {
    this.#trouble.cleared();
    return this.#save({ id, ns, published, estimated, state: "failed", problem: problemOf(error) });
  }

  #holdUp({ ns }: BackfillRequest, { code, reason, fix }: FeedError): void {
    this.#trouble.failed(new FeedError(code, `The backfill of ${ns} is held up. ${reason}`, fix));
    this.#pause(RETRY_AFTER_MS);
  }

  #notify({ id, ns }: BackfillProgress, lsn: number, kind: Notice["kind"], more: Partial<Notice>): void {
    const notice = { kind, ns, lsn, ...more };
    this.#options.setup.logger.info({ notice }, `${kind} ${ns}`);
    this.#options.pipe.push(loneNotice(notice, `${kind} ${id}`));
  }

  async #save(backfill: BackfillProgress): Promise<void> {
    await this.#options.pipe.flushed();
    this.#progress = backfill;
    this.#ending = undefined;
    await this.#options.save({ backfill, snapshots: this.#options.writer.next });
  }

  #pause(ms: number): void {
    this.#dueAtMs = performance.now() + ms;
  }
}
