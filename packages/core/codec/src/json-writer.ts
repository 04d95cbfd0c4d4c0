import { isUtf8 } from "node:buffer";

const CHUNK_BYTES = 128 * 1024;
const QUOTE = 0x22;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
/** Up to this length a loop beats a call into native code. */
const SHORT = 48;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that JSON must escape
const NEEDS_ESCAPE = /["\\\x00-\x1f\ud800-\udfff]/;

/** For each byte: 0 if it is written as it is, 1 if it must be escaped, 2 if it is not ASCII. */
const BYTE_CLASS = Uint8Array.from({ length: 256 }, (_, byte) => {
  return byte >= 0x80 ? 2 : byte < 0x20 || byte === QUOTE || byte === BACKSLASH ? 1 : 0;
});
const ESCAPES = Array.from(BYTE_CLASS, (kind, byte) =>
  kind === 1 ? JSON.stringify(String.fromCharCode(byte)).slice(1, -1) : undefined,
);
/** A second image as large as the first then fits with no copy. Pages that are never written take no memory. */
const GROWTH = 2.1;
const HEX = Buffer.from("0123456789abcdef");

/** Appends JSON text to shared chunks, and hands out each finished piece as a view that is never written again. */
export class JsonWriter {
  /** Whether a whole double and a small int64 from BSON keep their type. */
  exactNumbers = false;
  #chunk = Buffer.alloc(0);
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

  /** A string from its UTF-8 bytes. An invalid sequence becomes U+FFFD. */
  utf8(bytes: Buffer, start: number, end: number): void {
    this.#reserve(end - start + 2);
    const chunk = this.#chunk;
    let at = this.#at;
    let classes = 0;
    chunk[at++] = QUOTE;
    for (let index = start; index < end; index++) {
      const byte = bytes[index] as number;
      classes |= BYTE_CLASS[byte] as number;
      chunk[at++] = byte;
    }
    chunk[at++] = QUOTE;
    if (classes >= 2 && !isUtf8(bytes.subarray(start, end)))
      this.json(JSON.stringify(bytes.toString("utf8", start, end)));
    else if (classes & 1) this.#escaped(bytes, start, end);
    else this.#at = at;
  }

  /** Writes `lead`, the zero-ended name at `start`, and a colon, in one pass where it can. Returns the index past the zero. */
  bsonName(lead: number, bytes: Buffer, start: number): number {
    this.#reserve(SHORT + 4);
    const chunk = this.#chunk;
    chunk[this.#at++] = lead;
    let at = this.#at;
    let index = start;
    chunk[at++] = QUOTE;
    for (
      let byte = bytes[index] as number;
      BYTE_CLASS[byte] === 0 && index < start + SHORT;
      byte = bytes[++index] as number
    ) {
      chunk[at++] = byte;
    }
    if (bytes[index] === 0) {
      chunk[at++] = QUOTE;
      chunk[at++] = COLON;
      this.#at = at;
    } else {
      index = bytes.indexOf(0, index);
      this.utf8(bytes, start, index);
      this.byte(COLON);
    }
    return index + 1;
  }

  /** From byte to byte, since a string in between would hold a large value twice more. */
  #escaped(bytes: Buffer, start: number, end: number): void {
    let length = 2;
    for (let index = start; index < end; index++) length += ESCAPES[bytes[index] as number]?.length ?? 1;
    this.#reserve(length);
    const chunk = this.#chunk;
    let at = this.#at;
    chunk[at++] = QUOTE;
    for (let index = start; index < end; index++) {
      const byte = bytes[index] as number;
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
      if (code > 0x7f || BYTE_CLASS[code] !== 0) return false;
      chunk[at++] = code;
    }
    chunk[at++] = QUOTE;
    this.#at = at;
    return true;
  }

  #reserve(bytes: number): void {
    if (this.#at + bytes > this.#chunk.length)
      this.#moveTo(Math.max(CHUNK_BYTES, Math.ceil((this.length + bytes) * GROWTH)));
  }

  #moveTo(sizeBytes: number): void {
    const chunk = Buffer.allocUnsafeSlow(sizeBytes);
    this.#at = this.#chunk.copy(chunk, 0, this.#start, this.#at);
    this.#start = 0;
    this.#chunk = chunk;
  }
}
