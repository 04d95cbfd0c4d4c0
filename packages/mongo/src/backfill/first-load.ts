/**
 * Serves `from: "snapshot"`: a backfill from which a group can take each document exactly once. Two rules make that so.
 *
 * A chunk counts only once the checkpoint says so, and nothing else is published until then. A successor first tells in
 * a notice how many count, so readers can throw away a chunk that was cut off.
 * Every change in between is marked with whether a later chunk will include it.
 */

import type { ClusterTime, Hello, ResumePoint } from "@kova-feed/change-stream";
import { hello, lsnOf } from "@kova-feed/change-stream";
import type { LoadMark, LoadProgress, LoadRequest } from "@kova-feed/log";
import {
  changeLoadRequests,
  formatHeader,
  headerPrefix,
  queuedNotice,
  readLoadRequests,
  relayOrigin,
} from "@kova-feed/log";
import type { Notice, Problem } from "@kova-feed/protocol";
import { clock, OutageTracker, problemOf } from "@kova-feed/runtime";
import type { RelayCheckpoint } from "../relay/checkpoint.ts";
import type { RelayContext } from "../relay/context.ts";
import type { SendQueue } from "../relay/send-queue.ts";
import type { KeyedWrite } from "../relay/translator.ts";
import { type Chunk, comeAfter, countDocuments, countFitting, FIRST_CHUNK } from "./chunk.ts";
import { collectionsOf, countReadable, isLoaded, mayServe, requirePublished } from "./load-plan.ts";
import { Schedule, type SnapshotTask } from "./schedule.ts";
import { SettlingChunk } from "./settling-chunk.ts";
import type { SnapshotWriter } from "./snapshot-writer.ts";

const RETRY_REFUSED_AFTER_MS = 5_000;
/** Through a router each chunk waits for the stream, which an idle shard holds up for ten seconds, so it is larger. */
const ROUTED_CHUNK = { documents: 50_000, sizeBytes: 16 * 2 ** 20 };

export interface FirstLoadOptions {
  context: RelayContext;
  /** As it was when the lease was taken. */
  server: Hello;
  writer: SnapshotWriter;
  queue: SendQueue;
  outages: { mongo: OutageTracker; iggy: OutageTracker };
  checkpoint: RelayCheckpoint;
  save(change: Partial<RelayCheckpoint>): Promise<void>;
  /** False while an ordinary backfill runs. */
  mayBegin(): boolean;
}

export class FirstLoad implements SnapshotTask {
  readonly #options: FirstLoadOptions;
  readonly #schedule: Schedule;
  readonly #notBeforeMs = new Map<string, number>();
  #requests: LoadRequest[] = [];
  #progress: LoadProgress | undefined;
  /** Every write after this time is read with its key. */
  #keysKeptAfter: ClusterTime | "asking" | undefined;
  #fitting = FIRST_CHUNK;
  #notices = 0;
  #settling: SettlingChunk | undefined;

  constructor(options: FirstLoadOptions) {
    this.#options = options;
    this.#progress = options.checkpoint.load;
    this.#schedule = new Schedule(new OutageTracker(options.context.logger, "The first load goes on."), options.queue);
  }

  get running(): boolean {
    return this.#progress !== undefined;
  }

  /** Copying each write's key costs time, so it is done only around a load. */
  get needsKeys(): boolean {
    return this.running || this.#keysKeptAfter !== undefined;
  }

  get problem(): Problem | undefined {
    return this.#schedule.outages.problem;
  }

