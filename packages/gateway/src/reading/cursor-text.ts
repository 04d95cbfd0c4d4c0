import { FeedCursorSchema, type StoredPartitionCursor } from "@kova-feed/log";
import { FeedError } from "@kova-feed/protocol";
import { Count, parseJson, readStored } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";
import { pack, unpack } from "./packed-cursor.ts";

/** An old message of the topic, and for how long after its stamp the topic is known to have had it. */
const SeenMessageSchema = Type.Tuple([Count, Count, Count, Count]);
export type SeenMessage = [partition: number, offset: number, stamp: number, heldMs: number];

/** A client may hold a cursor that has none of the optional fields. */
const ClientCursorSchema = Type.Object({
  ...FeedCursorSchema.properties,
  /** A digest of the stream's and the topic's names. */
  feed: Type.Optional(Type.String()),
  seen: Type.Optional(SeenMessageSchema),
  /** A time to start from, in place of `partitions`. */
  from: Type.Optional(Type.Integer({ minimum: 0, maximum: 8.64e15 })),
});
export type ClientCursor = Omit<Static<typeof ClientCursorSchema>, "v">;

export type Label = Pick<ClientCursor, "feed" | "seen">;

export const AT_START: StoredPartitionCursor = {
  records: { next: 0, stamp: 0, marks: [] },
  notices: { next: 0, stamp: 0, marks: [] },
};

/** A cursor without this prefix is plain JSON, which clients may still hold. */
const PACKED = "z";

export function cursorText(cursor: ClientCursor): string {
  const stored = { v: 1, ...cursor };
  return PACKED + pack(stored).toString("base64url");
}

/** A cursor that is given under a scope ends with a dot and that scope's digest. */
export function withScope(cursor: string, digest: string | undefined): string {
  return digest === undefined ? cursor : `${cursor}.${digest}`;
}

export function scopeDigestIn(text: string | undefined): string | undefined {
  return text?.match(/\.([\w-]{1,16})$/)?.[1];
}

export function readCursor(given: string): ClientCursor {
  const [text = ""] = given.split(".", 1);
  try {
    const parsed = text.startsWith(PACKED)
      ? unpack(Buffer.from(text.slice(PACKED.length), "base64url"))
      : parseJson(Buffer.from(text, "base64url").toString());
    const cursor = readStored(ClientCursorSchema, parsed, "cursor");
    if (cursor.partitions.length > 0) return cursor;
  } catch (error) {
    const { reason, fix } = error as FeedError;
    if (/version/.test(reason)) throw new FeedError("BAD_CURSOR", reason, fix);
  }
  const fix = "Pass the cursor of an earlier reply from this feed, unchanged.";
  throw new FeedError("BAD_CURSOR", "The cursor is not valid.", fix);
}
