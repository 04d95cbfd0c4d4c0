// What every stored format is built from. Each format's schema lives with the code that owns it.

import { FeedError } from "@kova-feed/protocol";
import { type Static, type TSchema, Type } from "@sinclair/typebox";
import { Value } from "@sinclair/typebox/value";

export const Version = Type.Literal(1);
export const VersionUpTo2 = Type.Union([Version, Type.Literal(2)]);
export const Count = Type.Integer({ minimum: 0, maximum: Number.MAX_SAFE_INTEGER });

/** A message's offset and Iggy's timestamp for it, in ms. Offsets alone are given out again after a loss. */
export const MessageIdSchema = Type.Tuple([Count, Count]);
export type MessageId = Static<typeof MessageIdSchema>;

/** Checks a stored value, so that one from a later version is refused and never misread. */
export function readStored<Schema extends TSchema>(schema: Schema, value: unknown, what: string): Static<Schema> {
  if (Value.Check(schema, value)) return value;
  const version = (value as { v?: unknown } | null | undefined)?.v;
  const known = Value.Check((schema as TSchema).properties?.v ?? Version, version);
  throw typeof version === "number" && version > 1 && !known
    ? new FeedError("UNKNOWN_FORMAT", `The ${what} has format version ${version}.`, "Upgrade kova-feed to read it.")
    : new FeedError("UNKNOWN_FORMAT", `The ${what} is damaged.`, "Check what else writes where it is stored.");
}
