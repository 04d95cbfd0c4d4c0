/**
 * The model of two shards. The oplog stays the truth, in the order of commit timestamps. This gives its writes their events:
 * each shard commits its part of a transaction at a time of its own, and holds that part's documents until then.
 */

import { crc32 } from "node:zlib";
import { type ClusterTime, timestampOf } from "@kova-feed/change-stream";
import { BSON, type Document, Long } from "mongodb";
import type { SimulatedProcess } from "../machine/scheduler.ts";
import { DB, type Entry, type Oplog, type Stored, typed, typedId } from "./oplog.ts";
import { replacementEventFor, tokenFor } from "./stream-cursor.ts";

export const SHARDS = ["s0", "s1"];
const REGIONS = 4;
const SESSIONS = 3;

/** The shard key. It changes now and then as an account is written. */
const regionOf = ({ _id, n }: Stored) => (crc32(_id) + (n >> 4)) % REGIONS;
export const withRegion = (document: Stored | undefined) =>
  document && { ...typed(document), region: regionOf(document) };

export interface StreamEvent {
  time: ClusterTime;
  token: string;
  isInTransaction: boolean;
  bytes: Uint8Array;
}

type Write = NonNullable<Entry["write"]>;

interface Part {
  shard: number;
  writes: Write[];
  commitTime: ClusterTime;
  transaction: { lsid: Document; txnNumber: Long } | undefined;
}

export class Shards {
  /** In the order of the merged stream. */
  readonly events: StreamEvent[] = [];
  /** The parts that are prepared and not yet committed. */
  readonly prepared = new Set<Part>();
  /** By shard: until when it puts its commits off. */
  readonly holdsUntilMs = SHARDS.map(() => 0);
  readonly #process: SimulatedProcess;
  readonly #oplog: Oplog;
  readonly #onCommit: () => void;
  readonly #shardOfRegion = Array.from({ length: REGIONS }, (_, region) => region % SHARDS.length);
  readonly #lastWritten = SHARDS.map(() => 0n);
  readonly #txnNumbers = Array.from({ length: SESSIONS }, () => 0);
  #taken = 0;

  constructor(process: SimulatedProcess, oplog: Oplog, onCommit: () => void) {
    this.#process = process;
    this.#oplog = oplog;
    this.#onCommit = onCommit;
  }

  /** The merged stream has every event before this time. */
  get frontier(): ClusterTime {
    return this.#lastWritten.reduce((least, each) => (each - least < 0n ? each : least));
  }

  locks(id: string): boolean {
    return [...this.prepared].some(({ writes }) => writes.some((write) => write.id === id));
  }

  /** Each shard that is behind that time writes a no-op. */
  nudge(beyond: ClusterTime): void {
    for (const shard of SHARDS.keys())
      if ((this.#lastWritten[shard] as bigint) < beyond) this.#lastWritten[shard] = this.#tick();
  }

  /** It gives no event, and waits for no transaction, so it is refused during one. */
  moveChunk(): boolean {
    const region = this.#process.random.whole(0, REGIONS - 1);
    if (this.prepared.size === 0) this.#shardOfRegion[region] = 1 - (this.#shardOfRegion[region] as number);
    return this.prepared.size === 0;
  }

  commitAll(): void {
    this.#commit([...this.prepared]);
  }

  /** Takes up what has been written to the oplog since the last call, which is one command at most. */
  take(): void {
    const entries = this.#oplog.entries.slice(this.#taken);
    this.#taken = this.#oplog.entries.length;
    for (const entry of entries.filter(({ replacement }) => replacement)) {
      const serial = this.events.length + 1;
      const bytes = replacementEventFor({ ...entry, serial }, entry.replacement as NonNullable<Entry["replacement"]>);
      this.events.push({ time: entry.time, token: tokenFor(entry.time, serial), isInTransaction: false, bytes });
    }
    const written = entries.filter(({ write, isSilent }) => write && !isSilent);
    if (written[0])
      this.#begin(
        written.map(({ write }) => write as Write),
        written[0].time,
      );
  }

  #begin(writes: Write[], commitTime: ClusterTime): void {
    const { random } = this.#process;
    const placed = writes.flatMap((write) => this.#place(write));
    const session = random.whole(0, SESSIONS - 1);
    const isTransaction = writes.some(({ inTransaction }) => inTransaction) || placed.length > writes.length;
    const number = (this.#txnNumbers[session] as number) + 1;
    this.#txnNumbers[session] = number;
    const txnNumber = Long.fromNumber(number);
    const transaction = isTransaction ? { lsid: { id: `session ${session}` }, txnNumber } : undefined;
    const parts = [...SHARDS.keys()]
      .map((shard) => ({ shard, commitTime, transaction, writes: placed.filter((each) => each.shard === shard) }))
      .filter((part) => part.writes.length > 0);
    const isTwoPhase = transaction !== undefined && parts.length > 1;
    if (isTwoPhase) this.#prepare(parts);
    else for (const part of parts) this.#give(part, commitTime);
  }

  /** A document whose new shard key lies on the other shard is deleted here and inserted there. */
  #place(write: Write): (Write & { shard: number })[] {
    const [from, to] = [write.before, write.after].map((image) => image && this.#shardOfRegion[regionOf(image)]);
    if (from === undefined || to === undefined || from === to) return [{ ...write, shard: from ?? to ?? 0 }];
    return [
      { ...write, op: "delete", after: undefined, shard: from },
      { ...write, op: "insert", before: undefined, shard: to },
    ];
  }

  #prepare(parts: Part[]): void {
    const process = this.#process;
    for (const part of parts) this.prepared.add(part);
    const holdMsOf = ({ shard }: Part) => Math.max(0, (this.holdsUntilMs[shard] as number) - process.now());
    // The coordinator's shard is never the one that holds.
    const longestMs = Math.max(...parts.map(holdMsOf));
    const held = parts.find((part) => longestMs > 0 && holdMsOf(part) === longestMs);
    const together = !held && process.random.chance(0.3) ? [parts] : parts.map((part) => [part]);
    for (const each of together)
      process.after(process.random.between(1, 30) + (each[0] === held ? longestMs : 0), () => this.#commit(each));
  }

  #commit(parts: Part[]): void {
    const due = parts.filter((part) => this.prepared.delete(part));
    if (due.length === 0) return;
    const time = this.#tick();
    for (const part of due) this.#give(part, time);
    this.#onCommit();
  }

  #give({ shard, writes, transaction }: Part, time: ClusterTime): void {
    this.#lastWritten[shard] = time;
    for (const { op, id, before, after } of writes) {
      const token = tokenFor(time, this.events.length + 1);
      const bytes = BSON.serialize({
        _id: { _data: token },
        operationType: op,
        clusterTime: timestampOf(time),
        wallTime: new Date(this.#process.wallTime()),
        ns: { db: DB, coll: this.#oplog.collectionOf(id) },
        documentKey: { region: regionOf((before ?? after) as Stored), _id: typedId(id) },
        fullDocument: withRegion(after),
        fullDocumentBeforeChange: withRegion(before),
        ...transaction,
      });
      this.events.push({ time, token, isInTransaction: transaction !== undefined, bytes });
    }
  }

  #tick(): ClusterTime {
    this.#oplog.noOp(this.#process.wallTime());
    return this.#oplog.now;
  }
}
