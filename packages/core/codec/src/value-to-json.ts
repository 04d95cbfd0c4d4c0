import { JsonWriter } from "./json-writer.ts";
import { type Hidden, hiddenInElement, hiddenInField, REMOVED } from "./redaction.ts";
import {
  writeBinary,
  writeDate,
  writeDecimal,
  writeDouble,
  writeInt64,
  writeObjectId,
  writeRegex,
  writeTimestamp,
} from "./spelling.ts";

/** Above anything that MongoDB stores, and the end of a value that contains itself. */
const MAX_DEPTH = 256;
const COMMA = 0x2c;

/** The fields of the `bson` classes. They are told apart by `_bsontype`, since a process may hold two sets of them. */
interface BsonValue {
  _bsontype?: string;
  id: Uint8Array;
  value: never;
  bytes: Uint8Array;
  buffer: Uint8Array;
  position: number;
  sub_type: number;
  high: number;
  low: number;
  pattern: string;
  options: string;
  code: string;
  scope: object | null;
  toJSON(): object;
  toBSON?(): unknown;
}

/** Throws a TypeError, which never quotes the value, for what BSON cannot hold. */
export function writeValue(out: JsonWriter, value: unknown, hidden: Hidden, depth = 0): void {
  if (typeof value === "string") out.string(value);
  else if (typeof value === "number") writeDouble(out, value);
  else if (typeof value === "boolean") out.ascii(value ? "true" : "false");
  else if (value === null || value === undefined) out.ascii("null");
  else if (typeof value === "object") writeObject(out, value, hidden, depth + 1);
  else if (typeof value === "bigint" && BigInt.asIntN(64, value) === value) writeInt64(out, value);
  else throw new TypeError(`it holds a ${typeof value} that BSON cannot store`);
}

/** A record's `id`. */
export function writeId(out: JsonWriter, id: unknown): void {
  const { id: bytes, _bsontype: type } = (id ?? {}) as Partial<BsonValue>;
  if (bytes instanceof Uint8Array && (type === "ObjectId" || type === "ObjectID")) {
    out.byte(0x22);
    out.hex(bytes, 0, 12);
    out.byte(0x22);
  } else writeValue(out, id, undefined);
}

const scratch = new JsonWriter();

/** The JSON text of one value, as a record would hold it. */
export function spell(value: unknown): string {
  scratch.discard();
  writeValue(scratch, value, undefined);
  return scratch.take().toString();
}

function writeObject(out: JsonWriter, value: object, hidden: Hidden, depth: number): void {
  if (depth > MAX_DEPTH) throw new TypeError(`it is nested over ${MAX_DEPTH} deep, or contains itself`);
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) writeFields(out, value, hidden, depth);
  else if (Array.isArray(value)) writeArray(out, value, hidden, depth);
  else if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) throw new TypeError("it holds an invalid Date");
    writeDate(out, value.getTime());
  } else writeInstance(out, value, hidden, depth);
}

function writeFields(out: JsonWriter, fields: object, hidden: Hidden, depth: number): void {
  let first = true;
  out.byte(0x7b);
  for (const name of Object.keys(fields)) {
    if (writeField(out, name, (fields as Record<string, unknown>)[name], first, hidden, depth)) first = false;
  }
  out.byte(0x7d);
}

function writeField(
  out: JsonWriter,
  name: string,
  value: unknown,
  first: boolean,
  hidden: Hidden,
  depth: number,
): boolean {
  const inner = hidden && hiddenInField(hidden, name);
  if (inner === REMOVED || value === undefined) return false;
  if (!first) out.byte(COMMA);
  out.string(name);
  out.byte(0x3a);
  writeValue(out, value, inner, depth);
  return true;
}

function writeArray(out: JsonWriter, items: unknown[], hidden: Hidden, depth: number): void {
  out.byte(0x5b);
  for (let index = 0; index < items.length; index++) {
    const inner = hidden && hiddenInElement(hidden, index);
    if (index > 0) out.byte(COMMA);
    if (inner === REMOVED) out.ascii("null");
    else writeValue(out, items[index], inner, depth);
  }
  out.byte(0x5d);
}

function writeInstance(out: JsonWriter, value: object, hidden: Hidden, depth: number): void {
  const bson = value as BsonValue;
  if (bson._bsontype && !Object.hasOwn(value, "_bsontype")) writeBsonValue(out, bson, hidden, depth);
  else if (value instanceof Uint8Array) writeBinary(out, value, 0);
  else if (value instanceof RegExp) writeRegex(out, value.source, value.flags.replace(/[^imsu]/g, ""));
  else if (value instanceof Map) {
    let first = true;
    out.byte(0x7b);
    for (const [name, inner] of value) if (writeField(out, String(name), inner, first, hidden, depth)) first = false;
    out.byte(0x7d);
  } else if (typeof bson.toBSON === "function") writeValue(out, bson.toBSON(), hidden, depth);
  else if (Object.prototype.toString.call(value) === "[object Object]") writeFields(out, value, hidden, depth);
  else throw new TypeError(`it holds a ${value.constructor.name}, which BSON cannot store`);
}

function writeBsonValue(out: JsonWriter, value: BsonValue, hidden: Hidden, depth: number): void {
  switch (value._bsontype) {
    case "ObjectId":
    case "ObjectID":
      writeObjectId(out, value.id, 0);
      break;
    case "Int32":
    case "Double":
      writeDouble(out, value.value);
      break;
    case "Long":
      writeInt64(out, (BigInt(value.high) << 32n) | BigInt(value.low >>> 0));
      break;
    case "Timestamp":
      writeTimestamp(out, value.high >>> 0, value.low >>> 0);
      break;
    case "Decimal128":
      writeDecimal(out, value.bytes, 0);
      break;
    case "Binary":
      writeBinary(out, value.buffer.subarray(0, value.position), value.sub_type);
      break;
    case "BSONRegExp":
      writeRegex(out, value.pattern, value.options);
      break;
    case "BSONSymbol":
      writeFields(out, { $symbol: value.value }, undefined, depth);
      break;
    case "Code":
      out.json(`{"$code":${JSON.stringify(value.code)}${value.scope ? ',"$scope":' : ""}`);
      if (value.scope) writeValue(out, value.scope, hidden, depth);
      out.ascii("}");
      break;
    case "DBRef":
      writeFields(out, value.toJSON(), hidden, depth);
      break;
    case "MinKey":
      out.ascii('{"$minKey":1}');
      break;
    case "MaxKey":
      out.ascii('{"$maxKey":1}');
      break;
    default:
      throw new TypeError(`it holds the unknown BSON type ${value._bsontype}`);
  }
}
