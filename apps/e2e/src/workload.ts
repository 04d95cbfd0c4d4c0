import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { nowMs, type Operation, seededRandom } from "@kova-feed/testkit";
import type { Collection, MongoClient } from "mongodb";

export interface Numbered {
  _id: string;
  n: number;
}

const WRITERS = 4;
const DOCUMENTS_EACH = 80;
/** With fewer at once, two cores saturate, and a takeover is then mostly a wait for the processor. */
const AT_ONCE = 20;

/** Numbered writes and transactions, each logged as done, failed or unknown. */
export class Workload {
  readonly operations: Operation[] = [];
  acknowledged = 0;
  readonly #client: MongoClient;
  readonly #collection: Collection<Numbered>;
  readonly #writers: Promise<unknown>;
  readonly #events = new EventEmitter();
  #number = 0;
  #turnovers = 0;
  #stopping = false;

  constructor(client: MongoClient, collection: Collection<Numbered>, seed: string, writesPerSecond: number) {
    this.#client = client;
    this.#collection = collection;
    const msPerWrite = (1000 * WRITERS) / writesPerSecond;
    this.#writers = Promise.all(
      Array.from({ length: WRITERS }, (_, index) => this.#write(seededRandom(`${seed} ${index}`), msPerWrite)),
    );
  }

  /** The last operation that is known to have committed. */
  get latest(): Operation | undefined {
    return this.operations.findLast(({ outcome }) => outcome === "done");
  }

  async nextCommit(): Promise<void> {
    await once(this.#events, "commit", { signal: AbortSignal.timeout(60_000) });
  }

  /** Writers leave their documents and make new ones, so that a restore voids only those that were written around it. */
  turnOver(): void {
    this.#turnovers++;
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    await this.#writers;
  }

  /** A writer keeps to documents of its own, and drops any whose state it can no longer be sure of. */
  async #write(random: () => number, msPerWrite: number): Promise<void> {
    const live: string[] = [];
    for (let turnovers = 0; !this.#stopping; ) {
      if (turnovers !== this.#turnovers) live.length = 0;
      turnovers = this.#turnovers;
      const [beganMs, roll, n] = [nowMs(), random(), ++this.#number];
      const inserting = live.length < DOCUMENTS_EACH;
      const count = roll < 0.1 && !inserting ? 1 : AT_ONCE;
      const ids = Array.from({ length: count }, (_, index) =>
        inserting ? `d${n}-${index}` : (live.splice(Math.floor(random() * live.length), 1)[0] as string),
      );
      const kind = inserting
        ? "insert"
        : roll < 0.1
          ? "delete"
          : roll < 0.6
            ? "update"
            : roll < 0.9
              ? "commit"
              : "abort";
      const outcome = await this.#perform(kind, ids, n).catch(() => "unknown" as const);
      const tokens = ids.map((id) => `${id}#${kind === "delete" ? "gone" : n}`);
      this.operations.push({ tokens, outcome, atomic: kind === "commit", beganMs, endedMs: nowMs() });
      if (outcome === "done") {
        this.acknowledged += count;
        this.#events.emit("commit");
      }
      if (outcome !== "unknown" && kind !== "delete") live.push(...ids);
      await sleep(Math.max(0, beganMs + count * msPerWrite * 2 * random() - nowMs()));
    }
  }

  async #perform(kind: string, ids: string[], n: number): Promise<"done" | "failed"> {
    const collection = this.#collection;
    const all = { _id: { $in: ids } };
    if (kind === "insert") await collection.insertMany(ids.map((_id) => ({ _id, n })));
    else if (kind === "delete") await collection.deleteOne(all);
    else if (kind === "update") await collection.updateMany(all, { $set: { n } });
    else {
      await using session = this.#client.startSession();
      session.startTransaction();
      try {
        // A step that must never show, and a document that must never exist.
        await collection.updateMany(all, { $set: { n: -n } }, { session });
        await collection.insertOne({ _id: `passing-${n}`, n }, { session });
        await collection.updateMany(all, { $set: { n } }, { session });
        await collection.deleteOne({ _id: `passing-${n}` }, { session });
      } catch {
        return "failed";
      }
      if (kind === "abort") return "failed";
      await session.commitTransaction();
    }
    return "done";
  }
}
