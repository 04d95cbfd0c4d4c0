/**
 * Follows a record that lacked an image with a snapshot of its document. What is owed is part of the checkpoint, so a
 * successor sends it too. That must stay small: a collection with too many such documents is sent whole.
 */
import { FeedError, isFeedError, type Notice, type Problem } from "@kova-feed/protocol";
import { messageOf, type OwedSnapshots, type StreamPlace, Trouble } from "@kova-feed/protocol/internal";
import type { Hello } from "../hello.ts";
import type { Pipe } from "./pipe.ts";
import type { Setup } from "./setup.ts";
import { canBeAskedFor, isShard } from "./snapshot.ts";
import type { SnapshotWriter } from "./snapshot-writer.ts";

const MAX_LISTED_LENGTH = 16 * 1024;
const MAX_COLLECTIONS = 500;
const CHUNK = 500;
const RETRY_AFTER_MS = 1_000;
const CATCH_UP_PAUSE_MS = 50;

/** Which documents are owed, oldest first. */
export class OwedList {
  readonly #entries: OwedSnapshots[];

  constructor(saved: readonly OwedSnapshots[] = []) {
    this.#entries = structuredClone([...saved]);
  }

  get first(): OwedSnapshots | undefined {
    return this.#entries[0];
  }

  get saved(): OwedSnapshots[] | undefined {
    return this.#entries.length > 0 ? this.#entries : undefined;
  }

  /** False if there is no room for another collection. */
  add(ns: string, id: Buffer): boolean {
    // One that is being read may already have passed this id.
    let entry = this.#entries.find((each) => each.ns === ns && each.lastId === undefined);
    if (!entry && this.#entries.length >= MAX_COLLECTIONS) return false;
    if (!entry) {
      entry = { ns, ids: [] };
      this.#entries.push(entry);
    }
    const text = id.toString("base64");
    if (!entry.ids || entry.ids.includes(text)) return true;
    const listed = this.#entries.flatMap(({ ids = [] }) => ids).reduce((sum, { length }) => sum + length, text.length);
    if (listed <= MAX_LISTED_LENGTH && canBeAskedFor(id)) entry.ids.push(text);
    else entry.ids = undefined;
    return true;
  }

  /** The first entry has been sent through `lastId`; without one, to its end. */
  sent(lastId: string | undefined): void {
    if (lastId === undefined) this.#entries.shift();
    else if (this.first) this.first.lastId = lastId;
  }

  renamed({ kind, ns, to }: Notice): void {
    for (const entry of this.#entries) if (kind === "rename" && entry.ns === ns && to) entry.ns = to;
  }
}

interface ImageRepairOptions {
  setup: Setup;
  /** As it was when the lease was taken. */
  server: Hello;
  owed: OwedList;
  writer: SnapshotWriter;
  pipe: Pipe;
  save(change: { snapshots: number }): Promise<void>;
}

export class ImageRepair {
  /** The last collection whose snapshots could not be read at all. */
  givenUp: Problem | undefined;
  readonly #options: ImageRepairOptions;
  readonly #trouble: Trouble;
  #dueAtMs = 0;
  #begun = false;

  constructor(options: ImageRepairOptions) {
    this.#options = options;
    this.#trouble = new Trouble(options.setup.logger, "Snapshots are read again.");
  }

  get problem(): Problem | undefined {
    return this.#trouble.problem;
  }

  /** Infinity when there is nothing to do. */
  get dueInMs(): number {
    return this.#options.owed.first ? this.#dueAtMs - performance.now() : Infinity;
  }

  /** Call when nothing beyond `place` has been published. */
  async step(place: StreamPlace): Promise<void> {
    const { setup, server, owed, writer, pipe, save } = this.#options;
    const entry = owed.first as OwedSnapshots;
    // Until the stream has caught up with the last holder, readers would take new records for repeats of its own.
    if (BigInt(place.through) < server.now) return this.#pause(CATCH_UP_PAUSE_MS);
    try {
      owed.sent(await this.#send(entry, place));
      this.#trouble.cleared();
    } catch (error) {
      pipe.broken.throwIfAborted();
      if (isFeedError(error, "LEASE_LOST")) throw error;
      if (isFeedError(error) && error.retriable) {
        const reason = `The snapshots of ${entry.ns} are held up. ${error.reason}`;
        this.#trouble.failed(new FeedError(error.code, reason, error.fix));
        return this.#pause(RETRY_AFTER_MS);
      }
      const fact = `The documents of ${entry.ns} that lacked an image cannot follow as snapshots.`;
      this.givenUp = { code: "IMAGES_OFF", reason: `${fact} ${messageOf(error)}`, fix: `Backfill ${entry.ns}.` };
      setup.logger.warn({ ns: entry.ns }, `${this.givenUp.reason} ${this.givenUp.fix}`);
      this.#trouble.forget();
      owed.sent(undefined);
    }
    await save({ snapshots: writer.next });
  }

  /** Resolves to the last id sent, if there are more. */
  async #send({ ns, ids, lastId }: OwedSnapshots, place: StreamPlace): Promise<string | undefined> {
    const { setup, server, writer, pipe, save } = this.#options;
    if (!setup.selection.has(ns) || setup.redaction.withholds(ns)) return undefined;
    if (!server.router && (await isShard(setup.client, ns, pipe.broken))) {
      throw new Error("A shard may hold documents that it no longer owns, so it takes a relay with via_router.");
    }
    if (!this.#begun) {
      writer.skipUnsaved();
      await save({ snapshots: writer.next });
      this.#begun = true;
    }
    const chunk = await writer.read(place, {
      ns,
      lastId,
      ids: ids?.map((id) => Buffer.from(id, "base64")),
      count: CHUNK,
    });
    writer.publish(place, ns, chunk.documents);
    await pipe.flushed();
    return chunk.lastId?.toString("base64");
  }

  #pause(ms: number): void {
    this.#dueAtMs = performance.now() + ms;
  }
}
