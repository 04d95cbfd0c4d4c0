// A record of a very large transaction, while that waits to be whole. Parsed and with its cursor, each would take 2 KB.

import type { FeedRecord, Position, TransactionInfo } from "@kova-feed/protocol";
import type { MessageId } from "@kova-feed/runtime";
import type { Meta } from "../meta.ts";
import type { RecordItem } from "../read/feed-item.ts";
import { isRelay } from "../read/high-water-marks.ts";

/** From this many records on, a transaction's are packed. */
export const LARGE_TRANSACTION = 5_000;

const PAGE_BYTES = 2 ** 20;
/** V8 lets its heap grow to four times what is alive in it, so the texts lie outside it. */
let page = { bytes: Buffer.alloc(0), used: 0 };

function pageWithRoomFor(sizeBytes: number): typeof page {
  if (sizeBytes > PAGE_BYTES / 4) return { bytes: Buffer.allocUnsafeSlow(sizeBytes), used: 0 };
  if (page.used + sizeBytes > page.bytes.length) page = { bytes: Buffer.allocUnsafeSlow(PAGE_BYTES), used: 0 };
  return page;
}

/** It keeps only what sets it apart from `like`, another record of its transaction. */
export class PackedRecord implements RecordItem {
  readonly #bytes: Buffer;
  readonly #start: number;
  readonly #end: number;
  readonly #like: RecordItem;
  readonly #offset: number;
  readonly #stampAfterLike: number;
  readonly #order: number;
  readonly #index: number;
  readonly #shardKey: string | undefined;

  /** The item itself if it differs from `like` in more than that. */
  static of(item: RecordItem, like: RecordItem): RecordItem {
    const { transaction, loads, cut } = item.meta;
    const isAlike = transaction && transaction.id === like.meta.transaction?.id && item.timeMs === like.timeMs;
    return isAlike && transaction.count >= LARGE_TRANSACTION && !loads && !cut ? new PackedRecord(item, like) : item;
  }

  private constructor({ json, id: [offset, stamp], position, meta }: RecordItem, like: RecordItem) {
    const own = pageWithRoomFor(Buffer.byteLength(json));
    this.#bytes = own.bytes;
    this.#start = own.used;
    own.used += own.bytes.write(json, own.used);
    this.#end = own.used;
    this.#like = like;
    this.#offset = offset;
    // A small whole number takes no memory of its own.
    this.#stampAfterLike = (stamp - like.id[1]) | 0;
    this.#order = orderOfPosition(position as Position);
    this.#index = (meta.transaction as TransactionInfo).index;
    this.#shardKey = meta.shardKey;
  }

  /** Its place among the records of its transaction. */
  static orderOf(item: RecordItem): number {
    return item instanceof PackedRecord ? item.#order : orderOfPosition(item.position as Position);
  }

  get kind(): "record" {
    return "record";
  }

  get json(): string {
    return this.#bytes.toString("utf8", this.#start, this.#end);
  }

  get id(): MessageId {
    return [this.#offset, this.#like.id[1] + this.#stampAfterLike];
  }

  /** Parsed anew each time. */
  get record(): FeedRecord {
    return JSON.parse(this.json);
  }

  get timeMs(): number {
    return this.#like.timeMs;
  }

  get position(): Position {
    const like = this.#like.position as Position;
    return isRelay(like) ? { ...like, minor: this.#order } : { ...like, major: this.#order };
  }

  get meta(): Meta {
    const transaction = { ...(this.#like.meta.transaction as TransactionInfo), index: this.#index };
    return { shardKey: this.#shardKey, transaction };
  }
}

function orderOfPosition(position: Position): number {
  return isRelay(position) ? position.minor : position.major;
}
