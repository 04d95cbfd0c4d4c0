import { expect, test } from "vitest";
import { JsonWriter, writeBsonDocument } from "../src/index.ts";

const sized = (bytes, counted) => Buffer.concat([new Uint8Array(Int32Array.of(bytes.length + counted).buffer), bytes]);
const ended = (bytes) => Buffer.concat([bytes, Buffer.of(0)]);
const documentOf = (element) => sized(ended(element), 4);

const out = new JsonWriter();
function written(bson) {
  writeBsonDocument(out, bson, 0, undefined);
  return out.take();
}

/** Text is copied four bytes at a time, so each kind of byte is tried at each place in a word, and around the end. */
function* textsWith(middles, lengths) {
  for (const middle of middles) {
    for (const before of lengths) {
      for (let after = 0; after < 5; after++)
        yield Buffer.from([...Buffer.alloc(before, "a"), ...middle, ...Buffer.alloc(after, "z")]);
    }
  }
}

const EVERY_BYTE = Array.from({ length: 256 }, (_, byte) => [byte]);
const SEQUENCES = [[], [0xc3, 0xa9], [0xe2, 0x82], [0xe2, 0x82, 0x22], [0xf0, 0x9f, 0x98, 0x80], [0xed, 0xa0, 0x80]];

function misspelt(texts, bsonOf, documentWith) {
  const isRight = (text) => written(bsonOf(text)).equals(Buffer.from(JSON.stringify(documentWith(text.toString()))));
  return [...texts].filter((text) => !isRight(text)).map((text) => text.toString("hex"));
}

test("a string is spelt as JSON.stringify spells it, whatever its bytes", () => {
  const texts = textsWith([...EVERY_BYTE, ...SEQUENCES], [0, 1, 2, 3, 4, 7]);
  const bsonOf = (text) => documentOf(Buffer.concat([Buffer.from("\x02s\0"), sized(ended(text), 0)]));
  expect(misspelt(texts, bsonOf, (s) => ({ s }))).toEqual([]);
});

test("so is a name, also a long one and one that ends the buffer", () => {
  const texts = textsWith([...EVERY_BYTE.slice(1), ...SEQUENCES], [0, 1, 2, 3, 4, 45, 46, 47, 48]);
  const bsonOf = (text) => documentOf(Buffer.concat([Buffer.of(10), ended(text)]));
  expect(misspelt(texts, bsonOf, (name) => ({ [name]: null }))).toEqual([]);
});
