/**
 * Decides whether a field's value fits a column's type, and spells it for PostgreSQL. Whatever passes here, PostgreSQL
 * accepts, so no value can fail a statement. A stored subdocument can look like any type, so no shape is taken on trust.
 */

import type { ColumnType, Json } from "@kova-feed/protocol";
import { isObject } from "@kova-feed/runtime";

/** Undefined if the value does not fit. */
export type Conversion = (value: Json) => Json | undefined;

const NUMBER = /^(-?\d{1,400}(\.\d{1,400})?([eE][+-]?\d{1,4})?|NaN|-?Infinity)$/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** From 24 November 4714 BC to the end of 294276. */
const [FIRST_MS, LAST_MS] = [-210_866_803_200_000n, 9_224_318_015_999_999n];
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
    const [, digits, fraction = "", exponent = 0] =
      /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(numberText(value) ?? "") ?? [];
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

function isoText(value: Json): string | undefined {
  const text = wrapped(value, "$date");
  if (typeof text !== "string" || !/^[1-9]\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{3})?Z$/.test(text)) return undefined;
  // JavaScript takes 30 February for a day in March.
  return new Date(text).getUTCDate() === Number(text.slice(8, 10)) ? text : undefined;
}

function time(value: Json): string | undefined {
  const digits = wrapped(wrapped(value, "$date"), "$numberLong");
  if (typeof digits !== "string" || !/^-?\d{1,19}$/.test(digits)) return isoText(value);
  const ms = BigInt(digits);
  if (ms < FIRST_MS || ms > LAST_MS) return undefined;
  // PostgreSQL's last years lie beyond JavaScript's.
  const date = new Date(Number(ms % CYCLE_MS));
  const year = date.getUTCFullYear() + Number(ms / CYCLE_MS) * 400;
  return `${String(year > 0 ? year : 1 - year).padStart(4, "0")}${date.toISOString().slice(4)}${year > 0 ? "" : " BC"}`;
}

function uuid(value: Json): string | undefined {
  const binary = wrapped(value, "$binary");
  const base64 = isObject(binary) && binary.subType === "04" && binary.base64;
  const hex = typeof base64 === "string" && Buffer.from(base64, "base64").toString("hex");
  const text = hex ? hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-") : value;
  return typeof text === "string" && UUID.test(text) ? text : undefined;
}

function text(value: Json): string | undefined {
  if (typeof value !== "object") return String(value);
  const hex = wrapped(value, "$oid");
  // The same text whether or not the relay keeps a whole double's type.
  const number = numberText(value)?.replace(wrapped(value, "$numberDouble") ? /\.0$/ : /$/, "");
  return typeof hex === "string" ? hex : (number ?? isoText(value) ?? uuid(value));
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
