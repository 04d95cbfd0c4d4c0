import { isUtf8 } from "node:buffer";

const CHUNK_BYTES = 128 * 1024;
const QUOTE = 0x22;
/** `":`, as a little-endian pair. */
const NAME_END = 0x3a22;
const BACKSLASH = 0x5c;
/** Up to this length a loop beats a call into native code. */
const SHORT = 48;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that JSON must escape
const NEEDS_ESCAPE = /["\\\x00-\x1f\ud800-\udfff]/;

const ESCAPES = Array.from({ length: 256 }, (_, byte) =>
  byte < 0x20 || byte === QUOTE || byte === BACKSLASH
    ? JSON.stringify(String.fromCharCode(byte)).slice(1, -1)
    : undefined,
);
/** A second image as large as the first then fits with no copy. Pages that are never written take no memory. */
const GROWTH = 2.1;
const HEX = Buffer.from("0123456789abcdef");

/** Not zero if one of four bytes must be escaped, as a zero must. The lowest bit that is set lies in the first of them. */
function escapesIn(word: number): number {
  const control = (word - 0x20202020) | 0;
  const quote = ((word ^ 0x22222222) - 0x01010101) | 0;
  const backslash = ((word ^ 0x5c5c5c5c) - 0x01010101) | 0;
  return (control | quote | backslash) & ~word & 0x80808080;
}

export const wordsOf = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Appends JSON text to shared chunks, and hands out each finished piece as a view that is never written again. */
export class JsonWriter {
  /** Whether a whole double and a small int64 from BSON keep their type. */
  exactNumbers = false;
  #chunk = Buffer.alloc(0);
  #words = wordsOf(this.#chunk);
  #end = 0;
  #start = 0;
  #at = 0;

  /** The bytes written since the last `take`. */
  get length(): number {
    return this.#at - this.#start;
  }

  take(): Buffer {
    const piece = this.#chunk.subarray(this.#start, this.#at);
    this.#start = this.#at;
    // A chunk that grew for one large piece would otherwise stay in memory until it filled.
    if (this.#chunk.length > CHUNK_BYTES) this.#moveTo(0);
    return piece;
  }

  discard(): void {
    this.#at = this.#start;
  }

  byte(byte: number): void {
    this.#reserve(1);
    this.#chunk[this.#at++] = byte;
  }

  /** Text that is already JSON, and all ASCII. */
  ascii(text: string): void {
    this.#reserve(text.length);
    const chunk = this.#chunk;
    let at = this.#at;
    if (text.length > SHORT) at += chunk.write(text, at, "latin1");
    else for (let index = 0; index < text.length; index++) chunk[at++] = text.charCodeAt(index);
    this.#at = at;
  }

  /** Text that is already JSON. */
  json(text: string): void {
    this.#reserve(text.length > CHUNK_BYTES / 8 ? Buffer.byteLength(text) : text.length * 3);
    this.#at += this.#chunk.write(text, this.#at);
  }

  int32(value: number): void {
    this.#reserve(11);
    const chunk = this.#chunk;
    if (value < 0) chunk[this.#at++] = 0x2d;
    let rest = Math.abs(value);
    let digits = 1;
    for (let bound = 10; rest >= bound; bound *= 10) digits++;
    this.#at += digits;
    for (let at = this.#at - 1; digits > 0; digits--, rest = (rest / 10) >>> 0) chunk[at--] = 0x30 + (rest % 10);
  }

  hex(bytes: Uint8Array, start: number, end: number): void {
    this.#reserve((end - start) * 2);
    const chunk = this.#chunk;
    let at = this.#at;
    for (let index = start; index < end; index++) {
      const byte = bytes[index] as number;
      chunk[at++] = HEX[byte >> 4] as number;
      chunk[at++] = HEX[byte & 15] as number;
    }
    this.#at = at;
  }

  string(text: string): void {
    if (text.length <= SHORT && this.#plainString(text)) return;
    if (NEEDS_ESCAPE.test(text)) {
      this.json(JSON.stringify(text));
      return;
    }
    this.byte(QUOTE);
    this.json(text);
    this.byte(QUOTE);
  }

  /** A string from its UTF-8 bytes, copied four at a time. They are not checked: see `mendUtf8`. */
  utf8(source: DataView, start: number, end: number): void {
    this.#reserve(end - start + 2);
    const words = this.#words;
    const shift = this.#at + 1 - start;
    let escapes = 0;
    let index = start;
    for (; index + 4 <= end; index += 4) {
      const word = source.getInt32(index, true);
      escapes |= escapesIn(word);
      words.setInt32(index + shift, word, true);
    }
    for (; index < end; index++) {
      const byte = source.getUint8(index);
      escapes |= escapesIn(byte) & 0x80;
      words.setUint8(index + shift, byte);
    }
    if (escapes !== 0) {
      this.#escaped(source, start, end);
      return;
    }
    words.setUint8(this.#at, QUOTE);
    words.setUint8(end + shift, QUOTE);
    this.#at = end + shift + 1;
  }

  /** Writes `lead`, the zero-ended name at `start` in a document that ends at `end`, and a colon. Returns the index past the zero. */
  bsonName(lead: number, source: DataView, start: number, end: number): number {
    this.#reserve(SHORT + 8);
    const words = this.#words;
    const shift = this.#at + 2 - start;
    words.setUint16(this.#at, lead | (QUOTE << 8), true);
    for (let index = start; index + 4 <= end && index < start + SHORT; index += 4) {
      const word = source.getInt32(index, true);
      const escapes = escapesIn(word);
      words.setInt32(index + shift, word, true);
      if (escapes === 0) continue;
      index += (31 - Math.clz32(escapes & -escapes)) >> 3;
      if (source.getUint8(index) !== 0) break;
      words.setUint16(index + shift, NAME_END, true);
      this.#at = index + shift + 2;
      return index + 1;
    }
    return this.#rareName(lead, source, start);
  }

  /** Replaces each invalid sequence with U+FFFD, in what was written since `length` was `from`. */
  mendUtf8(from: number): void {
    const written = this.#chunk.subarray(this.#start + from, this.#at);
    if (isUtf8(written)) return;
    this.#at = this.#start + from;
    this.json(written.toString());
  }

  #rareName(lead: number, source: DataView, start: number): number {
    let end = start;
    while (source.getUint8(end) !== 0) end++;
    this.byte(lead);
    this.utf8(source, start, end);
    this.ascii(":");
    return end + 1;
  }

  /** From byte to byte, since a string in between would hold a large value twice more. */
  #escaped(source: DataView, start: number, end: number): void {
    let length = 2;
    for (let index = start; index < end; index++) length += ESCAPES[source.getUint8(index)]?.length ?? 1;
    this.#reserve(length);
    const chunk = this.#chunk;
    let at = this.#at;
    chunk[at++] = QUOTE;
    for (let index = start; index < end; index++) {
      const byte = source.getUint8(index);
      const spelt = ESCAPES[byte];
      if (spelt === undefined) chunk[at++] = byte;
      else for (let each = 0; each < spelt.length; each++) chunk[at++] = spelt.charCodeAt(each);
    }
    chunk[at++] = QUOTE;
    this.#at = at;
  }

  #plainString(text: string): boolean {
    this.#reserve(text.length + 2);
    const chunk = this.#chunk;
    let at = this.#at;
    chunk[at++] = QUOTE;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 0x7f || ESCAPES[code] !== undefined) return false;
      chunk[at++] = code;
    }
    chunk[at++] = QUOTE;
    this.#at = at;
    return true;
  }

  #reserve(bytes: number): void {
    if (this.#at + bytes > this.#end) this.#moveTo(Math.max(CHUNK_BYTES, Math.ceil((this.length + bytes) * GROWTH)));
  }

  #moveTo(sizeBytes: number): void {
    const chunk = Buffer.allocUnsafeSlow(sizeBytes);
    this.#at = this.#chunk.copy(chunk, 0, this.#start, this.#at);
    this.#start = 0;
    this.#chunk = chunk;
    this.#words = wordsOf(chunk);
    this.#end = sizeBytes;
  }
}
