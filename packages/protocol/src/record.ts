import { createHash } from "node:crypto";
import { type Static, Type } from "@sinclair/typebox";

export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

const OpSchema = Type.Union([Type.Literal("insert"), Type.Literal("update"), Type.Literal("delete")]);
export type Op = Static<typeof OpSchema>;

export const WholeNumber = Type.Integer({ minimum: 0, maximum: Number.MAX_SAFE_INTEGER });

const image = (description: string) =>
  Type.Unsafe<JsonObject | null>(
    Type.Union([Type.Object({}, { additionalProperties: true }), Type.Null()], { description }),
  );

const PartSchema = Type.Object(
  {
    n: Type.Integer({ minimum: 1 }),
    of: Type.Integer({ minimum: 1 }),
    digest: Type.String({ description: "SHA-256 of the whole record's bytes, in hex." }),
    data: Type.String({ description: "This slice of the whole record's bytes, in base64." }),
  },
  { description: "Set when the record was too large for one message." },
);
export type Part = Static<typeof PartSchema>;

export const RecordSchema = Type.Object(
  {
    op: OpSchema,
    ns: Type.String({ description: "database.collection" }),
    id: Type.Unsafe<Json>(
      Type.Unknown({ description: "The _id: an ObjectId as hex, a string as it is, else its Extended JSON value." }),
    ),
    before: image("The document before the write: {} for an insert, null when it is not in this message."),
    after: image("The document after the write: {} for a delete, null when it is not in this message."),
    context: Type.Optional(
      Type.Unsafe<JsonObject>(Type.Unknown({ description: "What the application said of the write's transaction." })),
    ),
    lsn: WholeNumber,
    snapshot: Type.Optional(Type.Boolean({ description: "True on a backfilled document." })),
    part: Type.Optional(PartSchema),
  },
  { title: "Kova Feed record", additionalProperties: true },
);
export type FeedRecord = Static<typeof RecordSchema>;

type Identified = Pick<FeedRecord, "op" | "ns" | "id" | "lsn">;

/** Equal for a record and its repeats. It holds `op`, since a shard-key move is a delete and an insert of one lsn. */
export function idempotencyKeyOf(record: Identified): string {
  return idempotencyKeyInShard(record, undefined);
}

/** Two shards can hold one `_id`, and write both at one lsn. `shardKey` is from the message's second header. */
export function idempotencyKeyInShard({ op, lsn, ns, id }: Identified, shardKey: string | undefined): string {
  const text = `${op}:${JSON.stringify(lsn)}:${JSON.stringify(ns)}:${JSON.stringify(id)}${shardKey ? `:${shardKey}` : ""}`;
  return text.length <= 255 ? text : `${op}:${lsn}:${createHash("sha256").update(text).digest("hex")}`;
}

/** Which transaction a change came from. */
export interface TransactionInfo {
  /** Opaque text, the same for all of one transaction's changes. */
  id: string;
  /** From 0. */
  index: number;
  /** How many records the transaction published on this shard, whatever `when` lets through. */
  count: number;
}
