/**
 * The loads that only a copy asks for. Each has a pass of its own, and notices of the kind `copy`, which no other reader
 * is given. What is too large for a notice travels as an attachment.
 */

import { contentDigestOf, documentKeyOf, type Hidden, twinKeyOf, withoutFields } from "@kova-feed/codec";
import type { FeedRecord, Json, Notice } from "@kova-feed/protocol";
import { type Static, Type } from "@sinclair/typebox";
import type { Attachment } from "./attachments.ts";

const { Literal } = Type;
const Text = Type.String();
const ByName = Type.Record(Text, Text);

export const LoadFormSchema = Type.Union([
  /** No documents, but a `Listing`. */
  Type.Object({ of: Literal("names") }),
  /** A digest of each document, less these fields of its collection. */
  Type.Object({ of: Literal("digests"), omit: Type.Record(Text, Type.Array(Text)) }),
  /** Only the documents with these ids, spelt as in a record. */
  Type.Object({ of: Literal("ids"), ids: Type.Array(Type.Unknown()) }),
]);
export type LoadForm = Static<typeof LoadFormSchema>;

export const ListingSchema = Type.Object({
  /** Those that match a pattern and are published, in the order of their names. */
  collections: Type.Array(Text),
  /** What else matches, with its type, such as "view" or "timeseries". */
  others: ByName,
  /** For a pattern that matches nothing, a name that it may be a slip for. */
  nearest: ByName,
  /** The collections whose ids begin with numbers, in the order of a load, and go on with other types. */
  mixedIds: Type.Optional(Type.Array(Text)),
});
export type Listing = Static<typeof ListingSchema>;

/** `start` and `end` stand for a backfill's notices, and have their fields. */
export type CopyNotice = Omit<Notice, "kind"> & {
  kind: "copy";
  step: "start" | "end" | "digests" | "names";
  attachment?: Attachment;
};

export function isCopyNotice(notice: { kind: string }): notice is CopyNotice {
  return notice.kind === "copy";
}

/** Of a document's key, and of the digest of its content. */
const KEY_BYTES = 12;
const DIGEST_BYTES = 8;
const ENTRY_BYTES = KEY_BYTES + DIGEST_BYTES;

/** The beginnings of a document's key and of the digest of its content, both in hex. */
export type Digest = { key: string; content: string };

/** Two shards' documents of one id lie side by side. */
export function packDigests(snapshotRecords: readonly Buffer[], omitted: Hidden): Buffer {
  const packed = Buffer.alloc(snapshotRecords.length * ENTRY_BYTES);
  let last: { key: string; document: Json } | undefined;
  const writeKey = (index: number, key: string) => packed.write(key, index * ENTRY_BYTES, KEY_BYTES, "hex");
  for (const [index, payload] of snapshotRecords.entries()) {
    const json = payload.toString();
    const record: FeedRecord = JSON.parse(json);
    const key = documentKeyOf(record, json);
    const document = withoutFields(record.after, omitted);
    if (key === last?.key) writeKey(index - 1, twinKeyOf(key, last.document));
    writeKey(index, key === last?.key ? twinKeyOf(key, document) : key);
    packed.write(contentDigestOf(document), index * ENTRY_BYTES + KEY_BYTES, DIGEST_BYTES, "hex");
    last = { key, document };
  }
  return packed;
}

export function unpackDigests(packed: Buffer): Digest[] {
  const digests: Digest[] = [];
  for (let at = 0; at + ENTRY_BYTES <= packed.length; at += ENTRY_BYTES) {
    const key = packed.toString("hex", at, at + KEY_BYTES);
    digests.push({ key, content: packed.toString("hex", at + KEY_BYTES, at + ENTRY_BYTES) });
  }
  return digests;
}
