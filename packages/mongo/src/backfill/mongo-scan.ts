/**
 * One pass over a collection. It decides which chunks must settle: wait for the stream, and take in the writes meanwhile.
 * Through a router those of an exact scan must. So must an empty one, since MongoDB 6.0 reads a collection that has just
 * been renamed or dropped as empty, and only the stream tells.
 */

import type { LoadChunk, LoadMark, Scan } from "@kova-feed/log";
import type { KeyedWrite } from "../relay/translator.ts";
import { type Chunk, countFitting, FIRST_CHUNK } from "./chunk.ts";
import { SettlingChunk } from "./settling-chunk.ts";

/** The stream takes a few tenths of a second to pass a read, so a chunk that waits for that is larger. */
const ROUTED_CHUNK = { documents: 20_000, sizeBytes: 8 * 2 ** 20 };
/** A chunk's cost in requests is the same for a few digests as for many. */
const DIGESTED_CHUNK = { documents: 10_000, sizeBytes: 6 * 2 ** 20 };
/** A collection without images may never let a chunk settle. The next one is then published right where it is read. */
const MAX_STALE_CHUNKS = 2;

interface MongoScanOptions {
  after: string | undefined;
  settles: boolean;
  isForDigests: boolean;
  read(lastId: string | undefined, count: number): Promise<Chunk>;
  encode(documents: readonly Buffer[]): Buffer[];
  publish(documents: readonly Buffer[], marks: readonly LoadMark[]): void;
  barrier(): Promise<() => boolean>;
  beyond(writes: readonly KeyedWrite[], lastId: string): Promise<Set<KeyedWrite>>;
}

export class MongoScan implements Scan<KeyedWrite> {
  readonly #options: MongoScanOptions;
  #after: string | undefined;
  #fitting = FIRST_CHUNK;
  #settling: SettlingChunk | undefined;
  #staleChunks = 0;

  constructor(options: MongoScanOptions) {
    this.#options = options;
    this.#after = options.after;
  }

  async next(mostDocuments: number): Promise<LoadChunk | undefined> {
    const { settles, isForDigests, barrier } = this.#options;
    if (this.#settling?.isStale && this.#settling.hasSettled()) {
      this.#settling = undefined;
      this.#staleChunks++;
    }
    if (!this.#settling) {
      const size = settles ? ROUTED_CHUNK : isForDigests && DIGESTED_CHUNK;
      const chunk = size ? await this.#readMany(size) : await this.#read(this.#after, mostDocuments);
      const mustSettle = settles || chunk.documents.length === 0;
      if (!mustSettle || this.#staleChunks >= MAX_STALE_CHUNKS) return this.#give(chunk);
      this.#settling = new SettlingChunk(chunk, await barrier());
    }
    return this.#settling.hasSettled() ? this.#give(this.#settling) : undefined;
  }

  async observe(writes: readonly KeyedWrite[]): Promise<void> {
    const settling = this.#settling;
    if (!settling) return;
    const { beyond } = this.#options;
    try {
      const unread = this.#after === undefined ? writes : [...(await beyond(writes, this.#after))];
      const later = settling.lastId && (await beyond(unread, settling.lastId.toString("base64")));
      for (const write of unread) if (!later?.has(write)) settling.apply(write);
    } catch {
      // The chunk is read again, and a lasting cause fails that read or the load's own question about these writes.
      this.#settling = undefined;
    }
  }

  #give({ documents, lastId }: Chunk): LoadChunk {
    this.#after = lastId?.toString("base64");
    this.#settling = undefined;
    this.#staleChunks = 0;
    return {
      count: documents.length,
      lastId: this.#after,
      publish: (marks) => this.#options.publish(documents, marks),
      encode: () => this.#options.encode(documents),
    };
  }

  async #read(after: string | undefined, mostDocuments: number): Promise<Chunk> {
    const chunk = await this.#options.read(after, Math.min(this.#fitting, mostDocuments));
    this.#fitting = countFitting(chunk.documents);
    return chunk;
  }

  async #readMany(size: typeof ROUTED_CHUNK): Promise<Chunk> {
    const documents: Buffer[] = [];
    let sizeBytes = 0;
    for (let after = this.#after; ; ) {
      const { documents: more, lastId } = await this.#read(after, Infinity);
      documents.push(...more);
      for (const { length } of more) sizeBytes += length;
      const isFull = documents.length >= size.documents || sizeBytes >= size.sizeBytes;
      if (!lastId || isFull) return { documents, lastId };
      after = lastId.toString("base64");
    }
  }
}
