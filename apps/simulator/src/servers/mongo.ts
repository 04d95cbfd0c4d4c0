// A replica set on the simulated network. It answers the commands that the relay and the watcher send.

import { timeOf, timestampOf } from "@kova-feed/change-stream";
import { unlessAborted, WaitList } from "@kova-feed/runtime";
import { BSON, type Document, Long, type MongoClient } from "mongodb";
import { Endpoint, type Network } from "../machine/network.ts";
import type { SimulatedProcess } from "../machine/scheduler.ts";
import {
  AUDIT,
  COLLECTION,
  comesAfter,
  DB,
  LATER,
  LATER_NS,
  NS,
  Oplog,
  SAVINGS,
  type Step,
  type Stored,
  typed,
  typedId,
} from "./oplog.ts";
import { StreamCursor, serverError } from "./stream-cursor.ts";

export const MONGO_MEMBERS = 2;
const HOSTS = ["mongo-0:27017", "mongo-1:27017"];
const NO_OP_EVERY_MS = 10_000;
const SESSION = { endSession: async () => {}, [Symbol.asyncDispose]: async () => {} };

export const finished = (firstBatch: unknown[]) => ({ cursor: { id: Long.ZERO, ns: NS, firstBatch } });

export type Cursor = Pick<StreamCursor, "token" | "read">;

export class SimulatedMongo extends Endpoint {
  readonly oplog = new Oplog();
  /** While it is false, writes stay on the primary, and can be rolled back. */
  hasMajority = true;
  #primary: number | undefined = 0;
  readonly #network: Network;
  readonly #cursors = new Map<number, Cursor>();
  protected readonly changed = new WaitList();
  readonly #topologyListeners: (() => void)[] = [];
  #cursorsOpened = 0;

  constructor(process: SimulatedProcess, network: Network) {
    super(process);
    this.#network = network;
    this.oplog.noOp(process.wallTime());
    this.oplog.committed = 1;
    this.#noOpLater();
  }

  get primary(): number | undefined {
    return this.#primary;
  }

