import {
  type ChangeEvent,
  collModFor,
  type EventGroup,
  isEncryptionState,
  isWrite,
  lacksImage,
  noticeOf,
  RawEncoder,
  type Selection,
  shardKeyOf,
} from "@kova-feed/change-stream";
import { type Encoded, fold, int32At, isTemporary, type Redaction, withContext } from "@kova-feed/codec";
import {
  formatHeader,
  formatMeta,
  type LoadMark,
  type QueuedMessage,
  queuedNotice,
  standaloneNotice,
} from "@kova-feed/log";
import type { Notice, Op } from "@kova-feed/protocol";
import { CHECKPOINTS_NAME, isCollection } from "@kova-feed/runtime";
import { idOf } from "../backfill/chunk.ts";

/** `id` is the BSON document `{_id}`. */
interface DocumentKey {
  ns: string;
  id: Buffer;
}

/** What a load needs to know of a write. */
export interface KeyedWrite extends DocumentKey {
  op: Op;
  /** Both as BSON, and only through a router. The key has the shard key from before the write. */
  documentKey: Buffer | undefined;
  after: Buffer | undefined;
}

/** What a group's writes come to. */
export function keyedWriteOf({ values }: EventGroup<Translated>): KeyedWrite | undefined {
  const [first, last] = [values[0]?.key, values.at(-1)?.key];
  return first && last && first !== last ? { ...last, documentKey: first.documentKey } : last;
}

export interface TranslatedWrite extends Encoded {
  /** Set if MongoDB gave it without an image. */
  imageless?: DocumentKey;
  /** Set while a load needs it. */
  key?: KeyedWrite;
  shardKey?: string;
}

export type Translated = TranslatedWrite | { payload: Buffer; op?: undefined; key?: undefined; notice: Notice };

/** For a rename between two collections that are not published. It is read only so that redaction can follow it. */
const UNPUBLISHED = Buffer.alloc(0);

export interface TranslatorOptions {
  prefix: string;
  redaction: Redaction;
  selection: Selection;
  exactNumbers: boolean;
  viaRouter: boolean;
  needsKeys(): boolean;
  /** Called for an event which shows that its collection is sharded. */
  onSharded(): void;
  onCreated(ns: string): void;
  /** Called for a collection that is new, or that turns out to keep no images. `isFromOut` if an `$out` has made it. */
  mayLackImages(ns: string, isFromOut?: boolean): void;
  /** Called as a record without an image is published, unless the document is gone. */
  onImageless(ns: string, id: Buffer): void;
  onNotice(notice: Notice): void;
}

/** From events to the messages that are published for them. */
export class Translator {
  readonly #options: TranslatorOptions;
  readonly #encoder: RawEncoder;
  readonly #withoutImages = new Set<string>();

  constructor(options: TranslatorOptions) {
    this.#options = options;
    this.#encoder = new RawEncoder(options.exactNumbers);
  }

  contextOf(event: ChangeEvent): Buffer | undefined {
    return this.#encoder.encodeContext(event, this.#options.redaction.hiddenIn(event.ns));
  }

  /** Redacts here, before a large transaction can reach a temporary file. */
  valueOf(event: ChangeEvent, lsn: number): Translated | undefined {
    const { redaction, selection, needsKeys, onSharded, mayLackImages, onNotice } = this.#options;
    const { ns } = event;
    if (isEncryptionState(ns)) return undefined;
    if (isWrite(event)) {
      if (redaction.withholds(ns) || isCollection(ns, CHECKPOINTS_NAME)) return undefined;
      if (event.op === "delete" && selection.isOutbox(ns)) return undefined;
      const record: Translated = this.#encoder.encode(event, lsn, redaction.hiddenIn(ns));
      const shardKey = shardKeyOf(event);
      if (shardKey) record.shardKey = shardKey;
      if (shardKey) onSharded();
      if (needsKeys()) record.key = this.#keyOf(event);
      if (lacksImage(event)) record.imageless = { ns, id: idOf(event.bytes, event.keyAt) };
      else if (event.op !== "insert") this.#withoutImages.delete(ns);
      return record;
    }
    if (event.type === "shardCollection") onSharded();
    if (event.type === "create") {
      this.#options.onCreated(ns);
      mayLackImages(ns);
    }
    const notice = noticeOf(event, lsn);
    if (!notice) return undefined;
    if (notice.to && !selection.has(ns) && !selection.has(notice.to)) return { payload: UNPUBLISHED, notice };
    this.#withoutImages.delete(ns);
    if (notice.to) mayLackImages(notice.to, isTemporary(ns));
    onNotice(notice);
    return { payload: Buffer.from(JSON.stringify(notice)), notice };
  }

  /** Gives back the notice, if the event was a drop or a rename. */
  publish(
    { values, lsn, ordinal, timeMs, transaction, context, isLate }: EventGroup<Translated>,
    push: (item: QueuedMessage) => void,
    loads?: readonly LoadMark[],
  ): Notice | undefined {
    const header = formatHeader(this.#options.prefix, lsn, ordinal, timeMs);
    if (isLate) push(standaloneNotice(this.#lateGap(lsn), `late ${lsn} ${ordinal}`));
    const [first, last = first] = values as [Translated, Translated?];
    if (!first.op || !last.op) {
      const notice = first.op ? undefined : first.notice;
      if (notice && first.payload.length > 0) push(queuedNotice({ ...notice, timeMs }, header));
      return notice;
    }
    const record = fold(first, last);
    if (!record) return undefined;
    const { ns, id } = first.imageless ?? last.imageless ?? {};
    if (ns !== undefined && !this.#withoutImages.has(ns)) push(queuedNotice(this.#imagesOff(ns, lsn), header));
    if (ns !== undefined && id && record.op !== "delete") this.#options.onImageless(ns, id);
    const meta = formatMeta({ shardKey: first.shardKey, transaction, loads });
    const payload = context ? withContext(record.payload, context) : record.payload;
    push({ kind: "record", payload, header, meta, beforeAt: record.beforeAt });
    return undefined;
  }

  #keyOf({ op, ns, bytes, keyAt, afterAt }: ChangeEvent & { op: Op }): KeyedWrite {
    const copyAt = (at: number) =>
      this.#options.viaRouter && at ? Buffer.from(bytes.subarray(at, at + int32At(bytes, at))) : undefined;
    return { op, ns, id: idOf(bytes, keyAt), documentKey: copyAt(keyAt), after: copyAt(afterAt) };
  }

  #lateGap(lsn: number): Notice {
    const message = "A shard's part of a transaction has come after the rest was published. It follows by itself.";
    const notice: Notice = { kind: "gap", lsn, reason: "late_part", message };
    this.#options.onNotice(notice);
    return notice;
  }

  #imagesOff(ns: string, lsn: number): Notice {
    const message = `MongoDB kept no images for a write to ${ns}, so they are null. If they are off, run: ${collModFor(ns)}`;
    const notice: Notice = { kind: "images_off", ns, lsn, message };
    this.#withoutImages.add(ns);
    this.#options.mayLackImages(ns);
    this.#options.onNotice(notice);
    return notice;
  }
}
