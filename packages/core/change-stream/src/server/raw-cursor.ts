import type { ClientSession, Db, Document, Long, MongoClient } from "mongodb";
import { type ClusterTime, timeOf } from "../cluster-time.ts";
import { type Call, runCommand } from "./command.ts";
import { CURSOR_NOT_FOUND, serverCodeOf } from "./refusals.ts";

export interface RawBatch {
  documents: Buffer[];
  /** The post-batch resume token of a change stream. */
  token: string | undefined;
  /** Whether the cursor has nothing more. */
  last: boolean;
}

const RAW = { fieldsAsRaw: { firstBatch: true, nextBatch: true }, promoteLongs: false };
/** A watcher's client is the user's. With several routers, its getMore may go to one that does not have the cursor. */
const TRIES_FOR_A_ROUTER = 20;

/** A server cursor whose documents stay BSON bytes: the driver's decoder throws on some that the server stores. */
export class RawCursor {
  /** The server's clock, as of its last reply. */
  clusterTime: ClusterTime = 0n;
  readonly #db: Db;
  readonly #session: ClientSession;
  readonly #action: string;
  readonly #tries: number;
  #open: { id: Long; collection: string } | undefined;

  constructor(client: MongoClient, db: string, action: string, viaRouter: boolean) {
    this.#db = client.db(db);
    this.#session = client.startSession({ causalConsistency: false });
    this.#action = action;
    this.#tries = viaRouter ? TRIES_FOR_A_ROUTER : 1;
  }

  async first(command: Document, limits: Omit<Call, "action">): Promise<RawBatch> {
    const { cursor, $clusterTime } = await runCommand(this.#db, command, {
      ...limits,
      ...RAW,
      action: this.#action,
      session: this.#session,
    });
    if ($clusterTime) this.clusterTime = timeOf($clusterTime.clusterTime);
    const last = cursor.id.isZero();
    this.#open = last ? undefined : { id: cursor.id, collection: cursor.ns.slice(cursor.ns.indexOf(".") + 1) };
    return { documents: cursor.firstBatch ?? cursor.nextBatch, token: cursor.postBatchResumeToken?._data, last };
  }

  async more(options: { batchSize: number; maxTimeMS?: number }, limits: Omit<Call, "action">): Promise<RawBatch> {
    const command = { getMore: this.#open?.id, collection: this.#open?.collection, ...options };
    for (let tries = 1; ; tries++) {
      try {
        return await this.first(command, limits);
      } catch (error) {
        if (serverCodeOf(error) !== CURSOR_NOT_FOUND || tries >= this.#tries) throw error;
      }
    }
  }

  /** Best effort, in the background: the server also reaps a cursor that is left open. */
  close(): void {
    const open = this.#open;
    this.#open = undefined;
    const call = { action: this.#action, session: this.#session, limitMs: 1_000 };
    const killed = open && runCommand(this.#db, { killCursors: open.collection, cursors: [open.id] }, call);
    Promise.allSettled([killed])
      .then(() => this.#session.endSession())
      .catch(() => {});
  }
}
