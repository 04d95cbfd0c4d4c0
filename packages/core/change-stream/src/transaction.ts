import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FeedError } from "@kova-feed/protocol";
import { messageOf } from "@kova-feed/runtime";

export interface Bytes {
  payload: Buffer;
}

/** One event, or all of a transaction's events for one document. */
export interface EventGroup<Value> {
  /** In order. Unless all were asked for, only the first and the last. */
  values: Value[];
  lsn: number;
  /** The ordinal of its last event among those of the same cluster time. */
  ordinal: number;
  timeMs: number;
}

type Kept<Value> = { value: Value; spilled?: { at: number; length: number } };

const IN_MEMORY_BYTES = 64 * 2 ** 20;
const NO_BYTES = Buffer.alloc(0);

/** The events of one cluster time, gathered by document until the transaction is known to have ended. */
export class Transaction<Value extends Bytes> {
  readonly #groups = new Map<string | number, EventGroup<Kept<Value>>>();
  readonly #keepsAll: boolean;
  #memoryBytes = 0;
  #file: number | undefined;
  #fileBytes = 0;

  constructor(keepsAll: boolean) {
    this.#keepsAll = keepsAll;
  }

  /** `document` is undefined for an event that is no write. */
  add(document: string | undefined, { values: [value], lsn, ordinal, timeMs }: EventGroup<Value>): void {
    const key = document ?? ordinal;
    const values = this.#groups.get(key)?.values ?? [];
    values[this.#keepsAll ? values.length : Math.min(1, values.length)] = this.#keep(value as Value);
    // Set anew, so that the map stays in the order of each document's last event.
    this.#groups.delete(key);
    this.#groups.set(key, { values, lsn, ordinal, timeMs });
  }

  *groups(): Generator<EventGroup<Value>> {
    for (const group of this.#groups.values())
      yield { ...group, values: group.values.map((kept) => this.#fetch(kept)) };
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #keep(value: Value): Kept<Value> {
    const { payload } = value;
    this.#memoryBytes += payload.length;
    if (this.#memoryBytes <= IN_MEMORY_BYTES) return { value };
    try {
      this.#file ??= openUnnamedFile();
      writeFileSync(this.#file, payload);
    } catch (error) {
      const reason = `A large transaction could not be kept in ${tmpdir()} (${messageOf(error)}).`;
      throw new FeedError("SPOOL_UNUSABLE", reason, "Make room there, or set TMPDIR.");
    }
    const spilled = { at: this.#fileBytes, length: payload.length };
    this.#fileBytes += payload.length;
    return { value: { ...value, payload: NO_BYTES }, spilled };
  }

  #fetch({ value, spilled }: Kept<Value>): Value {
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
