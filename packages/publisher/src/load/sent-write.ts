// What a load needs to know of a record on its way to Iggy. It may come from the spool, so only its bytes tell.

import { documentBytes } from "@kova-feed/codec";
import { parseMeta, type QueuedMessage, type QueuedRecord } from "@kova-feed/log";
import type { FeedRecord, Json } from "@kova-feed/protocol";

const OBJECT_ID = /^[\da-f]{24}$/;

export class SentWrite {
  readonly ns: string;
  readonly record: QueuedRecord;
  readonly #recordId: Json;
  #parsed: FeedRecord | undefined;

  constructor(record: QueuedRecord) {
    const { ns, id } = JSON.parse(`{${documentBytes(record)}}`);
    this.ns = ns;
    this.record = record;
    this.#recordId = id;
  }

  get parsed(): FeedRecord {
    this.#parsed ??= JSON.parse(this.record.payload.toString()) as FeedRecord;
    return this.#parsed;
  }

  /** As an image spells it. A record's own `id` does not tell an ObjectId from the string of its hex. */
  get id(): Json {
    const id = this.#recordId;
    if (typeof id !== "string" || !OBJECT_ID.test(id)) return id;
    const { before, after } = this.parsed;
    return after?._id ?? before?._id ?? { $oid: id };
  }
}

export function lsnIn({ payload }: QueuedMessage): number {
  return JSON.parse(payload.toString()).lsn;
}

/** False for a record that others of its transaction follow. */
export function endsCommit(item: QueuedMessage): boolean {
  const transaction = item.kind === "record" ? parseMeta(item.meta).transaction : undefined;
  return !transaction || transaction.index === transaction.count - 1;
}
