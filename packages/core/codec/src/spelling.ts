// How each BSON value is spelt in relaxed Extended JSON. The hook and the relay both write through these.
import { digitsOf } from "@kova-feed/runtime";
import type { JsonWriter } from "./json-writer.ts";

const LAST_ISO_DATE_MS = 253_402_300_799_999;
const DAY_MS = 86_400_000;
const MAX_EXACT = 2n ** 53n;

export function writeDouble(out: JsonWriter, value: number): void {
  if ((value | 0) === value && !Object.is(value, -0)) out.int32(value);
  else if (value === 0) out.ascii("-0.0");
  else if (!Number.isFinite(value)) out.ascii(`{"$numberDouble":"${value}"}`);
  // Padded with zeros it would look like an exact integer, and be read as another one in most languages.
  else if (Math.abs(value) > 2 ** 53) out.ascii(value.toExponential());
  else {
    const hundredths = (value * 100 + (value < 0 ? -0.5 : 0.5)) | 0;
    if (hundredths / 100 === value) writeHundredths(out, hundredths);
    else out.ascii(digitsOf(value));
  }
}

/** Most doubles in business data are amounts, and this spells them as JavaScript does at a fraction of its cost. */
function writeHundredths(out: JsonWriter, hundredths: number): void {
  const size = Math.abs(hundredths) >>> 0;
  if (hundredths < 0) out.byte(0x2d);
  out.int32((size / 100) | 0);
  out.byte(0x2e);
  if (size % 10 === 0) out.byte(0x30 + (size % 100) / 10);
  else writeTwoDigits(out, size % 100);
}

export function writeWholeDouble(out: JsonWriter, value: number): void {
  const text = Object.is(value, -0) ? "-0.0" : Math.abs(value) > 2 ** 53 ? value.toExponential() : `${value}.0`;
  out.ascii(`{"$numberDouble":"${text}"}`);
}

export function writeInt64(out: JsonWriter, value: bigint): void {
  out.ascii(value < MAX_EXACT && value > -MAX_EXACT ? `${value}` : `{"$numberLong":"${value}"}`);
}

// `toISOString` costs as much as a small document, and the dates in a feed cluster on few days.
const dayTexts = new Map<number, string>();

export function writeDate(out: JsonWriter, ms: number | bigint): void {
  if (typeof ms === "bigint" || ms < 0 || ms > LAST_ISO_DATE_MS) {
    out.ascii(`{"$date":{"$numberLong":"${ms}"}}`);
    return;
  }
  const day = Math.floor(ms / DAY_MS);
  let dayText = dayTexts.get(day);
  if (dayText === undefined) {
    if (dayTexts.size > 4_096) dayTexts.clear();
    dayText = new Date(ms).toISOString().slice(0, 11);
    dayTexts.set(day, dayText);
  }
  const inDay = (ms - day * DAY_MS) | 0;
  out.ascii('{"$date":"');
  out.ascii(dayText);
  writeTwoDigits(out, inDay / 3_600_000);
  out.byte(0x3a);
  writeTwoDigits(out, ((inDay / 60_000) | 0) % 60);
  out.byte(0x3a);
  writeTwoDigits(out, ((inDay / 1_000) | 0) % 60);
  if (inDay % 1_000 !== 0) {
    out.byte(0x2e);
    writeTwoDigits(out, (inDay % 1_000) / 10);
    out.byte(0x30 + (inDay % 10));
  }
  out.ascii('Z"}');
}

function writeTwoDigits(out: JsonWriter, value: number): void {
  out.byte(0x30 + ((value / 10) | 0));
  out.byte(0x30 + ((value | 0) % 10));
}

export function writeObjectId(out: JsonWriter, bytes: Uint8Array, at: number): void {
  out.ascii('{"$oid":"');
  out.hex(bytes, at, at + 12);
  out.ascii('"}');
}

export function writeBinary(out: JsonWriter, bytes: Uint8Array, subtype: number): void {
  out.ascii('{"$binary":{"base64":"');
  out.ascii(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64"));
  out.ascii(`","subType":"${subtype.toString(16).padStart(2, "0")}"}}`);
}

export function writeRegex(out: JsonWriter, pattern: string, options: string): void {
  out.json(JSON.stringify({ $regularExpression: { pattern, options: [...options].sort().join("") } }));
}

export function writeTimestamp(out: JsonWriter, seconds: number, increment: number): void {
  out.ascii(`{"$timestamp":{"t":${seconds},"i":${increment}}}`);
}

export function writeDecimal(out: JsonWriter, bytes: Uint8Array, at: number): void {
  const view = new DataView(bytes.buffer, bytes.byteOffset + at, 16);
  out.ascii(`{"$numberDecimal":"${decimalText((view.getBigUint64(8, true) << 64n) | view.getBigUint64(0, true))}"}`);
}

/** IEEE 754 decimal128, written here because the hook loads no BSON library. */
function decimalText(bits: bigint): string {
  const sign = bits >> 127n ? "-" : "";
  const combination = Number((bits >> 122n) & 31n);
  if (combination === 31) return "NaN";
  if (combination === 30) return `${sign}Infinity`;
  const overlong = combination >= 24;
  const exponent = Number((bits >> (overlong ? 111n : 113n)) & 0x3fffn) - 6176;
  const coefficient = overlong ? 0n : BigInt.asUintN(113, bits);
  const digits = `${coefficient < 10n ** 34n ? coefficient : 0n}`;
  const scale = exponent + digits.length - 1;
  if (exponent > 0 || scale < -6) {
    return `${sign}${digits[0]}${digits.length > 1 ? "." : ""}${digits.slice(1)}E${scale < 0 ? "" : "+"}${scale}`;
  }
  if (exponent === 0) return sign + digits;
  const padded = digits.padStart(1 - exponent, "0");
  return `${sign}${padded.slice(0, exponent)}.${padded.slice(exponent)}`;
}
