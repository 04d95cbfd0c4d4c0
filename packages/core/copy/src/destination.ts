// What the engine asks of the place where a copy is kept. A destination maps documents to rows and stores them.

import type { Change, Target } from "@kova-feed/delivery";
import type { Digest } from "@kova-feed/log";
import type { JsonObject, Problem } from "@kova-feed/protocol";
import type { Differences, Losses, Table } from "./state.ts";
import type { StateChange, StoredState } from "./stored-state.ts";

/** `key` is a digest of the `_id` with its type, in hex, or a twin's. `json` is the record's text, unless fields were taken out of it. */
export type Row = { key: string; change: Change; json: string | undefined };

/**
 * A load is staged as a layer over its table, with at most one entry for each document. At the load's end, a row that has
 * no entry is one whose document is gone.
 */
export type Step =
  /** Creates what these tables lack, but no more than `mostNew` tables. */
  | { do: "make"; collections: string[]; mostNew: number }
  /** Gives the fields of these documents their automatic columns. It comes before any of a batch's writes. */
  | { do: "shape"; ns: string; documents: JsonObject[] }
  /** Live changes go to the table, or to entries that replace any others. `later` has the keys that the batch has yet to change. */
  | { do: "write" | "stage"; ns: string; rows: Row[]; deleted: string[]; later(): string[] }
  /** Entries which say that the table is right, and replace any others. */
  | { do: "keep"; ns: string; keys: string[] }
  /** Loaded rows. `fill` adds those that the table lacks. `compare` gives an entry to those that have none, or one that says there is no row. */
  | { do: "fill" | "compare"; ns: string; rows: Row[] }
  /** Compares the real rows with these, and gives each an entry. */
  | { do: "check"; ns: string; digests: Digest[] }
  /** With `skipsKnown`, not a change whose document has a row from that lsn or a later one. */
  | { do: "add to history"; ns: string; changes: Change[]; skipsKnown: boolean }
  /** Adds the net difference between the history and the table: for these ids, each as JSON, or for all. */
  | { do: "reconcile history"; ns: string; lsn: number; ids?: string[] | undefined }
  | { do: "forget"; ns: string }
  | { do: "count differences"; ns: string }
  /** Gives each row whose document is gone an entry that deletes it. */
  | { do: "seal"; ns: string }
  /** Applies the entries and forgets them, as far as that fits in one transaction. */
  | { do: "merge"; collections: string[] };

/** What a step has found. */
export type Outcome = { ns: string } & (
  | { kind: "made"; storedAs: string; layout: unknown; lacked: Lack[]; hasRows: boolean }
  | { kind: "put off" }
  | { kind: "refused"; problem: Problem }
  | { kind: "laid out"; layout: unknown; isFull?: boolean }
  | { kind: "mapped"; losses: Losses }
  /** The rows agree with their digests, and hold these documents. */
  | { kind: "agrees"; documents: JsonObject[] }
  | { kind: "disagrees" }
  | { kind: "counted"; differences: Differences }
  | { kind: "merged" }
  /** Someone else has removed all of its rows. */
  | { kind: "emptied"; what: "table" | "history" }
);

/** `content` is anything that only a load can bring, such as a new column's values. */
export type Lack = "table" | "content" | "history";

/** By collection, as they stand at that step. */
export type Tables = ReadonlyMap<string, Table>;

/** Asks for the rows whose keys begin as an id's does, for `SHARED_BY_TWINS` digits. */
export interface Lookup {
  ns: string;
  among: "table" | "entries" | "entries over table";
  /** Each with whether the row of that very key is wanted too. */
  keys: Map<string, boolean>;
}

/** `of` is the key that was asked for. */
export type FoundRow = { of: string; key: string; document: JsonObject };

export interface Transaction {
  /** Creates what the destination needs for itself, and gives the state. */
  prepare(): Promise<StoredState>;
  perform(step: Step, tables: Tables): Promise<Outcome[]>;
  find(lookup: Lookup, tables: Tables): Promise<FoundRow[]>;
  save(change: StateChange): Promise<void>;
}

export interface Destination extends Target<Transaction> {
  /** Outside any transaction, as is `findDamage`. */
  readState(): Promise<StoredState>;
  /** What has been done to these tables by hand, as far as a quick look shows. After "changed", such as by a drop, they must be made again. */
  findDamage(tables: readonly Table[]): Promise<Outcome[] | "changed">;
  /** Says how a person has the copy forget which feed it is of. */
  readonly howToForgetFeed: string;
}
