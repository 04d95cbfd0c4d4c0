import {
  BSON_TYPE,
  type Encoded,
  encodeRecord,
  endingOf,
  findField,
  type Hidden,
  JsonWriter,
  MAX_CONTEXT_BYTES,
  type RecordParts,
  valueAt,
  writeBsonDocument,
  writeBsonId,
} from "@kova-feed/codec";
import type { Notice } from "@kova-feed/protocol";
import { type ChangeEvent, namespaceAt } from "./event.ts";

/** A write as BSON bytes. `keyAt` is a document that holds the `_id`. */
export type RawWrite = Pick<ChangeEvent, "bytes" | "ns" | "keyAt" | "beforeAt" | "afterAt"> & { op: Encoded["op"] };

/** Writes records straight from BSON bytes. */
export class RawEncoder {
  readonly #out = new JsonWriter();
  readonly #exactNumbers: boolean;
  #hidden: Hidden;
  readonly #parts: RecordParts<RawWrite> = {
    id: (out, { bytes, keyAt }) => {
      const element = findField(bytes, keyAt, "_id");
      // An id's spelling decides its partition, so it never changes.
      out.exactNumbers = false;
      if (element) writeBsonId(out, bytes, element);
      else out.ascii("null");
      out.exactNumbers = this.#exactNumbers;
    },
    before: (_, { bytes, beforeAt }) => this.#image(bytes, beforeAt),
    after: (_, { bytes, afterAt }) => this.#image(bytes, afterAt),
  };
  readonly #storedParts: RecordParts<RawWrite> = {
    ...this.#parts,
    after: (out, { bytes }) => writeBsonDocument(out, bytes, 0, this.#hidden),
  };

  constructor(exactNumbers = false) {
    this.#exactNumbers = exactNumbers;
  }

  encode(write: RawWrite, lsn: number, hidden?: Hidden): Encoded {
    this.#hidden = hidden;
    return encodeRecord(this.#out, this.#parts, write, endingOf(lsn));
  }

  /** A snapshot record. */
  encodeStored(ns: string, bytes: Buffer, lsn: number, hidden: Hidden): Encoded {
    this.#hidden = hidden;
    const write = { op: "insert", ns, bytes, keyAt: 0, beforeAt: 0, afterAt: 0 } as const;
    return encodeRecord(this.#out, this.#storedParts, write, endingOf(lsn, true));
  }

  /** From the insert that `annotate` made. Undefined for any other document, and for one past the limit. */
  encodeContext({ bytes, afterAt }: ChangeEvent, hidden?: Hidden): Buffer | undefined {
    const element = afterAt && findField(bytes, afterAt, "context");
    if (!element || bytes[element] !== BSON_TYPE.document) return undefined;
    this.#out.discard();
    this.#out.exactNumbers = false;
    writeBsonDocument(this.#out, bytes, valueAt(bytes, element), hidden);
    const json = this.#out.take();
    // The caller's driver may spell a value a little longer than `annotate` measured it.
    return json.length <= 2 * MAX_CONTEXT_BYTES ? json : undefined;
  }

  #image(bytes: Buffer, at: number): void {
    if (at) writeBsonDocument(this.#out, bytes, at, this.#hidden);
    else this.#out.ascii("null");
  }
}

export function isWrite(event: ChangeEvent): event is ChangeEvent & RawWrite {
  return event.op !== undefined;
}

export function lacksImage({ op, beforeAt, afterAt }: RawWrite): boolean {
  return (op !== "insert" && !beforeAt) || (op !== "delete" && !afterAt);
}

/** Undefined for an event that readers need not hear of, of an unknown type too. */
export function noticeOf({ bytes, type, ns }: ChangeEvent, lsn: number): Notice | undefined {
  if (type === "drop" || type === "dropDatabase") return { kind: "drop", ns, lsn };
  const to = type === "rename" && findField(bytes, 0, "to");
  if (!to) return undefined;
  const description = findField(bytes, 0, "operationDescription");
  const replaced = description > 0 && findField(bytes, valueAt(bytes, description), "dropTarget") > 0;
  return { kind: "rename", ns, lsn, to: namespaceAt(bytes, valueAt(bytes, to)), replaced };
}