  get dueInMs(): number {
    return this.running || (this.#next && this.#options.mayBegin()) ? this.#schedule.dueInMs : Infinity;
  }

  asked(requests: LoadRequest[]): void {
    this.#requests = requests.filter(({ done }) => !done);
    if (this.#requests.length === 0) this.#keysKeptAfter = undefined;
    for (const id of this.#notBeforeMs.keys())
      if (!requests.some((each) => each.id === id)) this.#notBeforeMs.delete(id);
  }

  /** Call before the stream is read. */
  async resume(point: ResumePoint): Promise<void> {
    if (this.#progress) await this.#takeUp(this.#progress, point);
  }

  /** The marks for the next changes to be published. None if the load has had to be given up. */
  async marksFor(writes: readonly (KeyedWrite | undefined)[], lsn: number): Promise<LoadMark[]> {
    const progress = this.#progress as LoadProgress;
    const { ns: current, patterns, lastId } = progress;
    const own = writes.filter((write): write is KeyedWrite => write !== undefined && write.ns === current);
    let unread: Set<KeyedWrite>;
    try {
      unread = lastId ? await this.#beyond(Buffer.from(lastId, "base64"), own) : new Set(own);
      const settling = this.#settling;
      const later = settling?.lastId && (await this.#beyond(settling.lastId, [...unread]));
      for (const write of unread) if (!later?.has(write)) settling?.apply(write);
    } catch (error) {
      this.#options.queue.broken.throwIfAborted();
      await this.#finish(progress, lsn, error);
      return [];
    }
    const isCovered = (write: KeyedWrite) =>
      unread.has(write) || (!!current && write.ns > current && isLoaded(this.#options.context, patterns, write.ns));
    return writes.map((write) => markOf(progress, write !== undefined && isCovered(write)));
  }

  async step(point: ResumePoint): Promise<void> {
    // Until the stream has caught up with the last holder, readers would take new records for repeats of its own.
    if (this.#schedule.waitsFor(this.#options.server.now, point)) return;
    const [progress, request] = [this.#progress, this.#next];
    try {
      if (progress?.ns) await this.#chunk(progress, progress.ns, point);
      else if (progress) await this.#finish(progress, lsnOf(point));
      else if (request && this.#options.mayBegin()) await this.#begin(request, point);
      this.#schedule.outages.cleared();
    } catch (error) {
      if (this.#schedule.putsOff(error, "A group's first load is held up.")) return;
      this.#schedule.outages.cleared();
      if (this.#progress) await this.#finish(this.#progress, lsnOf(point), error);
      else if (request) await this.#refuse(request, problemOf(error));
    }
  }

  get #next(): LoadRequest | undefined {
    return this.#requests.find(({ id }) => (this.#notBeforeMs.get(id) ?? 0) <= clock.now());
  }

  async #beyond(lastId: Buffer, writes: KeyedWrite[]): Promise<Set<KeyedWrite>> {
    const [{ context, queue, outages }, [first]] = [this.#options, writes];
    if (!first) return new Set();
    const question = { ns: first.ns, ids: writes.map(({ id }) => id), lastId, signal: queue.broken };
    const answers = await outages.mongo.retry(() => comeAfter(context.client, question), queue.broken);
    return new Set(writes.filter((_, index) => answers[index]));
  }

  async #begin({ id, patterns }: LoadRequest, point: ResumePoint): Promise<void> {
    const { context, server, queue } = this.#options;
    const signal = queue.broken;
    if (typeof this.#keysKeptAfter !== "bigint") {
      this.#keysKeptAfter = "asking";
      this.#keysKeptAfter = (await hello(context.client, signal)).now;
    }
    const keptAfter = this.#keysKeptAfter;
    if (this.#schedule.waitsFor(keptAfter, point)) return;
    const isOpen = (await readLoadRequests(context.loadRequests)).some((each) => each.id === id && !each.done);
    if (!isOpen || !(await mayServe(context, server))) return this.#putOff(id);
    requirePublished(context, patterns);
    const collections = await collectionsOf(context, patterns, signal);
    const counts = await countReadable(context, server, collections, signal);
    const [[ns], [estimated = 0], total] = [collections, counts, counts.reduce((sum, count) => sum + count, 0)];
    if (this.#keysKeptAfter !== keptAfter) return;
    await this.#takeUp({ id, patterns, ns, published: 0, estimated, total, attempt: 0, chunks: 0 }, point);
  }

  async #takeUp(progress: LoadProgress, point: ResumePoint): Promise<void> {
    // By the clock, so that it also rises past what a restore of Iggy has taken back.
    const attempt = Math.max(progress.attempt + 1, Math.floor(clock.wallTime()));
    this.#options.writer.skipUnsaved();
    await this.#save({ ...progress, attempt });
    this.#announce({ ...progress, attempt }, lsnOf(point));
  }

  async #chunk(progress: LoadProgress, ns: string, point: ResumePoint): Promise<void> {
    const { context, writer, queue } = this.#options;
    requirePublished(context, progress.patterns);
    const chunk = this.#options.server.router
      ? await this.#settled(progress, ns, point)
      : await this.#read(ns, progress.lastId, point);
    if (!chunk) return;
    const { documents, lastId } = chunk;
    const [published, chunks] = [progress.published + documents.length, progress.chunks + 1];
    // All that can fail comes first: once published, a chunk must count or the session end.
    const further: LoadProgress = lastId
      ? { ...progress, chunks, published, lastId: lastId.toString("base64"), ended: undefined }
      : { ...progress, chunks, ...(await this.#after(progress, ns)), ended: { ns, count: published } };
    writer.publish(point, ns, documents, markOf(progress, false));
    await queue.flushed();
    await this.#save(further);
    if (!lastId) this.#announce(further, lsnOf(point));
  }

  async #read(ns: string, lastId: string | undefined, point: ResumePoint): Promise<Chunk> {
    const chunk = await this.#options.writer.read(point, { ns, lastId, count: this.#fitting });
    this.#fitting = chunk.lastId ? countFitting(chunk.documents) : FIRST_CHUNK;
    return chunk;
  }

  /** Undefined until the stream has passed the end of the read. */
  async #settled(progress: LoadProgress, ns: string, point: ResumePoint): Promise<Chunk | undefined> {
    const { context, queue } = this.#options;
    if (!this.#settling) {
      const documents: Buffer[] = [];
      let lastId: Buffer | undefined =
        progress.lastId === undefined ? undefined : Buffer.from(progress.lastId, "base64");
      let sizeBytes = 0;
      do {
        const chunk = await this.#read(ns, lastId?.toString("base64"), point);
        documents.push(...chunk.documents);
        for (const { length } of chunk.documents) sizeBytes += length;
        lastId = chunk.lastId;
      } while (lastId && documents.length < ROUTED_CHUNK.documents && sizeBytes < ROUTED_CHUNK.sizeBytes);
      this.#settling = new SettlingChunk({ documents, lastId }, (await hello(context.client, queue.broken)).now);
    }
    return this.#schedule.waitsFor(this.#settling.readBy, point) ? undefined : this.#settling;
  }

  async #after(
    { patterns }: LoadProgress,
    done: string,
  ): Promise<Pick<LoadProgress, "ns" | "lastId" | "published" | "estimated">> {
    const { context, queue } = this.#options;
    const ns = (await collectionsOf(context, patterns, queue.broken)).find((each) => each > done);
    const estimated = ns ? await countDocuments(context.client, ns, queue.broken) : 0;
    return { ns, lastId: undefined, published: 0, estimated };
  }

  #announce(progress: LoadProgress, lsn: number): void {
    const { ns, lastId, patterns, ended = ns ? undefined : { ns: patterns[0] as string, count: 0 } } = progress;
    if (ended) this.#notify(progress, { kind: "backfill_end", ...ended, lsn }, !ns);
    if (ns) this.#notify(progress, { kind: lastId ? "backfill_resume" : "backfill_start", ns, lsn });
  }

  #notify({ id, attempt, chunks, total }: LoadProgress, notice: Notice, last = false): void {
    const { context, queue } = this.#options;
    const load = { id, origin: relayOrigin(context.name), attempt, chunks, total, last: last || undefined };
    context.logger.info({ notice }, `${notice.kind} ${notice.ns}`);
    // Each attempt is a generation, so readers drop a deposed relay's late notice, and miss none that it left unconfirmed.
    const header = formatHeader(headerPrefix(`h${id}`, attempt), ++this.#notices, 0, clock.wallTime());
    queue.push(queuedNotice({ ...notice, load }, header));
  }

  /** With an `error`, the group gets a gap for what is missing. */
  async #finish(progress: LoadProgress, lsn: number, error?: unknown): Promise<void> {
    const { id, ns } = progress;
    if (error !== undefined) {
      const message = problemOf(error).reason;
      this.#notify(progress, { kind: "backfill_end", ns, lsn, reason: "failed", message }, true);
    }
    await this.#options.queue.flushed();
    await this.#amendRequest(id, { done: true, problem: undefined });
    this.#putOff(id);
    await this.#save(undefined);
  }

  async #refuse(request: LoadRequest, problem: Problem): Promise<void> {
    this.#putOff(request.id);
    if (problem.reason === request.problem?.reason) return;
    this.#options.context.logger.warn({ group: request.group }, `A load must wait. ${problem.reason} ${problem.fix}`);
    await this.#amendRequest(request.id, { problem });
  }

  #putOff(id: string): void {
    this.#notBeforeMs.set(id, clock.now() + RETRY_REFUSED_AFTER_MS);
  }

  #amendRequest(id: string, change: Partial<LoadRequest>): Promise<void> {
    const { context, queue, outages } = this.#options;
    const amend = (requests: LoadRequest[]) => requests.map((each) => (each.id === id ? { ...each, ...change } : each));
    return outages.iggy.retry(() => changeLoadRequests(context.loadRequests, amend), queue.broken);
  }

  /** The resume point is saved with it, so that a successor marks each change as this relay does. */
  async #save(load: LoadProgress | undefined): Promise<void> {
    const { queue, writer, save } = this.#options;
    await queue.flushed();
    this.#progress = load;
    this.#settling = undefined;
    await save({ load, snapshots: writer.next });
  }
}

function markOf({ id, attempt, chunks }: LoadProgress, covered: boolean): LoadMark {
  return { id, attempt, chunks, covered };
}
