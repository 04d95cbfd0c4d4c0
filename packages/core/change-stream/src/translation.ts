import {
  type Encoded,
  encodeRecord,
  endingOf,
  findField,
  type Hidden,
  JsonWriter,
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
  #hidden: Hidden;
  readonly #parts: RecordParts<RawWrite> = {
    id: (out, { bytes, keyAt }) => {
      const element = findField(bytes, keyAt, "_id");
      if (element) writeBsonId(out, bytes, element);
      else out.ascii("null");
    },
    before: (_, { bytes, beforeAt }) => this.#image(bytes, beforeAt),
    after: (_, { bytes, afterAt }) => this.#image(bytes, afterAt),
  };

  encode(write: RawWrite, lsn: number, hidden?: Hidden): Encoded {
    this.#hidden = hidden;
    return encodeRecord(this.#out, this.#parts, write, endingOf(lsn));
  }

  /** A snapshot record. */
  encodeStored(ns: string, bytes: Buffer, lsn: number, hidden: Hidden): Encoded {
    const parts = { ...this.#parts, after: (out: JsonWriter) => writeBsonDocument(out, bytes, 0, hidden) };
    const write = { op: "insert", ns, bytes, keyAt: 0, beforeAt: 0, afterAt: 0 } as const;
    return encodeRecord(this.#out, parts, write, endingOf(lsn, true));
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
