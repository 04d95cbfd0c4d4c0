// A database for `exactlyOnce` on the simulated network. Its books are kept as the list of what was committed.

import type { CheckpointWrite, StoredCheckpoint, Target } from "@kova-feed/listener";
import { FeedError } from "@kova-feed/protocol";
import type { Posting } from "@kova-feed/testkit";
import type { Contents } from "../copy/destination.ts";
import { Endpoint, type Network } from "../machine/network.ts";
import type { SimulatedProcess } from "../machine/scheduler.ts";

export type Entry = Posting | { kind: "gap" } | { kind: "loaded" } | Contents;
/** What a handler writes to. */
export type Tx = Entry[];

const TIMEOUT_MS = 10_000;

export class SimulatedTarget extends Endpoint {
  /** Every transaction that has been committed, in order. */
  commits: Tx[] = [];
  restoredAtMs = -Infinity;
  #rows = new Map<string, StoredCheckpoint>();
  #backup = { commits: 0, rows: this.#rows };
  /** The transaction that has each row locked. A later one ends it. */
  readonly #locks = new Map<string, object>();
  readonly #network: Network;

  constructor(process: SimulatedProcess, network: Network) {
    super(process);
    this.#network = network;
  }

  override crash(): void {
    super.crash();
    this.#locks.clear();
  }

  get rowCount(): number {
    return this.#rows.size;
  }

  backUp(): void {
    this.#backup = { commits: this.commits.length, rows: new Map(this.#rows) };
  }

  restore(atMs: number): void {
    this.restoredAtMs = atMs;
    this.commits = this.commits.slice(0, this.#backup.commits);
    this.#rows = new Map(this.#backup.rows);
  }

  targetFor(client: SimulatedProcess): Target<Tx> {
    return {
      read: (key) => this.#send(client, "READ", () => this.#rows.get(key)),
      commit: (write, work) => this.#commit(client, write, work),
    };
  }

  /** A transaction of the handler's own, as without `exactlyOnce`. */
  write(client: SimulatedProcess, tx: Tx): Promise<unknown> {
    return this.#send(client, "COMMIT", () => this.commits.push(tx));
  }

  async #commit(
    client: SimulatedProcess,
    { key, expected, ...row }: CheckpointWrite,
    work: (tx: Tx) => Promise<void>,
  ): Promise<boolean> {
    const tx: Tx = [];
    const begin = () => this.#rows.get(key)?.version === expected && !!this.#locks.set(key, tx);
    if (!(await this.#send(client, "BEGIN", begin))) return false;
    await work(tx);
    const commit = () => {
      if (this.#locks.get(key) !== tx) return false;
      this.#rows.set(key, row);
      if (tx.length > 0) this.commits.push(tx);
      return this.#locks.delete(key);
    };
    if (await this.#send(client, "COMMIT", commit)) return true;
    throw new FeedError("UNREACHABLE", "The target ended the transaction.", "It is tried again.");
  }

  #send<Reply>(client: SimulatedProcess, route: string, serve: () => Reply): Promise<Reply> {
    return new Promise((onReply, reject) => {
      const onError = ({ message }: Error) =>
        reject(new FeedError("UNREACHABLE", `The target is away (${message}).`, ""));
      client.after(TIMEOUT_MS, () => onError(new Error("no answer")));
      this.#network.send({ client, server: this, route, serve: async () => serve(), onReply, onError });
    });
  }
}
