// All that a load asks of its publisher. A call may reject with a retriable error, which puts the load off. Any other fails it.

import type { LoadMark } from "../meta.ts";
import type { Listing } from "./forms.ts";

/** A live write, as far as a load looks into it. */
export interface Write {
  ns: string;
}

export interface LoadSource<W extends Write> {
  publishes(ns: string): boolean;
  /** Throws if it does not publish these collections, or does not remove the fields `redact` from them. */
  check(patterns: readonly string[], redact: readonly string[]): void;
  /** Whether it sees every write of the feed, so that a request that names no publisher is for it. */
  isSolePublisher(): Promise<boolean>;
  /** About how many documents each existing collection has. Rejects for one that cannot be loaded. */
  survey(patterns: readonly string[]): Promise<Map<string, number>>;
  list(patterns: readonly string[]): Promise<Listing>;
  /** Gives a function that tells whether all that was committed before this call has been published. */
  barrier(): Promise<() => boolean>;
  scan(ns: string, options: ScanOptions): Scan<W>;
  /** Those of the writes whose documents a scan of their collection would give after `lastId`. */
  beyond(writes: readonly W[], lastId: string): Promise<Set<W>>;
}

export interface ScanOptions {
  after: string | undefined;
  /** It never gives a document as it is after a write that has yet to be published. */
  exact: boolean;
  /** Only the documents with these ids, spelt as in a record. */
  ids?: readonly unknown[] | undefined;
  /** Its documents will not be sent, so a chunk may hold more of them. */
  isForDigests: boolean;
}

export interface Scan<W extends Write> {
  /** The next documents, as they are after the writes published so far. Undefined if the stream must go on first. */
  next(mostDocuments: number): Promise<Chunk | undefined>;
  /** Hears of the collection's writes before they are published. */
  observe(writes: readonly W[]): Promise<void>;
  /** Ends any read that is under way. */
  close?(): void;
}

export interface Chunk {
  count: number;
  /** Undefined for the last chunk. */
  lastId: string | undefined;
  /** Queues the documents as snapshot records. */
  publish(marks: readonly LoadMark[]): void;
  /** The snapshot records that `publish` would queue. */
  encode(): Buffer[];
}
