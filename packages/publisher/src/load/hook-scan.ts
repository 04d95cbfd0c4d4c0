/**
 * One pass over a collection of a hook's server. Each read runs beside the feed, so a slow one delays no record. Its chunk
 * is ready once the feed has passed it, and then takes in the writes that were sent meanwhile.
 */

import type { LoadChunk, LoadMark, Scan, ScanOptions } from "@kova-feed/log";
import type { Json } from "@kova-feed/protocol";
import { AbortScope, settlesWithin } from "@kova-feed/runtime";
import { type Document, Overlay } from "./overlay.ts";
import type { SentWrite } from "./sent-write.ts";
import { fault, type Place, placeAt, type Scanned, type Server } from "./server.ts";

const FIRST_LIMIT = 100;
const MOST_DOCUMENTS = 2_000;
/** Encoding a chunk holds the server's thread for a few milliseconds. */
const CHUNK_BYTES = 2 ** 20;
/** A quick read is published in the same turn. */
const WAIT_FOR_READ_MS = 10;
const MOST_STALE_READS = 5;

/** The hook's queue, as a load sees it. */
export interface Commits {
  /** The start of a header. It changes each time that the node becomes primary. */
  prefix(): string;
  /** Gives a function that tells whether all that has been committed so far has been sent. */
  barrier(): () => boolean;
  /** Resolves once the server has handed over its commits up to this lsn. */
  handedOver(lsn: number, signal: AbortSignal): Promise<void>;
}

export interface HookScanOptions extends ScanOptions {
  ns: string;
  server: Server;
  commits: Commits;
  signal: AbortSignal;
  encode(documents: readonly Document[], lsn: number): Buffer[];
  publish(documents: readonly Document[], lsn: number, marks: readonly LoadMark[]): void;
}

interface Read {
  prefix: string;
  overlay: Overlay;
  answer: Promise<Scanned & { hasPassed(): boolean }>;
}

export class HookScan implements Scan<SentWrite> {
  readonly #options: HookScanOptions;
  readonly #scope: AbortScope;
  /** The only ones that are wanted, spelt as in a record. */
  readonly #ids: Set<string> | undefined;
  #after: Place | undefined;
  #read: Read | undefined;
  #limit = FIRST_LIMIT;
  #staleReads = 0;

  constructor(options: HookScanOptions) {
    this.#options = options;
    this.#scope = new AbortScope(options.signal);
    this.#ids = options.ids && new Set(options.ids.map((id) => recordIdText(id as Json)));
  }

  async next(mostDocuments: number): Promise<LoadChunk | undefined> {
    const { after, commits } = this.#options;
    if (after !== undefined) this.#after ??= await placeAt(after);
    // As a follower, the node has applied writes that the hook was not given.
    if (this.#read?.prefix !== commits.prefix()) this.#read = this.#beginRead(Math.min(this.#limit, mostDocuments));
    const { answer, overlay, prefix } = this.#read;
    if (!(await settlesWithin(answer, WAIT_FOR_READ_MS)) || prefix !== commits.prefix()) return undefined;
    const scanned = await answer;
    if (!scanned.hasPassed()) return undefined;
    this.#read = undefined;
    const documents = overlay.onto(scanned);
    if (documents) return this.#give(scanned, documents);
    this.#countStaleRead();
    return undefined;
  }

  async observe(writes: readonly SentWrite[]): Promise<void> {
    for (const write of writes) this.#read?.overlay.add(write);
  }

  close(): void {
    this.#scope[Symbol.dispose]();
  }

  #beginRead(limit: number): Read {
    const { ns, server, commits } = this.#options;
    const { signal } = this.#scope;
    const read = async () => {
      const scanned = await server.scan(ns, this.#after, limit, signal);
      await commits.handedOver(scanned.lsn, signal);
      return { ...scanned, hasPassed: commits.barrier() };
    };
    return { prefix: commits.prefix(), overlay: new Overlay(this.#after?.id), answer: read() };
  }

  #give(scanned: Scanned, current: Document[]): LoadChunk {
    const { encode, publish } = this.#options;
    const last = scanned.documents.at(-1);
    const documents = current.filter(({ id }) => this.#ids?.has(recordIdText(id)) ?? true);
    this.#after = last;
    this.#limit = limitAfter(scanned.documents);
    this.#staleReads = 0;
    return {
      count: documents.length,
      lastId: last && JSON.stringify(last.id),
      publish: (marks) => publish(documents, scanned.lsn, marks),
      encode: () => encode(documents, scanned.lsn),
    };
  }

  #countStaleRead(): void {
    this.#limit = Math.ceil(this.#limit / 4);
    if (++this.#staleReads < MOST_STALE_READS) return;
    throw fault(
      `scan of ${this.#options.ns} was overtaken ${MOST_STALE_READS} times, by updates without their after image or by over 32 MB of writes.`,
      "Give `after` with each update, and have scan answer sooner.",
    );
  }
}

function limitAfter(documents: readonly Document[]): number {
  const sizeBytes = documents.reduce((sum, { insert }) => sum + insert.payload.length, 1);
  return Math.min(MOST_DOCUMENTS, Math.ceil((CHUNK_BYTES * documents.length) / sizeBytes) || FIRST_LIMIT);
}

function recordIdText(id: Json): string {
  return JSON.stringify((id as { $oid?: string } | null)?.$oid ?? id);
}
