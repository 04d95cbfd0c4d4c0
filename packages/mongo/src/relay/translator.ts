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
import { formatHeader, formatMeta, type LoadMark, type QueuedMessage, queuedNotice } from "@kova-feed/log";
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
  shardKey: string | undefined;
  /** The document as BSON, and only through a router. */
  after: Buffer | undefined;
}

interface TranslatedWrite extends Encoded {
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
    const { redaction, selection, needsKeys, mayLackImages, onNotice } = this.#options;
    const { ns } = event;
    if (isEncryptionState(ns)) return undefined;
    if (isWrite(event)) {
      if (redaction.withholds(ns) || isCollection(ns, CHECKPOINTS_NAME)) return undefined;
      if (event.op === "delete" && selection.isOutbox(ns)) return undefined;
      const record: Translated = this.#encoder.encode(event, lsn, redaction.hiddenIn(ns));
      const shardKey = shardKeyOf(event);
      if (shardKey) record.shardKey = shardKey;
      if (needsKeys()) record.key = this.#keyOf(event, shardKey);
      if (lacksImage(event)) record.imageless = { ns, id: idOf(event.bytes, event.keyAt) };
      else if (event.op !== "insert") this.#withoutImages.delete(ns);
      return record;
    }
    if (event.type === "create") mayLackImages(ns);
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
    { values, lsn, ordinal, timeMs, transaction, context }: EventGroup<Translated>,
    push: (item: QueuedMessage) => void,
    loads?: readonly LoadMark[],
  ): Notice | undefined {
    const header = formatHeader(this.#options.prefix, lsn, ordinal, timeMs);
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

  #keyOf({ op, ns, bytes, keyAt, afterAt }: ChangeEvent & { op: Op }, shardKey: string | undefined): KeyedWrite {
    const image =
      this.#options.viaRouter && afterAt ? bytes.subarray(afterAt, afterAt + int32At(bytes, afterAt)) : undefined;
    return { op, ns, shardKey, id: idOf(bytes, keyAt), after: image && Buffer.from(image) };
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
