// Finds where a value ends in one of our own records, which hold no white space.

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
export const COMMA = 0x2c;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;

export function endOfValue(json: Buffer, start: number): number {
  let depth = 0;
  for (let at = start; at < json.length; at++) {
    const byte = json[at];
    const closes = byte === CLOSE_OBJECT || byte === CLOSE_ARRAY;
    if (depth === 0 && (closes || byte === COMMA)) return at;
    if (closes) depth--;
    else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
    else if (byte === QUOTE) at = endOfString(json, at) - 1;
  }
  throw new SyntaxError("A record ends in the middle of a value.");
}

export function endOfString(json: Buffer, start: number): number {
  for (let at = start + 1; at < json.length; at++) {
    if (json[at] === QUOTE) return at + 1;
    if (json[at] === BACKSLASH) at++;
  }
  throw new SyntaxError("A record ends in the middle of a string.");
}
