// Walks BSON bytes without decoding them. The bytes come from a server, which has checked their structure.

export const BSON_TYPE = {
  double: 1,
  string: 2,
  document: 3,
  array: 4,
  binary: 5,
  undefined: 6,
  objectId: 7,
  boolean: 8,
  date: 9,
  null: 10,
  regex: 11,
  dbPointer: 12,
  code: 13,
  symbol: 14,
  codeWithScope: 15,
  int32: 16,
  timestamp: 17,
  int64: 18,
  decimal: 19,
  maxKey: 127,
  minKey: 255,
} as const;

export function int32At(bytes: Buffer, at: number): number {
  return (
    (bytes[at] as number) |
    ((bytes[at + 1] as number) << 8) |
    ((bytes[at + 2] as number) << 16) |
    ((bytes[at + 3] as number) << 24)
  );
}

/** The index of the zero that ends a name. */
export function nameEnd(bytes: Buffer, start: number): number {
  let at = start;
  while (bytes[at]) at++;
  return at;
}

export function stringAt(bytes: Buffer, at: number): string {
  return bytes.toString("utf8", at + 4, at + 3 + int32At(bytes, at));
}

export function valueEnd(bytes: Buffer, type: number, at: number): number {
  switch (type) {
    case BSON_TYPE.string:
    case BSON_TYPE.code:
    case BSON_TYPE.symbol:
      return at + 4 + int32At(bytes, at);
    case BSON_TYPE.document:
    case BSON_TYPE.array:
    case BSON_TYPE.codeWithScope:
      return at + int32At(bytes, at);
    case BSON_TYPE.double:
    case BSON_TYPE.date:
    case BSON_TYPE.timestamp:
    case BSON_TYPE.int64:
      return at + 8;
    case BSON_TYPE.int32:
      return at + 4;
    case BSON_TYPE.objectId:
      return at + 12;
    case BSON_TYPE.boolean:
      return at + 1;
    case BSON_TYPE.decimal:
      return at + 16;
    case BSON_TYPE.binary:
      return at + 5 + int32At(bytes, at);
    case BSON_TYPE.regex:
      return nameEnd(bytes, nameEnd(bytes, at) + 1) + 1;
    case BSON_TYPE.dbPointer:
      return at + 16 + int32At(bytes, at);
    default:
      return at;
  }
}

export function nameIs(bytes: Buffer, start: number, end: number, asciiName: string): boolean {
  if (end - start !== asciiName.length) return false;
  for (let index = 0; index < asciiName.length; index++) {
    if (bytes[start + index] !== asciiName.charCodeAt(index)) return false;
  }
  return true;
}

/** Where the field's element starts, at its type byte; 0 if the document has no such field. */
export function findField(bytes: Buffer, documentAt: number, asciiName: string): number {
  for (let at = documentAt + 4; bytes[at]; ) {
    const end = nameEnd(bytes, at + 1);
    if (nameIs(bytes, at + 1, end, asciiName)) return at;
    at = valueEnd(bytes, bytes[at] as number, end + 1);
  }
  return 0;
}

export function valueAt(bytes: Buffer, elementAt: number): number {
  return nameEnd(bytes, elementAt + 1) + 1;
}
