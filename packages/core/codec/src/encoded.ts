import { crc32 } from "node:zlib";
import type { Op } from "@kova-feed/protocol";
import { digitsOf } from "@kova-feed/runtime";
import { endOfValue } from "./json-span.ts";
import type { JsonWriter } from "./json-writer.ts";

/** A record as bytes, with the places at which it can be cut. */
export interface Encoded {
  op: Op;
  payload: Buffer;
  /** Where `,"before":` starts. */
  beforeAt: number;
  /** Where `,"after":` starts. */
  afterAt: number;
}

/** Every op has six letters, so `"ns"` always starts here. */
const NS_AT = '{"op":"update",'.length;
const CONTEXT_KEY = Buffer.from(',"context":');
const OPENINGS = { insert: '{"op":"insert","ns":', update: '{"op":"update","ns":', delete: '{"op":"delete","ns":' };
const INSERT_OPENING = Buffer.from(OPENINGS.insert.slice(0, NS_AT));
const EMPTY_BEFORE = Buffer.from(',"before":{}');
const NO_AFTER = Buffer.from(',"after":null');

/** How one kind of input writes a record's three values. */
export interface RecordParts<Input> {
  id(out: JsonWriter, input: Input): void;
  before(out: JsonWriter, input: Input): void;
  after(out: JsonWriter, input: Input): void;
}

/** `ending` is what follows the `after` image; see `endingOf`. */
export function encodeRecord<Input extends { op: Op; ns: string }>(
  out: JsonWriter,
  parts: RecordParts<Input>,
  input: Input,
  ending: string,
): Encoded {
  const { op } = input;
  out.discard();
  out.ascii(OPENINGS[op]);
  out.string(input.ns);
  out.ascii(',"id":');
  parts.id(out, input);
  const beforeAt = out.length;
  out.ascii(',"before":');
  if (op === "insert") out.ascii("{}");
  else parts.before(out, input);
  const afterAt = out.length;
  out.ascii(',"after":');
  if (op === "delete") out.ascii("{}");
  else parts.after(out, input);
  out.ascii(ending);
  return { op, payload: out.take(), beforeAt, afterAt };
}

export function endingOf(lsn: number, snapshot = false): string {
  return `,"lsn":${digitsOf(lsn)}${snapshot ? ',"snapshot":true}' : "}"}`;
}

/** What a transaction's first and last write to one document come to. Undefined if it never existed outside. */
export function foldedOp(first: Op, last: Op): Op | undefined {
  if (first === "insert") return last === "delete" ? undefined : "insert";
  return last === "delete" ? "delete" : "update";
}

/** The first write's `before` with the last write's `after`. */
export function fold(first: Encoded, last: Encoded): Encoded | undefined {
  if (first === last) return first;
  const op = foldedOp(first.op, last.op);
  if (!op) return undefined;
  const payload = Buffer.concat([first.payload.subarray(0, first.afterAt), last.payload.subarray(last.afterAt)]);
  payload.write(OPENINGS[op]);
  return { op, payload, beforeAt: first.beforeAt, afterAt: first.afterAt };
}

/** The record with one of its images replaced by the `after` of another. */
export function withImage(record: Encoded, side: "before" | "after", from: Encoded): Encoded {
  const { payload, beforeAt, afterAt } = record;
  const imageAt = from.afterAt + ',"after":'.length;
  const image = from.payload.subarray(imageAt, endOfValue(from.payload, imageAt));
  const start = side === "before" ? beforeAt + ',"before":'.length : afterAt + ',"after":'.length;
  const end = endOfValue(payload, start);
  const grown = side === "before" ? image.length - (end - start) : 0;
  return {
    ...record,
    payload: Buffer.concat([payload.subarray(0, start), image, payload.subarray(end)]),
    afterAt: afterAt + grown,
  };
}

export const MAX_CONTEXT_BYTES = 4_096;

/** The record with `context`, which is JSON, before its `lsn`. There it moves neither partitions nor parts. */
export function withContext(payload: Buffer, context: Buffer): Buffer {
  const lsnAt = payload.lastIndexOf(',"lsn":');
  return Buffer.concat([payload.subarray(0, lsnAt), CONTEXT_KEY, context, payload.subarray(lsnAt)]);
}

/** The text `"ns":…,"id":…`, which names the document. */
export function documentBytes({ payload, beforeAt }: Pick<Encoded, "payload" | "beforeAt">): Buffer {
  return payload.subarray(NS_AT, beforeAt);
}

/** An insert of the document as this record leaves it, with no ending. Undefined if the record lacks that image. */
export function insertAfter(record: Pick<Encoded, "payload" | "beforeAt">): Buffer | undefined {
  const { payload, beforeAt } = record;
  const afterAt = endOfValue(payload, beforeAt + ',"before":'.length);
  const after = payload.subarray(afterAt, endOfValue(payload, afterAt + ',"after":'.length));
  if (after.equals(NO_AFTER)) return undefined;
  return Buffer.concat([INSERT_OPENING, documentBytes(record), EMPTY_BEFORE, after]);
}

export function partitionOf(record: Pick<Encoded, "payload" | "beforeAt">, partitions: number): number {
  return partitions === 1 ? 0 : crc32(documentBytes(record)) % partitions;
}
