import type { EventGroup } from "@kova-feed/change-stream";
import {
  type ChangeEvent,
  collModFor,
  isWrite,
  lacksImage,
  noticeOf,
  RawEncoder,
  shardKeyOf,
} from "@kova-feed/change-stream";
import { type Encoded, fold, type Redaction } from "@kova-feed/codec";
import { formatHeader, formatMeta, type QueuedMessage, queuedNotice } from "@kova-feed/log";
import type { Notice } from "@kova-feed/protocol";
import { idOf } from "../backfill/chunk.ts";

/** A document that MongoDB gave without an image. `id` is the BSON document `{_id}`. */
interface Imageless {
  ns: string;
  id: Buffer;
}

export type Translated =
  (Encoded & { imageless?: Imageless; shardKey?: string }) | { payload: Buffer; op?: undefined; notice: Notice };

export interface TranslatorOptions {
  prefix: string;
  redaction: Redaction;
  /** Called for a collection that is new, or that turns out to keep no images. */
  mayLackImages(ns: string): void;
  /** Called as a record without an image is published, unless the document is gone. */
  onImageless(ns: string, id: Buffer): void;
  onNotice(notice: Notice): void;
}

/** From events to the messages that are published for them. */
export class Translator {
  readonly #options: TranslatorOptions;
  readonly #encoder = new RawEncoder();
  readonly #withoutImages = new Set<string>();

  constructor(options: TranslatorOptions) {
    this.#options = options;
  }

  /** Redacts here, before a large transaction can reach a temporary file. */
  valueOf(event: ChangeEvent, lsn: number): Translated | undefined {
    const { redaction, mayLackImages, onNotice } = this.#options;
    const { ns } = event;
    if (isWrite(event)) {
      if (redaction.withholds(ns)) return undefined;
      const record: Translated = this.#encoder.encode(event, lsn, redaction.hiddenIn(ns));
      const shardKey = shardKeyOf(event);
      if (shardKey) record.shardKey = shardKey;
      if (lacksImage(event)) record.imageless = { ns, id: idOf(event.bytes, event.keyAt) };
      else if (event.op !== "insert") this.#withoutImages.delete(ns);
      return record;
    }
    if (event.type === "create") mayLackImages(ns);
    const notice = noticeOf(event, lsn);
    if (!notice) return undefined;
    this.#withoutImages.delete(ns);
    if (notice.to) mayLackImages(notice.to);
    onNotice(notice);
    return { payload: Buffer.from(JSON.stringify(notice)), notice };
  }

  /** Gives back the notice, if the event was a drop or a rename. */
  publish(
    { values, lsn, ordinal, timeMs }: EventGroup<Translated>,
    push: (item: QueuedMessage) => void,
  ): Notice | undefined {
    const header = formatHeader(this.#options.prefix, lsn, ordinal, timeMs);
    const [first, last = first] = values as [Translated, Translated?];
    if (!first.op || !last.op) {
      push({ kind: "notice", payload: first.payload, header });
      return first.op ? undefined : first.notice;
    }
    const record = fold(first, last);
    if (!record) return undefined;
    const { ns, id } = first.imageless ?? last.imageless ?? {};
    if (ns !== undefined && !this.#withoutImages.has(ns)) push(queuedNotice(this.#imagesOff(ns, lsn), header));
    if (ns !== undefined && id && record.op !== "delete") this.#options.onImageless(ns, id);
    push({ kind: "record", payload: record.payload, header, meta: formatMeta(first), beforeAt: record.beforeAt });
    return undefined;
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
