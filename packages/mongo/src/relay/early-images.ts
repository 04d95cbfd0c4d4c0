/**
 * Reads the images that MongoDB did not keep, for the writes that reach a new collection before the relay has turned its
 * images on. A snapshot just before the write, and one at it, are exactly those images.
 */

import { type ClusterTime, type EventGroup, RawEncoder } from "@kova-feed/change-stream";
import { type Encoded, withImage } from "@kova-feed/codec";
import { canBeAskedFor, readChunk } from "../backfill/chunk.ts";
import type { RelayContext } from "./context.ts";
import type { Translated, TranslatedWrite } from "./translator.ts";

/** The stream waits for each read, so a flood of such writes goes on without images. */
const MOST_WRITES_OF_A_COLLECTION = 1_000;
const MOST_COLLECTIONS = 1_000;

export class EarlyImages {
  readonly #context: RelayContext;
  readonly #signal: AbortSignal;
  readonly #encoder: RawEncoder;
  /** For each new collection, how many more writes may be read. */
  readonly #allowances = new Map<string, number>();

  constructor(context: RelayContext, signal: AbortSignal) {
    this.#context = context;
    this.#signal = signal;
    this.#encoder = new RawEncoder(context.settings.numbers === "exact");
  }

  /** On shards an `_id` may name two documents, and a snapshot may show one that has moved away. */
  created(ns: string): void {
    const { config, primary } = this.#context;
    if (config.images !== "enable" || primary.isRouter || primary.deployment.shard) return;
    this.#allowances.set(ns, MOST_WRITES_OF_A_COLLECTION);
    const [oldest = ""] = this.#allowances.keys();
    if (this.#allowances.size > MOST_COLLECTIONS) this.#allowances.delete(oldest);
  }

  mayFill({ values }: EventGroup<Translated>): boolean {
    const key = this.#allowances.size > 0 ? imagelessIn(values) : undefined;
    return key !== undefined && (this.#allowances.get(key.ns) ?? 0) > 0 && canBeAskedFor(key.id);
  }

  /** It leaves the write as it is if a read fails, as one too far in the past does. */
  async fill(group: EventGroup<Translated>): Promise<void> {
    const { values, time } = group;
    const key = imagelessIn(values) as NonNullable<TranslatedWrite["imageless"]>;
    let [first, last = first] = values as [TranslatedWrite, TranslatedWrite?];
    try {
      if (first.op !== "insert") first = withImage(first, "before", await this.#read(key, time - 1n));
      if (values.length === 1) last = first;
      if (last.op !== "delete") last = withImage(last, "after", await this.#read(key, time));
    } catch {
      this.#signal.throwIfAborted();
      return void this.#allowances.delete(key.ns);
    }
    this.#allowances.set(key.ns, (this.#allowances.get(key.ns) ?? 1) - 1);
    group.values = (values.length === 1 ? [last] : [first, last]).map((write) => ({ ...write, imageless: undefined }));
  }

  async #read({ ns, id }: { ns: string; id: Buffer }, at: ClusterTime): Promise<Encoded> {
    const { client, redaction } = this.#context;
    const request = { ns, at, ids: [id], after: undefined, count: 1, viaRouter: false, signal: this.#signal };
    const [document] = (await readChunk(client, request)).documents;
    if (!document) throw new Error("The snapshot lacks the document.");
    return this.#encoder.encodeStored(ns, document, 0, redaction.hiddenIn(ns));
  }
}

function imagelessIn(values: readonly Translated[]): TranslatedWrite["imageless"] {
  for (const value of values) if (value.op && value.imageless) return value.imageless;
  return undefined;
}
