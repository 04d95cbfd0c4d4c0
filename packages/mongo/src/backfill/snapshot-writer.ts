import type { ResumePoint } from "@kova-feed/change-stream";
import { type ClusterTime, lsnOf, RawEncoder } from "@kova-feed/change-stream";
import { FIRST_SNAPSHOT_MINOR, formatHeader, formatMeta, type LoadMark } from "@kova-feed/log";
import type { Problem } from "@kova-feed/protocol";
import { clock } from "@kova-feed/runtime";
import type { RelayContext } from "../relay/context.ts";
import type { SendQueue } from "../relay/send-queue.ts";
import { type Chunk, type ChunkRequest, idOf, readChunk } from "./chunk.ts";

/** More than any chunk holds. */
const UNSAVED_ORDINALS = 2 ** 24;

const SLOW_AFTER_MS = 10_000;

/** Work that publishes snapshots, a chunk at a time, between the stream's events. */
export interface SnapshotTask {
  /** Infinity when there is nothing to do. */
  readonly dueInMs: number;
  /** Call when nothing beyond `point` has been published. */
  step(point: ResumePoint): Promise<void>;
}

interface SnapshotWriterOptions {
  context: RelayContext;
  viaRouter: boolean;
  prefix: string;
  queue: SendQueue;
  /** The number of the next snapshot record. */
  next: number;
}

/** Reads documents as they were at the stream's resume point, and numbers them as snapshot records of that point. */
export class SnapshotWriter {
  /** The number of the next snapshot record. It must be saved before the first chunk, and after each. */
  next: number;
  readonly #options: SnapshotWriterOptions;
  readonly #encoder: RawEncoder;
  #reading: { ns: string; sinceMs: number } | undefined;

  constructor(options: SnapshotWriterOptions) {
    this.#options = options;
    this.#encoder = new RawEncoder(options.context.settings.numbers === "exact");
    // A crash can leave a chunk sent but not saved. Other documents must not be sent under its numbers.
    this.next = options.next + UNSAVED_ORDINALS;
  }

  /** The stream waits for each read, which may take a minute before it fails. */
  get problem(): Problem | undefined {
    if (!this.#reading || clock.now() - this.#reading.sinceMs < SLOW_AFTER_MS) return undefined;
    const reason = `MongoDB has not answered a snapshot read of ${this.#reading.ns} for ${SLOW_AFTER_MS / 1000} s.`;
    return { code: "UNREACHABLE", reason, fix: "Check its load, and the network to it." };
  }

  read(
    point: ResumePoint,
    what: Pick<ChunkRequest, "ns" | "ids" | "count"> & { lastId?: string | undefined },
  ): Promise<Chunk> {
    const { context, viaRouter, queue } = this.#options;
    const at: ClusterTime = BigInt(point.through);
    const after = what.lastId === undefined ? undefined : Buffer.from(what.lastId, "base64");
    this.#reading = { ns: what.ns, sinceMs: clock.now() };
    return readChunk(context.client, { ...what, at, after, viaRouter, signal: queue.broken }).finally(() => {
      this.#reading = undefined;
    });
  }

  encode(point: ResumePoint, ns: string, documents: readonly Buffer[]): Buffer[] {
    const hidden = this.#options.context.redaction.hiddenIn(ns);
    return documents.map((document) => this.#encoder.encodeStored(ns, document, lsnOf(point), hidden).payload);
  }

  publish(point: ResumePoint, ns: string, documents: readonly Buffer[], loads?: readonly LoadMark[]): void {
    const { context, viaRouter, prefix, queue } = this.#options;
    const lsn = lsnOf(point);
    const hidden = context.redaction.hiddenIn(ns);
    const ids = viaRouter ? documents.map((document) => idOf(document)) : [];
    const usualMeta = formatMeta({ loads });
    for (const [index, document] of documents.entries()) {
      const { payload, beforeAt } = this.#encoder.encodeStored(ns, document, lsn, hidden);
      const header = formatHeader(prefix, point.lsn, FIRST_SNAPSHOT_MINOR + this.next++, clock.wallTime());
      // Two shards' documents of one id lie side by side. The shard key may be redacted, so the place
      // among them stands for it.
      const hasTwin = [ids[index - 1], ids[index + 1]].some((id) => id?.equals(ids[index] as Buffer));
      const shardKey = hasTwin ? `twin${index - ids.findIndex((id) => id.equals(ids[index] as Buffer))}` : undefined;
      const meta = hasTwin ? formatMeta({ shardKey, loads }) : usualMeta;
      queue.push({ kind: "record", payload, beforeAt, header, meta });
    }
  }
}
