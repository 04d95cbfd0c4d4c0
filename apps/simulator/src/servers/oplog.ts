import type { ClusterTime } from "@kova-feed/change-stream";
import type { Op } from "@kova-feed/protocol";
// The data of a replica set with one collection, or a few: its oplog, and how much of that has reached a majority.

export const DB = "shop";
export const COLLECTION = "numbers";
export const NS = `${DB}.${COLLECTION}`;

/** In a run of the copy, the documents whose id begins with "a" are here. */
export const SAVINGS = "savings";
export const SAVINGS_NS = `${DB}.${SAVINGS}`;
/** And those whose id begins with "z" are here. It does not exist before its first write. */
export const LATER = "later";
export const LATER_NS = `${DB}.${LATER}`;

/** A collection that no group reads. Some writes come with an insert there, which shifts their positions if it is published. */
export const AUDIT = "audit";
export const AUDIT_NS = `${DB}.${AUDIT}`;

export type Stored = { _id: string; n: number; padding?: string; balance?: number };

/** An id of digits is a number in MongoDB, so that one collection has ids of two types. */
export const typedId = (id: string): string | number => (/^\d+$/.test(id) ? Number(id) : id);
export const typed = (document: Stored | undefined) =>
  document && { ...withSecret(document), _id: typedId(document._id) };

/** Every document has this field as a publisher sees it, and a redaction rule may come to hide it. */
export const SECRET = "pin";
export const withSecret = (document: Stored | undefined) => document && { ...document, [SECRET]: 1234 };

export function comesAfter(a: string | number, b: string | number): boolean {
  return typeof a === typeof b ? a > b : typeof a === "string";
}

/** A write. Without `after`, a delete. */
export interface Step {
  id: string;
  after?: Stored | undefined;
}

/** Without `write`, the no-op that an idle server writes now and then. */
export interface Entry {
  time: ClusterTime;
  wallMs: number;
  /** Never given out again, not even after a restore. */
  serial: number;
  write?: Step & { op: Op; before: Stored | undefined; inTransaction: boolean; hasImages: boolean };
  /** Its write is the effect of a drop or a rename, and has no event. */
  isSilent?: boolean;
  replacement?: { how: "drop" | "rename"; collection: string };
}

export class Oplog {
  readonly entries: Entry[] = [];
  readonly documents = new Map<string, Stored>();
  /** How many entries have reached a majority. */
  committed = 0;
  /** How many have been truncated. They are kept here for reads at a past time. */
  truncated = 0;
  images = true;
  hasSavings = false;
  #serial = 0;

  get now(): ClusterTime {
    return this.entries.at(-1)?.time ?? 0n;
  }

  get committedTime(): ClusterTime {
    return this.entries[this.committed - 1]?.time ?? 0n;
  }

  collectionOf(id: string): string {
    if (!this.hasSavings) return COLLECTION;
    return id.startsWith("a") ? SAVINGS : id.startsWith("z") ? LATER : COLLECTION;
  }

  documentsIn(ns: string): Stored[] {
    return [...this.documents.values()].filter(({ _id }) => `${DB}.${this.collectionOf(_id)}` === ns);
  }

  /** The steps are what it does to the collection's documents. */
  replace(replacement: Entry["replacement"], steps: readonly Step[], wallMs: number): void {
    const written = this.write(steps, false, wallMs);
    for (const entry of written) entry.isSilent = true;
    this.entries.push({
      time: written[0]?.time ?? this.#nextTime(wallMs),
      wallMs,
      serial: ++this.#serial,
      replacement,
    });
  }

  noOp(wallMs: number): void {
    this.entries.push({ time: this.#nextTime(wallMs), wallMs, serial: ++this.#serial });
  }

  /** All steps share one time, as those of a transaction or of one `insertMany` do. */
  write(steps: readonly Step[], inTransaction: boolean, wallMs: number): Entry[] {
    const time = this.#nextTime(wallMs);
    const written = steps.map(({ id, after }): Entry => {
      const before = this.documents.get(id);
      put(this.documents, id, after);
      const op = !after ? "delete" : before ? "update" : "insert";
      const write = { id, op, before, after, inTransaction, hasImages: this.images } as const;
      return { time, wallMs, serial: ++this.#serial, write };
    });
    this.entries.push(...written);
    return written;
  }

  /** Undoes every entry from this index on, as a rollback or a restore does. */
  cutAt(index: number): void {
    undo(this.documents, this.entries.splice(index));
    this.committed = Math.min(this.committed, index);
  }

  /** The index of the first entry at or after this time. */
  indexAt(time: ClusterTime): number {
    return this.entries.findLastIndex((entry) => entry.time < time) + 1;
  }

  documentsAt(time: ClusterTime): Stored[] {
    const documents = new Map(this.documents);
    undo(documents, this.entries.slice(this.indexAt(time + 1n)));
    return [...documents.values()].sort((a, b) => (comesAfter(typedId(a._id), typedId(b._id)) ? 1 : -1));
  }

  #nextTime(wallMs: number): ClusterTime {
    const second = BigInt(Math.floor(wallMs / 1000)) << 32n;
    return (second > this.now ? second : this.now) + 1n;
  }
}

function put(documents: Map<string, Stored>, id: string, document: Stored | undefined): void {
  if (document) documents.set(id, document);
  else documents.delete(id);
}

function undo(documents: Map<string, Stored>, entries: Entry[]): void {
  for (const { write } of entries.reverse()) if (write) put(documents, write.id, write.before);
}
