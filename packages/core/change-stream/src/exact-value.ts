import { BSON_TYPE, nameEnd, valueAt, valueEnd } from "@kova-feed/codec";
import { BSON } from "mongodb";

export function documentOfElement(bytes: Buffer, at: number): Buffer {
  const element = bytes.subarray(at, valueEnd(bytes, bytes[at] as number, valueAt(bytes, at)));
  const document = Buffer.concat([Buffer.alloc(4), element, Buffer.alloc(1)]);
  document.writeInt32LE(document.length);
  return document;
}

/** A value that the driver writes back as it was. A document becomes a Map, since an object would reorder integer-like keys. */
export function exactValue(bytes: Buffer, elementAt: number): unknown {
  const type = bytes[elementAt];
  if (type !== BSON_TYPE.document && type !== BSON_TYPE.array) {
    const options = { promoteValues: false, bsonRegExp: true, validation: { utf8: false } };
    return Object.values(BSON.deserialize(documentOfElement(bytes, elementAt), options))[0];
  }
  const fields = new Map<string, unknown>();
  for (
    let at = valueAt(bytes, elementAt) + 4;
    bytes[at];
    at = valueEnd(bytes, bytes[at] as number, valueAt(bytes, at))
  ) {
    fields.set(bytes.toString("utf8", at + 1, nameEnd(bytes, at + 1)), exactValue(bytes, at));
  }
  return type === BSON_TYPE.array ? [...fields.values()] : fields;
}
