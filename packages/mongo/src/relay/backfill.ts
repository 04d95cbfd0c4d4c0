import { FeedError, isFeedError, type Notice, type Problem } from "@kova-feed/protocol";
import {
  type BackfillProgress,
  type BackfillRequest,
  formatHeader,
  problemOf,
  type RelayCheckpoint,
  type StreamPlace,
  splitNamespace,
  Trouble,
} from "@kova-feed/protocol/internal";
import { loneNotice } from "@kova-feed/publisher/internal";
import { lsnAt } from "../cluster-time.ts";
import { listCollections } from "../collections.ts";
import { run } from "../command.ts";
import type { Hello } from "../hello.ts";
import { RawEncoder } from "../stream/translation.ts";
import type { Pipe } from "./pipe.ts";
import type { Setup } from "./setup.ts";
import { CHUNK_BYTES, isShard, readChunk } from "./snapshot.ts";

/** Snapshot records come after every event of an lsn. */
const FIRST_ORDINAL = 2 ** 32;
const MAX_CHUNK = 1_000;
const RETRY_AFTER_MS = 1_000;

const START_AGAIN = "Run the backfill again.";

function refuse(reason: string, fix: string): FeedError {
  return new FeedError("BACKFILL_FAILED", reason, fix);
}

function lsnOf({ through, lsn }: StreamPlace): number {
  return lsnAt(BigInt(through), lsn);
}

export interface BackfillOptions {
  setup: Setup;
  /** As it was when the lease was taken. */
  server: Hello;
  source: string;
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
  readonly #encoder = new RawEncoder();
  readonly #trouble: Trouble;
  #request: BackfillRequest | undefined;
  #progress: BackfillProgress | undefined;
  #snapshots: number;
  #fitting = 16;
  #dueAtMs = 0;
  #wipesAtStart: number;

  constructor(options: BackfillOptions) {
    this.#options = options;
    this.#progress = options.checkpoint.backfill;
    this.#snapshots = options.checkpoint.snapshots;
    this.#trouble = new Trouble(options.setup.logger, "The backfill is no longer held up.");
    this.#wipesAtStart = options.pipe.wipes;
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
      await (running ? this.#chunk(running, place, request.rate) : this.#begin(request, place));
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
    await this.#save(progress);
    this.#wipesAtStart = pipe.wipes;
  }

  async #chunk(progress: BackfillProgress, place: StreamPlace, rate = Infinity): Promise<void> {
    const { setup, server, source, pipe } = this.#options;
    const { ns } = progress;
    const startedAtMs = performance.now();
    const at = BigInt(place.through);
    const { documents, lastId } = await readChunk(setup.client, {
      ns,
      at,
      after: progress.lastId === undefined ? undefined : Buffer.from(progress.lastId, "base64"),
      count: Math.min(this.#fitting, Math.ceil(rate / 5)),
      viaRouter: server.router,
      signal: pipe.broken,
    });
    const [lsn, hidden] = [lsnOf(place), setup.redaction.hiddenIn(ns)];
    let sizeBytes = 1;
    for (const document of documents) {
      const { payload, beforeAt } = this.#encoder.encodeStored(ns, document, lsn, hidden);
      const header = formatHeader(source, place.lsn, FIRST_ORDINAL + this.#snapshots++, Date.now());
      pipe.push({ payload, beforeAt, header });
      sizeBytes += document.length;
    }
    this.#fitting = Math.max(1, Math.min(MAX_CHUNK, Math.floor((CHUNK_BYTES * documents.length) / sizeBytes)));
    this.#dueAtMs = startedAtMs + (documents.length / rate) * 1000;
    const published = progress.published + documents.length;
    await pipe.flushed();
    if (pipe.wipes > this.#wipesAtStart)
      throw refuse(`The topic was deleted during the backfill of ${ns}.`, START_AGAIN);
    if (!lastId) this.#notify(progress, lsn, "backfill_end", { count: published });
    await this.#save({
      ...progress,
      published,
      state: lastId ? "running" : "done",
      lastId: lastId?.toString("base64"),
    });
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
    await this.#options.save({ backfill, snapshots: this.#snapshots });
  }

  #pause(ms: number): void {
    this.#dueAtMs = performance.now() + ms;
  }
}
