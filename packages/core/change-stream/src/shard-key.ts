// An event's `documentKey` has the `_id`, and those fields of the shard key that the document has. Each is named by its dotted path.

import { BSON_TYPE, nameEnd, nameIs, valueAt, valueEnd } from "@kova-feed/codec";

/** A BSON document, and where it starts. */
export type DocumentAt = { bytes: Buffer; at: number };

/** The key's fields other than `_id`, as text to compare. Empty if it has none. */
export function shardKeyText({ bytes, at }: DocumentAt): string {
  let text = "";
  for (const element of shardKeyElements(bytes, at)) text += valueText(bytes, element);
  return text;
}

/** The same text for the values that a document has in those fields. */
export function shardKeyTextIn(document: DocumentAt, key: DocumentAt): string {
  let text = "";
  for (const element of shardKeyElements(key.bytes, key.at)) {
    const path = key.bytes.toString("latin1", element + 1, nameEnd(key.bytes, element + 1));
    const found = elementAtPath(document, path.split("."));
    if (found) text += valueText(document.bytes, found);
  }
  return text;
}

function shardKeyElements(bytes: Buffer, documentAt: number): number[] {
  const elements: number[] = [];
  for (let at = documentAt + 4; bytes[at]; at = valueEnd(bytes, bytes[at] as number, valueAt(bytes, at))) {
    if (!nameIs(bytes, at + 1, nameEnd(bytes, at + 1), "_id")) elements.push(at);
  }
  return elements;
}

function valueText(bytes: Buffer, element: number): string {
  const type = bytes[element] as number;
  const at = valueAt(bytes, element);
  return String.fromCharCode(type) + bytes.toString("latin1", at, valueEnd(bytes, type, at));
}

/** 0 if there is none. The names are bytes read as Latin-1. */
function elementAtPath({ bytes, at }: DocumentAt, [name = "", ...rest]: string[]): number {
  for (let element = at + 4; bytes[element]; ) {
    const end = nameEnd(bytes, element + 1);
    if (nameIs(bytes, element + 1, end, name)) {
      if (rest.length === 0) return element;
      return bytes[element] === BSON_TYPE.document ? elementAtPath({ bytes, at: end + 1 }, rest) : 0;
    }
    element = valueEnd(bytes, bytes[element] as number, end + 1);
  }
  return 0;
}
