/**
 * Brings a scan's documents up to date with the writes that were sent while it ran. No I/O.
 *
 * A document's last write is its state, whether the scan saw that write or not. So once every commit that the scan includes
 * has been sent, the two together are the collection as it stands in the feed.
 */

import { compareIds, insertAfter } from "@kova-feed/codec";
import type { Json } from "@kova-feed/protocol";
import type { SentWrite } from "./sent-write.ts";
import type { Scanned, ScannedDocument } from "./server.ts";

export type Document = Pick<ScannedDocument, "id" | "insert">;

const MOST_BYTES = 32 * 2 ** 20;

export class Overlay {
  readonly #after: Json | undefined;
  /** By id. Undefined once they have been too many to keep. */
  #writes: Map<string, SentWrite> | undefined = new Map();
  #sizeBytes = 0;

  constructor(after: Json | undefined) {
    this.#after = after;
  }

  add(write: SentWrite): void {
    if (!this.#writes || (this.#after !== undefined && compareIds(write.id, this.#after) <= 0)) return;
    const key = JSON.stringify(write.id);
    this.#sizeBytes += write.record.payload.length - (this.#writes.get(key)?.record.payload.length ?? 0);
    this.#writes.set(key, write);
    if (this.#sizeBytes > MOST_BYTES) this.#writes = undefined;
  }

  /** In the order of their ids. Undefined if what some document has become is not known. */
  onto({ documents, lsn }: Scanned): Document[] | undefined {
    if (!this.#writes) return undefined;
    const last = documents.at(-1);
    const writes = [...this.#writes].filter(([, { id }]) => !last || compareIds(id, last.id) <= 0);
    if (writes.length === 0) return documents;
    const current = new Map<string, Document>(documents.map((document) => [JSON.stringify(document.id), document]));
    for (const [key, { id, record, parsed }] of writes) {
      const payload = insertAfter(record);
      if (parsed.op === "delete") current.delete(key);
      else if (payload) current.set(key, { id, insert: { payload, beforeAt: record.beforeAt } });
      else if (parsed.lsn > lsn) return undefined;
    }
    return [...current.values()].sort((one, other) => compareIds(one.id, other.id));
  }
}
