import { BSON_TYPE, int32At, nameEnd, stringAt, valueAt, valueEnd } from "./bson.ts";
import { type JsonWriter, wordsOf } from "./json-writer.ts";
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
  writeWholeDouble,
} from "./spelling.ts";

const COMMA = 0x2c;
const OPEN_BRACE = 0x7b;
const OLD_BINARY = 2;

/** BSON, both ways in which it is read. */
interface Source {
  bytes: Buffer;
  words: DataView;
}

export function writeBsonDocument(out: JsonWriter, bytes: Buffer, start: number, hidden: Hidden): void {
  const from = out.length;
  writeDocument(out, { bytes, words: wordsOf(bytes) }, start, hidden);
  out.mendUtf8(from);
}

/** A record's `id`, from the `_id` element. */
export function writeBsonId(out: JsonWriter, bytes: Buffer, elementAt: number): void {
  const [type, at, from] = [bytes[elementAt] as number, valueAt(bytes, elementAt), out.length];
  if (type === BSON_TYPE.objectId) {
    out.byte(0x22);
    out.hex(bytes, at, at + 12);
    out.byte(0x22);
    return;
  }
  writeValue(out, { bytes, words: wordsOf(bytes) }, type, at, undefined);
  out.mendUtf8(from);
}

function writeDocument(out: JsonWriter, source: Source, start: number, hidden: Hidden): void {
  const { bytes, words } = source;
  const end = start + words.getInt32(start, true);
  let lead = OPEN_BRACE;
  for (let at = start + 4; at < end - 1; ) {
    const type = words.getUint8(at);
    const inner = hidden && hiddenInField(hidden, bytes.toString("utf8", at + 1, nameEnd(bytes, at + 1)));
    if (inner === REMOVED) at = valueEnd(bytes, type, valueAt(bytes, at));
    else {
      at = writeValue(out, source, type, out.bsonName(lead, words, at + 1, end), inner);
      lead = COMMA;
    }
  }
  if (lead === OPEN_BRACE) out.byte(lead);
  out.byte(0x7d);
}

function writeArray(out: JsonWriter, source: Source, start: number, hidden: Hidden): void {
  const { bytes } = source;
  out.byte(0x5b);
  for (let at = start + 4, index = 0; bytes[at]; index++) {
    const type = bytes[at] as number;
    const value = valueAt(bytes, at);
    const inner = hidden && hiddenInElement(hidden, index);
    if (index > 0) out.byte(COMMA);
    if (inner === REMOVED) {
      out.ascii("null");
      at = valueEnd(bytes, type, value);
    } else at = writeValue(out, source, type, value, inner);
  }
  out.byte(0x5d);
}

/** Returns the index past the value. It is kept small, so that the compiler inlines what is commonest. */
function writeValue(out: JsonWriter, source: Source, type: number, at: number, hidden: Hidden): number {
  const { words } = source;
  switch (type) {
    case BSON_TYPE.string: {
      const end = at + 4 + words.getInt32(at, true);
      out.utf8(words, at + 4, end - 1);
      return end;
    }
    case BSON_TYPE.int32:
      out.int32(words.getInt32(at, true));
      return at + 4;
    case BSON_TYPE.double: {
      const value = words.getFloat64(at, true);
      if (out.exactNumbers && Number.isInteger(value)) writeWholeDouble(out, value);
      else writeDouble(out, value);
      return at + 8;
    }
    case BSON_TYPE.document:
      writeDocument(out, source, at, hidden);
      return at + words.getInt32(at, true);
    default:
      writeOtherValue(out, source, type, at, hidden);
      return valueEnd(source.bytes, type, at);
  }
}

/** A number where that is exact, since a bigint has to be allocated. */
function int64At(bytes: Buffer, at: number): number | bigint {
  const value = int32At(bytes, at + 4) * 2 ** 32 + (int32At(bytes, at) >>> 0);
  return Number.isSafeInteger(value) ? value : bytes.readBigInt64LE(at);
}

function writeOtherValue(out: JsonWriter, source: Source, type: number, at: number, hidden: Hidden): void {
  const { bytes } = source;
  switch (type) {
    case BSON_TYPE.array:
      writeArray(out, source, at, hidden);
      break;
    case BSON_TYPE.objectId:
      writeObjectId(out, bytes, at);
      break;
    case BSON_TYPE.boolean:
      out.ascii(bytes[at] ? "true" : "false");
      break;
    case BSON_TYPE.date:
      writeDate(out, int64At(bytes, at));
      break;
    case BSON_TYPE.null:
      out.ascii("null");
      break;
    case BSON_TYPE.int64: {
      const value = int64At(bytes, at);
      if (out.exactNumbers) out.ascii(`{"$numberLong":"${value}"}`);
      else if (typeof value === "number") writeDouble(out, value);
      else writeInt64(out, value);
      break;
    }
    case BSON_TYPE.decimal:
      writeDecimal(out, bytes, at);
      break;
    case BSON_TYPE.binary: {
      const [length, subtype] = [int32At(bytes, at), bytes[at + 4] as number];
      const repeatsLength = subtype === OLD_BINARY && length >= 4 && int32At(bytes, at + 5) === length - 4;
      writeBinary(out, bytes.subarray(at + (repeatsLength ? 9 : 5), at + 5 + length), subtype);
      break;
    }
    case BSON_TYPE.timestamp:
      writeTimestamp(out, bytes.readUInt32LE(at + 4), bytes.readUInt32LE(at));
      break;
    case BSON_TYPE.regex: {
      const end = nameEnd(bytes, at);
      writeRegex(out, bytes.toString("utf8", at, end), bytes.toString("utf8", end + 1, nameEnd(bytes, end + 1)));
      break;
    }
    case BSON_TYPE.code:
      out.json(JSON.stringify({ $code: stringAt(bytes, at) }));
      break;
    case BSON_TYPE.symbol:
      out.json(JSON.stringify({ $symbol: stringAt(bytes, at) }));
      break;
    case BSON_TYPE.codeWithScope:
      out.json(`{"$code":${JSON.stringify(stringAt(bytes, at + 4))},"$scope":`);
      writeDocument(out, source, valueEnd(bytes, BSON_TYPE.string, at + 4), hidden);
      out.ascii("}");
      break;
    case BSON_TYPE.dbPointer:
      out.json(`{"$dbPointer":{"$ref":${JSON.stringify(stringAt(bytes, at))},"$id":`);
      writeObjectId(out, bytes, valueEnd(bytes, BSON_TYPE.string, at));
      out.ascii("}}");
      break;
    case BSON_TYPE.undefined:
      out.ascii('{"$undefined":true}');
      break;
    case BSON_TYPE.minKey:
      out.ascii('{"$minKey":1}');
      break;
    case BSON_TYPE.maxKey:
      out.ascii('{"$maxKey":1}');
      break;
    default:
      throw new TypeError(`BSON type ${type} is unknown`);
  }
}
