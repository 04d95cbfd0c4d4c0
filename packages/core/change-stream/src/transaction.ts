import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { foldedOp } from "@kova-feed/codec";
import { FeedError, type Op, type TransactionInfo } from "@kova-feed/protocol";
import { messageOf } from "@kova-feed/runtime";
import type { ClusterTime } from "./cluster-time.ts";

export interface Bytes {
  payload: Buffer;
}

/** One event, or all of a transaction's events for one document. */
export interface EventGroup<Value> {
  /** In order. Unless all were asked for, only the first and the last. */
  values: Value[];
  time: ClusterTime;
  lsn: number;
  /** The ordinal of its last event among those of the same cluster time. */
  ordinal: number;
  timeMs: number;
  /** Set on each document that a transaction leaves changed. */
  transaction?: TransactionInfo | undefined;
  /** What `annotate` said of that transaction, as JSON. */
  context?: Buffer | undefined;
  /** It is the first group of a part that came after the rest of its transaction was handed on. */
  isLate?: boolean | undefined;
}

/** What an event is, as far as folding and counting go. */
export interface Membership {
  /** Undefined for an event that is no write. */
  document: string | undefined;
  /** Through a router, two shards can hold one `_id`. Empty otherwise. */
  shardKey: string;
  /** Set if the write gives the document another shard key, and leaves it on its shard. */
  newShardKey?: string | undefined;
  op: Op | undefined;
  /** Through a router, one cluster time can hold several transactions, and writes that are in none. */
  transactionId: string | undefined;
}

interface Gathered<Value> {
  group: EventGroup<Value>;
  document: string | undefined;
  firstOp: Op | undefined;
  /** What its record would be. */
  op: Op | undefined;
  /** Unset while the document would give no record. */
  countsFor: string | undefined;
}

const IN_MEMORY_BYTES = 64 * 2 ** 20;
const NO_BYTES = Buffer.alloc(0);

/** The events of one cluster time, gathered by document until the transaction is known to have ended. */
export class Transaction<Value extends Bytes> {
  readonly #groups = new Map<string | number, Gathered<Value>>();
  #contexts: Map<string, Buffer> | undefined;
  /** From the key that a document has been given to the one under which it is gathered. */
  #rekeyed: Map<string, string> | undefined;
  #late: Set<string> | undefined;
  readonly #keepsAll: boolean;
  readonly #joinsMoves: boolean;
  /** Where the payloads of these values lie in the file. */
  #spilled: Map<Value, { at: number; length: number }> | undefined;
  #memoryBytes = 0;
  #file: number | undefined;
  #fileBytes = 0;

  /** With `joinsMoves`, a delete and an insert of one `_id` in one transaction are one update, whatever their shard keys. */
  constructor(keepsAll: boolean, joinsMoves: boolean) {
    this.#joinsMoves = joinsMoves;
    this.#keepsAll = keepsAll;
  }

  /** It takes the group over. */
  add({ document, shardKey, newShardKey, op, transactionId }: Membership, group: EventGroup<Value>): void {
    const key = document === undefined ? group.ordinal : this.#keyOf(document, shardKey, newShardKey);
    const known = this.#groups.get(key);
    const [value, firstOp] = [this.#keep(group.values[0] as Value), known?.firstOp ?? op];
    if (known) {
      group.values = known.group.values;
      group.values[this.#keepsAll ? group.values.length : 1] = value;
      // Set anew, so that the map stays in the order of each document's last event.
      this.#groups.delete(key);
    } else group.values[0] = value;
    const folded = firstOp && op && foldedOp(firstOp, op);
    this.#groups.set(key, { group, document, firstOp, op: folded, countsFor: folded && transactionId });
  }

  markLate(transactionId: string): void {
    this.#late ??= new Set();
    this.#late.add(transactionId);
  }

  annotate(transactionId: string, context: Buffer): void {
    this.#contexts ??= new Map();
    this.#contexts.set(transactionId, context);
  }

  *groups(): Generator<EventGroup<Value>> {
    if (this.#joinsMoves) this.#joinMoves();
    const tallies = new Map<string, { next: number; count: number }>();
    for (const { countsFor: id } of this.#groups.values()) {
      const tally = id && tallies.get(id);
      if (tally) tally.count++;
      else if (id) tallies.set(id, { next: 0, count: 1 });
    }
    for (const { group, countsFor: id = "" } of this.#groups.values()) {
      const tally = tallies.get(id);
      group.transaction = tally && { id, index: tally.next++, count: tally.count };
      group.context = this.#contexts?.get(id);
      if (this.#late?.delete(id)) group.isLate = true;
      yield this.#spilled ? { ...group, values: group.values.map((value) => this.#fetch(value)) } : group;
    }
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #keyOf(document: string, shardKey: string, newShardKey: string | undefined): string {
    const own = shardKey ? document + shardKey : document;
    const key = this.#rekeyed?.get(own) ?? own;
    if (newShardKey === undefined) return key;
    this.#rekeyed ??= new Map();
    this.#rekeyed.set(document + newShardKey, key);
    return key;
  }

  /** The two halves come in either order. The update takes the place of the later one. */
  #joinMoves(): void {
    const halves = new Map<string, string | number>();
    for (const [key, half] of this.#groups) {
      const { op, document, countsFor } = half;
      if (!countsFor || (op !== "insert" && op !== "delete")) continue;
      const otherName = `${op === "insert" ? "delete" : "insert"} ${countsFor} ${document}`;
      const otherKey = halves.get(otherName);
      const other = otherKey !== undefined && this.#groups.get(otherKey);
      if (!other) {
        halves.set(`${op} ${countsFor} ${document}`, key);
        continue;
      }
      const [deleted, inserted] = op === "delete" ? [half, other] : [other, half];
      half.group.values = [deleted.group.values[0], inserted.group.values.at(-1)] as Value[];
      halves.delete(otherName);
      this.#groups.delete(otherKey);
    }
  }

  #keep(value: Value): Value {
    const { payload } = value;
    this.#memoryBytes += payload.length;
    if (this.#memoryBytes <= IN_MEMORY_BYTES) return value;
    try {
      this.#file ??= openUnnamedFile();
      writeFileSync(this.#file, payload);
    } catch (error) {
      const reason = `A large transaction could not be kept in ${tmpdir()} (${messageOf(error)}).`;
      throw new FeedError("SPOOL_UNUSABLE", reason, "Make room there, or set TMPDIR.");
    }
    const kept = { ...value, payload: NO_BYTES };
    this.#spilled ??= new Map();
    this.#spilled.set(kept, { at: this.#fileBytes, length: payload.length });
    this.#fileBytes += payload.length;
    return kept;
  }

  #fetch(value: Value): Value {
    const spilled = this.#spilled?.get(value);
    if (!spilled) return value;
    const payload = Buffer.alloc(spilled.length);
    readSync(this.#file as number, payload, 0, spilled.length, spilled.at);
    return { ...value, payload };
  }
}

/** Unlinked at once, so that not even a crash leaves documents behind. */
function openUnnamedFile(): number {
  const path = join(tmpdir(), `kova-feed-${randomUUID()}`);
  const file = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return file;
}
