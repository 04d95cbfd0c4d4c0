import { formatHeader, formatMeta, type StreamPlace } from "@kova-feed/protocol/internal";
import { type ClusterTime, lsnAt } from "../cluster-time.ts";
import { RawEncoder } from "../stream/translation.ts";
import type { Pipe } from "./pipe.ts";
import type { Setup } from "./setup.ts";
import { type Chunk, type ChunkRequest, idOf, readChunk } from "./snapshot.ts";

/** Snapshot records come after every event of an lsn. */
const FIRST_ORDINAL = 2 ** 32;
/** More than any chunk holds. */
const UNSAVED_ORDINALS = 2 ** 24;

export function lsnOf({ through, lsn }: StreamPlace): number {
  return lsnAt(BigInt(through), lsn);
}

interface SnapshotWriterOptions {
  setup: Setup;
  viaRouter: boolean;
  source: string;
  pipe: Pipe;
  /** The number of the next snapshot record. */
  next: number;
}

/** Reads documents as they were at the stream's place, and numbers them as snapshot records of that place. */
export class SnapshotWriter {
  /** The number of the next snapshot record, for the checkpoint. */
  next: number;
  readonly #options: SnapshotWriterOptions;
  readonly #encoder = new RawEncoder();

  constructor(options: SnapshotWriterOptions) {
    this.#options = options;
    this.next = options.next;
  }

  /** A crash can leave a chunk sent but not saved. Other documents must not be sent under its numbers. */
  skipUnsaved(): void {
    this.next += UNSAVED_ORDINALS;
  }

  read(
    place: StreamPlace,
    what: Pick<ChunkRequest, "ns" | "ids" | "count"> & { lastId?: string | undefined },
  ): Promise<Chunk> {
    const { setup, viaRouter, pipe } = this.#options;
    const at: ClusterTime = BigInt(place.through);
    const after = what.lastId === undefined ? undefined : Buffer.from(what.lastId, "base64");
    return readChunk(setup.client, { ...what, at, after, viaRouter, signal: pipe.broken });
  }

  publish(place: StreamPlace, ns: string, documents: readonly Buffer[]): void {
    const { setup, viaRouter, source, pipe } = this.#options;
    const [lsn, hidden] = [lsnOf(place), setup.redaction.hiddenIn(ns)];
    const ids = viaRouter ? documents.map((document) => idOf(document)) : [];
    for (const [index, document] of documents.entries()) {
      const { payload, beforeAt } = this.#encoder.encodeStored(ns, document, lsn, hidden);
      const header = formatHeader(source, place.lsn, FIRST_ORDINAL + this.next++, Date.now());
      // Two shards' documents of one id lie side by side. The shard key may be redacted, so the place
      // among them stands for it.
      const hasTwin = [ids[index - 1], ids[index + 1]].some((id) => id?.equals(ids[index] as Buffer));
      const shardKey = hasTwin ? `twin${index - ids.findIndex((id) => id.equals(ids[index] as Buffer))}` : undefined;
      pipe.push({ payload, beforeAt, header, meta: formatMeta({ shardKey }) });
    }
  }
}
