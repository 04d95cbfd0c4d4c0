/**
 * Follows a record that lacked an image with a snapshot of its document. What is owed is part of the checkpoint, so a
 * successor sends it too. That must stay small: a collection with too many such documents is sent whole.
 */

import type { Hello, ResumePoint } from "@kova-feed/change-stream";
import { FeedError, isFeedError, type Notice, type Problem } from "@kova-feed/protocol";
import { clock, messageOf, OutageTracker } from "@kova-feed/runtime";
import type { OwedSnapshots } from "../relay/checkpoint.ts";
import type { RelayContext } from "../relay/context.ts";
import type { SendQueue } from "../relay/send-queue.ts";
import { canBeAskedFor, isShard } from "./chunk.ts";
import type { SnapshotTask, SnapshotWriter } from "./snapshot-writer.ts";

const MAX_LISTED_LENGTH = 16 * 1024;
const MAX_COLLECTIONS = 500;
const CHUNK = 500;
const CATCH_UP_PAUSE_MS = 50;
const RETRY_AFTER_MS = 1_000;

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
  context: RelayContext;
  /** As it was when the lease was taken. */
  server: Hello;
  owed: OwedList;
  writer: SnapshotWriter;
  queue: SendQueue;
  save(change: { snapshots: number }): Promise<void>;
}

export class ImageRepair implements SnapshotTask {
  /** The last collection whose snapshots could not be read at all. */
  givenUp: Problem | undefined;
  readonly #options: ImageRepairOptions;
  readonly #outages: OutageTracker;
  #dueAtMs = 0;
  #begun = false;

  constructor(options: ImageRepairOptions) {
    this.#options = options;
    this.#outages = new OutageTracker(options.context.logger, "Snapshots are read again.");
  }

  get problem(): Problem | undefined {
    return this.#outages.problem;
  }

  get dueInMs(): number {
    return this.#options.owed.first ? this.#dueAtMs - clock.now() : Infinity;
  }

  async step(point: ResumePoint): Promise<void> {
    const { context, server, owed, writer, queue, save } = this.#options;
    const entry = owed.first as OwedSnapshots;
    // Until the stream has caught up with the last holder, readers would take new records for repeats of its own.
    if (BigInt(point.through) < server.now) {
      this.#dueAtMs = clock.now() + CATCH_UP_PAUSE_MS;
      return;
    }
    try {
      owed.sent(await this.#send(entry, point));
      this.#outages.cleared();
    } catch (error) {
      queue.broken.throwIfAborted();
      if (isFeedError(error, "LEASE_LOST")) throw error;
      // A step that fails is put off and not retried, so that the stream goes on.
      if (isFeedError(error) && error.retriable) {
        const reason = `The snapshots of ${entry.ns} are held up. ${error.reason}`;
        this.#outages.failed(new FeedError(error.code, reason, error.fix));
        this.#dueAtMs = clock.now() + RETRY_AFTER_MS;
        return;
      }
      const fact = `The documents of ${entry.ns} that lacked an image cannot follow as snapshots.`;
      this.givenUp = { code: "IMAGES_OFF", reason: `${fact} ${messageOf(error)}`, fix: `Backfill ${entry.ns}.` };
      context.logger.warn({ ns: entry.ns }, `${this.givenUp.reason} ${this.givenUp.fix}`);
      this.#outages.forget();
      owed.sent(undefined);
    }
    await save({ snapshots: writer.next });
  }

  /** Resolves to the last id sent, if there are more. */
  async #send({ ns, ids, lastId }: OwedSnapshots, point: ResumePoint): Promise<string | undefined> {
    const { context, server, writer, queue, save } = this.#options;
    if (!context.selection.has(ns) || context.redaction.withholds(ns)) return undefined;
    if (!server.router && (await isShard(context.client, ns, queue.broken))) {
      throw new Error("A shard may hold documents that it no longer owns, so it takes a relay through a router.");
    }
    if (!this.#begun) {
      await save({ snapshots: writer.next });
      this.#begun = true;
    }
    const chunk = await writer.read(point, {
      ns,
      lastId,
      ids: ids?.map((id) => Buffer.from(id, "base64")),
      count: CHUNK,
    });
    writer.publish(point, ns, chunk.documents);
    await queue.flushed();
    return chunk.lastId?.toString("base64");
  }
}