  /** A driver hears of it at once, or misses it. */
  elect(primary: number | undefined): void {
    this.#primary = primary;
    for (const listener of this.#topologyListeners) if (this.process.random.chance(0.7)) listener();
  }

  override crash(): void {
    super.crash();
    this.#cursors.clear();
  }

  /** What has been written reaches a majority in a moment, if there is one. */
  replicate(): void {
    this.process.after(this.process.random.between(1, 5), () => {
      if (this.hasMajority) this.oplog.committed = this.oplog.entries.length;
      this.changed.wake();
    });
  }

  /** Without a `member`, the client follows the primary. It has as much of the driver's client as the feed uses. */
  clientFor(process: SimulatedProcess, member?: number): MongoClient {
    const client = {
      db: () => ({
        client,
        command: (command: Document, { signal }: { signal: AbortSignal }) =>
          unlessAborted(this.#send(process, member, command), signal),
      }),
      startSession: () => SESSION,
      on: (_: string, listener: () => void) => this.#topologyListeners.push(() => process.soon(listener, 5)),
      close: async () => {},
    };
    return client as unknown as MongoClient;
  }

  /** Whether a transaction holds one of these documents. */
  conflictsWith(_: readonly Step[]): boolean {
    return false;
  }

  protected openCursor(pipeline: Document[]): Cursor {
    return new StreamCursor(this.oplog, pipeline);
  }

  protected spelt(document: Stored): Document {
    return typed(document) as Document;
  }

  #send(client: SimulatedProcess, member: number | undefined, command: Document): Promise<Document> {
    return new Promise((resolve, onError) => {
      const serve = () => this.answer(member ?? this.#primary, command).catch((error: Error) => error);
      const onReply = (reply: Document | Error) => (reply instanceof Error ? onError(reply) : resolve(reply));
      this.#network.send({ client, server: this, route: Object.keys(command)[0] ?? "", serve, onReply, onError });
    });
  }

  protected async answer(member: number | undefined, command: Document): Promise<Document> {
    const { oplog } = this;
    const [name] = Object.keys(command);
    if (member === undefined) throw new Error("no primary was found");
    if (name === "hello") {
      const [opTime, majorityOpTime] = [oplog.now, oplog.committedTime].map((time) => ({ ts: timestampOf(time) }));
      const isWritablePrimary = member === this.#primary;
      return { setName: "rs0", hosts: HOSTS, isWritablePrimary, lastWrite: { opTime, majorityOpTime } };
    }
    // Which types its ids have matters to no simulated destination.
    if (command.pipeline?.at(-1).$project?._id) return finished([]);
    const comparison = command.pipeline?.at(-1).$project?.after.$map;
    if (comparison) {
      const lastId = comparison.in.$gt[1].$literal.valueOf();
      return finished([{ after: comparison.input.$literal.map((id: string) => comesAfter(id.valueOf(), lastId)) }]);
    }
    if (name === "aggregate") {
      this.#cursors.set(++this.#cursorsOpened, this.openCursor(command.pipeline));
      return this.#nextBatch(this.#cursorsOpened, command.cursor.batchSize, 0);
    }
    if (name === "getMore") return this.#nextBatch(command.getMore.toNumber(), command.batchSize, command.maxTimeMS);
    if (name === "find") return finished(command.find === "oplog.rs" ? this.#findEntry(command) : this.#find(command));
    if (name === "listDatabases") return { databases: [{ name: DB }] };
    if (name === "shardingState") return { enabled: false };
    if (name === "count") return { n: oplog.documents.size };
    if (name === "listCollections") {
      const options = { changeStreamPreAndPostImages: { enabled: oplog.images } };
      const later = oplog.documentsIn(LATER_NS).length > 0 ? [LATER] : [];
      const names = [COLLECTION, AUDIT, ...(oplog.hasSavings ? [SAVINGS, ...later] : [])];
      return finished(names.map((name) => ({ name, type: "collection", options })));
    }
    if (name === "collMod") oplog.images = true;
    else if (name === "killCursors") this.#cursors.delete(command.cursors[0].toNumber());
    else if (name !== "ping") throw serverError(59, `the model has no command ${name}`);
    return {};
  }

  /** A batch may be short, so that transactions come in pieces. */
  async #nextBatch(id: number, batchSize: number, waitMs: number): Promise<Document> {
    const { process } = this;
    const most = process.random.chance(0.3) ? Math.min(batchSize, process.random.whole(1, 4)) : batchSize;
    for (const deadlineMs = process.now() + waitMs; ; await this.changed.wait(undefined, deadlineMs - process.now())) {
      const cursor = this.#cursors.get(id);
      if (!cursor) throw serverError(43, "the cursor was not found");
      const firstBatch = cursor.read(most);
      if (firstBatch.length === 0 && deadlineMs - process.now() >= 1) continue;
      return { cursor: { id: Long.fromNumber(id), ns: NS, firstBatch, postBatchResumeToken: { _data: cursor.token } } };
    }
  }

  #findEntry({ filter }: Document): Document[] {
    const { oplog } = this;
    const entry = oplog.entries[Math.max(oplog.truncated, filter.ts ? oplog.indexAt(timeOf(filter.ts.$gte)) : 0)];
    return entry ? [{ ts: timestampOf(entry.time), wall: new Date(entry.wallMs) }] : [];
  }

  #find({ find, filter, readConcern, shardVersion }: Document): Uint8Array[] {
    if (shardVersion) throw serverError(203, "this is no shard");
    const afterId = filter.$expr?.$gt[1].$literal.valueOf() ?? -1;
    const ids = filter.$or?.map(({ _id }: Document) => String(_id.$eq));
    return this.oplog
      .documentsAt(timeOf(readConcern.atClusterTime))
      .filter(({ _id }) => this.oplog.collectionOf(_id) === find)
      .filter(({ _id }) => comesAfter(typedId(_id), afterId) && (!ids || ids.includes(_id)))
      .map((document) => BSON.serialize(this.spelt(document)));
  }

  #noOpLater(): void {
    this.process.after(NO_OP_EVERY_MS, () => {
      if (this.up && this.#primary !== undefined) this.oplog.noOp(this.process.wallTime());
      this.replicate();
      this.#noOpLater();
    });
  }
}
