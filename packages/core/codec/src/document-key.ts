/**
 * Decides which records are of one document. MongoDB takes numbers of one value for the same id, whatever their types,
 * while an ObjectId and the string of its hex are two ids.
 */

import type { FeedRecord, Json } from "@kova-feed/protocol";
import { digestOf, isObject, parseJson } from "@kova-feed/runtime";
import { contentDigestOf } from "./content-digest.ts";

const OBJECT_ID = /^[\da-f]{24}$/;
const WRAPPED_NUMBER = /\{"\$number(?:Long|Double|Decimal)":"([^"\\]{1,80})"\}/g;
const DECIMAL = /^([+-]?)(\d+)(?:\.(\d*))?(?:e([+-]?\d{1,5}))?$/i;
/** More than a Decimal128 has, so a double that shows no further digit here is exactly that decimal. */
const DIGITS_OF_A_DOUBLE = 60;

type Identified = Pick<FeedRecord, "op" | "id" | "before" | "after">;

/** A digest of the `_id`, in hex. `json` is the record's text. An id of unknown type is taken for an ObjectId. */
export function documentKeyOf(record: Identified, json: string): string {
  const { id } = record;
  if (typeof id === "string" && (isObject(storedIdOf(record)) || hasUnknownIdType(record)))
    return digestOf(`ObjectId ${id}`);
  const text = JSON.stringify(id);
  if (typeof id !== "object") return digestOf(text);
  return keyOfIdText(/"\d+":/.test(text) ? publishedIdText(text, json) : text);
}

/** How many hex digits of its id's key a twin's begins with. */
export const SHARED_BY_TWINS = 16;

/** For one of several documents that shards hold under one `_id`. `key` is that of the id. */
export function twinKeyOf(key: string, document: Json): string {
  return key.slice(0, SHARED_BY_TWINS) + digestOf(key + contentDigestOf(document)).slice(SHARED_BY_TWINS);
}

/** For the JSON text of any id but an ObjectId. */
export function keyOfIdText(text: string): string {
  return digestOf(text.includes('{"$number') ? text.replace(WRAPPED_NUMBER, withOneSpelling) : text);
}

/** Whether only a missing image could tell an ObjectId from a string. */
export function hasUnknownIdType(record: Identified): boolean {
  return storedIdOf(record) === undefined && typeof record.id === "string" && OBJECT_ID.test(record.id);
}

/** The double that has exactly this value, if there is one. */
export function exactDoubleOf(digits: string): number | undefined {
  const double = Number(digits);
  if (!Number.isFinite(double)) return undefined;
  return shortestOf(double.toExponential(DIGITS_OF_A_DOUBLE)) === shortestOf(digits) ? double : undefined;
}

function storedIdOf({ op, before, after }: Identified): Json | undefined {
  return (op === "delete" ? before : after)?._id;
}

/** Ids can differ only in the order of fields such as "1" and "2", which JavaScript does not keep. */
function publishedIdText(text: string, json: string): string {
  const start = json.indexOf(',"id":') + ',"id":'.length;
  const published = json.slice(start, json.indexOf(',"before":', start + text.length));
  return JSON.stringify(parseJson(published)) === text ? published : text;
}

function withOneSpelling(_wrapped: string, digits: string): string {
  const double = exactDoubleOf(digits);
  if (double !== undefined) return JSON.stringify(double);
  const shortest = shortestOf(digits);
  if (shortest === undefined) return `{"$numberDouble":"${digits}"}`;
  const [significant = "", exponent = ""] = shortest.split("e");
  // Spelt as an int64, the likeliest type, whose key is then the digest of its own text.
  const isWhole = Number(exponent) >= 0 && Number(exponent) < 19;
  return isWhole
    ? `{"$numberLong":"${significant}${"0".repeat(Number(exponent))}"}`
    : `{"$numberDecimal":"${shortest}"}`;
}

/** As "DIGITSeEXPONENT", with no zero at either end of the digits. Undefined for NaN and the infinities. */
function shortestOf(text: string): string | undefined {
  const [, sign, whole, fraction = "", exponent = "0"] = DECIMAL.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const digits = (whole + fraction).replace(/^0+/, "");
  const significant = digits.replace(/0+$/, "");
  if (significant === "") return "0e0";
  const power = Number(exponent) - fraction.length + digits.length - significant.length;
  return `${sign === "-" ? "-" : ""}${significant}e${power}`;
}
