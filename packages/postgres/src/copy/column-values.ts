/**
 * Decides whether a field's value fits a column's type, and spells it for PostgreSQL. Whatever passes here, PostgreSQL
 * accepts, so no value can fail a statement. A stored subdocument can look like any type, so no shape is taken on trust.
 */

import { exactDoubleOf } from "@kova-feed/codec";
import type { ColumnType, Json } from "@kova-feed/protocol";
import { isObject } from "@kova-feed/runtime";

/** Undefined if the value does not fit. */
export type Conversion = (value: Json) => Json | undefined;

const NUMBER = /^(-?\d{1,400}(\.\d{1,400})?([eE][+-]?\d{1,4})?|NaN|-?Infinity)$/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** A day, with or without a time, and that with or without a zone. */
const ISO_8601 = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:[.,]\d+)?)?\s?(?:Z|([+-]\d\d):?(\d\d)?)?)?$/i;
const USUAL_DATE = /^[1-9]\d{3}-(0[1-9]|1[0-2])-(?!00)[0-3]\dT([01]\d|2[0-3])(:[0-5]\d){2}(\.\d{3})?Z$/;
/** From 24 November 4714 BC to the end of 294276. */
export const FIRST_MS = -210_866_803_200_000n;
export const LAST_MS = 9_224_318_015_999_999n;
/** The calendar repeats after 400 years. */
const CYCLE_MS = 146_097n * 86_400_000n;

function wrapped(value: Json | undefined, key: string): Json | undefined {
  return isObject(value) && value[key] !== undefined && Object.keys(value).length === 1 ? value[key] : undefined;
}

function numberText(value: Json): string | undefined {
  if (typeof value === "number") return String(value);
  const text = wrapped(value, "$numberLong") ?? wrapped(value, "$numberDouble") ?? wrapped(value, "$numberDecimal");
  return typeof text === "string" && NUMBER.test(text) ? text : undefined;
}

function wholeIn(bits: number): Conversion {
  return (value) => {
    // The shortest spelling of a large double is not its value.
    const text = Number.isInteger(value) ? String(BigInt(value as number)) : (numberText(value) ?? "");
    const [, digits, fraction = "", exponent = 0] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(text) ?? [];
    if (digits === undefined) return undefined;
    const [scaled, shift] = [BigInt(digits + fraction), Number(exponent) - fraction.length];
    const power = 10n ** BigInt(Math.abs(shift));
    const whole = shift >= 0 ? scaled * power : scaled % power === 0n ? scaled / power : undefined;
    return whole !== undefined && BigInt.asIntN(bits, whole) === whole ? String(whole) : undefined;
  };
}

function double(value: Json): string | undefined {
  const text = numberText(value);
  const overflows = text !== undefined && /\d/.test(text) && !Number.isFinite(Number(text));
  return text === undefined || overflows ? undefined : String(Number(text));
}

/** In ms since 1970. A time with no zone is taken for UTC. */
function msOfText(text: string): bigint | undefined {
  const [, day, minutes = "00:00", seconds = ":00", zoneHours, zoneMinutes = "00"] = ISO_8601.exec(text) ?? [];
  // JavaScript takes 30 February for a day in March.
  if (!day || new Date(`${day}T00:00Z`).getUTCDate() !== Number(day.slice(-2))) return undefined;
  const ms = Date.parse(
    `${day}T${minutes}${seconds.replace(",", ".")}${zoneHours ? `${zoneHours}:${zoneMinutes}` : "Z"}`,
  );
  return Number.isNaN(ms) ? undefined : BigInt(ms);
}

function msOfDate(value: Json): bigint | undefined {
  const date = wrapped(value, "$date");
  const digits = wrapped(date, "$numberLong");
  if (typeof date === "string") return msOfText(date);
  return typeof digits === "string" && /^-?\d{1,19}$/.test(digits) ? BigInt(digits) : undefined;
}

/** Our own spelling of a date from 1970 to 9999, which needs no conversion. Its day exists in every month, or is checked. */
function usualDate(value: Json): string | undefined {
  const text = wrapped(value, "$date");
  if (typeof text !== "string" || !USUAL_DATE.test(text)) return undefined;
  return Number(text.slice(8, 10)) <= 28 || msOfText(text) !== undefined ? text : undefined;
}

/** Year 0 is 1 BC. `rest` follows the year in ISO 8601. */
function calendarOf(ms: bigint): { year: number; rest: string } {
  // PostgreSQL's and BSON's last years lie beyond JavaScript's.
  const date = new Date(Number(ms % CYCLE_MS));
  return { year: date.getUTCFullYear() + Number(ms / CYCLE_MS) * 400, rest: date.toISOString().slice(4) };
}

function time(value: Json): string | undefined {
  const usual = usualDate(value);
  if (usual) return usual;
  const ms = typeof value === "string" ? msOfText(value) : msOfDate(value);
  if (ms === undefined || ms < FIRST_MS || ms > LAST_MS) return undefined;
  const { year, rest } = calendarOf(ms);
  return `${String(year > 0 ? year : 1 - year).padStart(4, "0")}${rest}${year > 0 ? "" : " BC"}`;
}

function isoText(value: Json): string | undefined {
  const usual = usualDate(value);
  const ms = usual ? undefined : msOfDate(value);
  if (ms === undefined) return usual;
  const { year, rest } = calendarOf(ms);
  const isPlain = year >= 0 && year <= 9999;
  return `${isPlain ? "" : year < 0 ? "-" : "+"}${String(Math.abs(year)).padStart(isPlain ? 4 : 6, "0")}${rest}`;
}

/** The older subtype has its bytes in an order that depends on the driver. They are taken as they are stored. */
function binaryUuid(value: Json): string | undefined {
  const binary = wrapped(value, "$binary");
  const base64 = isObject(binary) && (binary.subType === "04" || binary.subType === "03") && binary.base64;
  const hex = typeof base64 === "string" ? Buffer.from(base64, "base64").toString("hex") : "";
  return hex.length === 32 ? hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-") : undefined;
}

function uuid(value: Json): string | undefined {
  return typeof value === "string" && UUID.test(value) ? value : binaryUuid(value);
}

function text(value: Json): string | undefined {
  if (typeof value !== "object") return String(value);
  const hex = wrapped(value, "$oid");
  if (typeof hex === "string") return hex;
  // The same text whether or not the relay keeps a whole double's type.
  const number = numberText(value)?.replace(wrapped(value, "$numberDouble") ? /\.0$/ : /$/, "");
  return number ?? isoText(value) ?? binaryUuid(value);
}

/** What the column `id` holds for a record's id: the same as a text column holds for a reference to it. */
export function idTextOf(id: Json): string {
  if (typeof id === "string") return id;
  const digits = numberText(id);
  if (digits === undefined) return binaryUuid(id) ?? JSON.stringify(id);
  const double = wrapped(id, "$numberLong") ? undefined : exactDoubleOf(digits);
  return double === undefined ? digits : String(double);
}

export const CONVERSIONS: Record<ColumnType, Conversion> = {
  text,
  numeric: numberText,
  bigint: wholeIn(64),
  integer: wholeIn(32),
  "double precision": double,
  boolean: (value) => (typeof value === "boolean" ? value : undefined),
  timestamptz: time,
  date: time,
  uuid,
  jsonb: (value) => value,
};
