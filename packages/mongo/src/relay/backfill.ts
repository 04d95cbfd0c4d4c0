import { FeedError, isFeedError, type Notice } from "@kova-feed/protocol";
import {
  type BackfillProgress,
  type BackfillRequest,
  formatHeader,
  problemOf,
  type RelayCheckpoint,
  type StreamPlace,
  splitNamespace,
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
  #request: BackfillRequest | undefined;
  #progress: BackfillProgress | undefined;
  #snapshots: number;
  #fitting = 16;
  #dueAtMs = 0;

  constructor(options: BackfillOptions) {
    this.#options = options;
    this.#progress = options.checkpoint.backfill;
    this.#snapshots = options.checkpoint.snapshots;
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

  /** Call when nothing beyond `place` has been published. */
  async step(place: StreamPlace): Promise<void> {
    const { server, pipe } = this.#options;
    const request = this.#request as BackfillRequest;
    // Until the stream has caught up with the last holder, readers would take new records for repeats of its own.
    if (BigInt(place.through) < server.now) return this.#pause(50);
    const running = this.#progress?.state === "running" ? this.#progress : undefined;
    try {
      await (running ? this.#chunk(running, place, request.rate) : this.#begin(request, place));
    } catch (error) {
      pipe.broken.throwIfAborted();
      if (isFeedError(error, "LEASE_LOST")) throw error;
      if (isFeedError(error) && error.retriable) return this.#pause(RETRY_AFTER_MS);
      const { id, ns, published, estimated } = running ?? { ...request, published: 0, estimated: 0 };
      const problem = problemOf(error);
      if (running) this.#notify(running, place, "backfill_end", { reason: "failed", message: problem.reason });
      await this.#save({ id, ns, published, estimated, state: "failed", problem });
    }
  }

  async #begin({ id, ns }: BackfillRequest, place: StreamPlace): Promise<void> {
    const { setup, server, pipe } = this.#options;
    const { db, coll } = splitNamespace(ns);
    const refuse = (reason: string, fix: string) => new FeedError("BACKFILL_FAILED", reason, fix);
    if (!setup.selection.has(ns) || setup.redaction.withholds(ns)) {
      throw refuse(`The relay does not publish ${ns}.`, "Check its include and exclude.");
    }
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
    this.#notify(progress, place, "backfill_start", {});
    await this.#save(progress);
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
    const [lsn, hidden] = [lsnAt(at, place.lsn), setup.redaction.hiddenIn(ns)];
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
    if (!lastId) this.#notify(progress, place, "backfill_end", { count: published });
    await this.#save({
      ...progress,
      published,
      state: lastId ? "running" : "done",
      lastId: lastId?.toString("base64"),
    });
  }

  #notify({ id, ns }: BackfillProgress, place: StreamPlace, kind: Notice["kind"], more: Partial<Notice>): void {
    const notice = { kind, ns, lsn: lsnAt(BigInt(place.through), place.lsn), ...more };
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
