import type { RelayConfig } from "@kova-feed/protocol";
import {
  CHECKPOINTS_NAME,
  CONTEXT_COLLECTION,
  digestOf,
  isCollection,
  isSelected,
  matchesNamespace,
  splitNamespace,
} from "@kova-feed/runtime";
import type { Document } from "mongodb";
import type { StreamTarget } from "./stream-command.ts";

const INTERNAL = /^(admin|config|local)\.|^[^.]+\.system\./;
const ENCRYPTION_STATE = /^[^.]+\.enxcol_\..+\.(esc|ecc|ecoc)(\.\w+)?$/;

/** Which collections a relay publishes. */
export class Selection {
  /** Empty for everything. */
  readonly include: readonly string[];
  readonly #exclude: readonly string[];
  readonly #outbox: readonly string[];

  constructor({ include = [], exclude = [], outbox = [] }: RelayConfig) {
    this.#outbox = [...new Set(outbox)].sort();
    this.include = [...new Set(include)].sort();
    this.#exclude = [...new Set(exclude)].sort();
  }

  /** Empty for every database. */
  get databases(): string[] {
    return [...new Set(this.include.map((pattern) => splitNamespace(pattern).db))];
  }

  /** The entries of `include` of which `exclude` leaves nothing. */
  get cancelled(): string[] {
    return this.include.filter((entry) => this.#exclude.some((pattern) => matchesNamespace(pattern, entry)));
  }

  /** What a checkpoint of version 1 holds in place of the settings. */
  get digest(): string {
    const outbox = this.#outbox.length > 0 ? [this.#outbox] : [];
    return digestOf(JSON.stringify([this.include, this.#exclude, ...outbox])).slice(0, 16);
  }

  /** As narrow a stream as will do, so that a role for one database is enough. */
  get target(): StreamTarget {
    const { databases } = this;
    const dropsDatabase = {
      operationType: "dropDatabase",
      ...(databases.length > 0 && { "ns.db": { $in: databases } }),
    };
    const annotates = { operationType: "insert", "ns.coll": CONTEXT_COLLECTION };
    // Every rename, since a redaction rule follows its collection also through names that are not published.
    const $or = [this.#matching, { operationType: "rename" }, dropsDatabase, annotates];
    const selects = this.include.length + this.#exclude.length > 0;
    return { db: databases.length === 1 ? databases[0] : undefined, stages: selects ? [{ $match: { $or } }] : [] };
  }

  has(ns: string): boolean {
    return !isInternal(ns) && isSelected({ include: this.include, exclude: this.#exclude }, ns);
  }

  /** Its inserts are published whatever follows them, and its deletes never. */
  isOutbox(ns: string): boolean {
    return this.#outbox.some((pattern) => matchesNamespace(pattern, ns)) && !isOwn(ns);
  }

  get #matching(): Document {
    const one = (pattern: string) => {
      const { db, coll } = splitNamespace(pattern);
      return { "ns.db": db, ...(coll !== "*" && { "ns.coll": coll }) };
    };
    return {
      ...(this.include.length > 0 && { $or: this.include.map(one) }),
      ...(this.#exclude.length > 0 && { $nor: this.#exclude.map(one) }),
    };
  }
}

/** MongoDB's own collections, which hold nothing for readers. */
export function isInternal(ns: string): boolean {
  return INTERNAL.test(ns) || isEncryptionState(ns);
}

/** Queryable Encryption keeps these beside each encrypted collection. */
export function isEncryptionState(ns: string): boolean {
  return ENCRYPTION_STATE.test(ns);
}

/** Kova Feed's own collections, which hold nothing for readers. */
export function isOwn(ns: string): boolean {
  return isCollection(ns, CHECKPOINTS_NAME) || isCollection(ns, CONTEXT_COLLECTION);
}
