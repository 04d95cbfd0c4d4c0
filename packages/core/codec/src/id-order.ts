// MongoDB's order of `_id`s, for ids that are spelt as in an image.

import type { Json } from "@kova-feed/protocol";

const TYPES = [
  "minKey",
  "null",
  "number",
  "string",
  "object",
  "array",
  "binary",
  "objectId",
  "boolean",
  "date",
  "timestamp",
  "maxKey",
] as const;

type Part = number | bigint | Buffer | SortKey;

/** Two keys of one type are compared part by part. */
interface SortKey {
  type: (typeof TYPES)[number];
  parts: Part[];
}

/** Negative if `one` comes first. Decimals are compared as doubles. */
export function compareIds(one: Json, other: Json): number {
  return compareKeys(sortKeyOf(one), sortKeyOf(other));
}

function compareKeys(one: SortKey, other: SortKey): number {
  if (one.type !== other.type) return TYPES.indexOf(one.type) - TYPES.indexOf(other.type);
  for (const [index, part] of one.parts.entries()) {
    const otherPart = other.parts[index];
    const order = otherPart === undefined ? 1 : compareParts(part, otherPart);
    if (order !== 0) return order;
  }
  return one.parts.length - other.parts.length;
}

function compareParts(one: Part, other: Part): number {
  if (Buffer.isBuffer(one)) return one.compare(other as Buffer);
  if (typeof one === "object") return compareKeys(one, other as SortKey);
  return Number(one > (other as number)) - Number(one < (other as number));
}

function sortKeyOf(value: Json): SortKey {
  if (value === null) return { type: "null", parts: [] };
  if (typeof value === "number") return numberKey(value);
  if (typeof value === "string") return { type: "string", parts: [Buffer.from(value)] };
  if (typeof value === "boolean") return { type: "boolean", parts: [Number(value)] };
  if (Array.isArray(value)) return { type: "array", parts: value.map(sortKeyOf) };
  return wrappedKey(value) ?? { type: "object", parts: Object.entries(value).flatMap(partsOfField) };
}

function partsOfField([name, value]: [string, Json]): Part[] {
  const key = sortKeyOf(value);
  return [TYPES.indexOf(key.type), Buffer.from(name), key];
}

/** NaN comes before every other number. */
function numberKey(value: number | bigint): SortKey {
  return { type: "number", parts: Number.isNaN(value) ? [] : [value] };
}

interface Wrapper {
  $oid?: string;
  $numberLong?: string;
  $numberDouble?: string;
  $numberDecimal?: string;
  $binary?: { base64: string; subType: string };
  $date?: string | { $numberLong: string };
  $timestamp?: { t: number; i: number };
  $minKey?: 1;
  $maxKey?: 1;
}

function wrappedKey(wrapper: Wrapper): SortKey | undefined {
  const { $oid, $numberLong, $numberDouble, $numberDecimal, $binary, $date, $timestamp } = wrapper;
  if ($oid) return { type: "objectId", parts: [Buffer.from($oid)] };
  if ($numberLong) return numberKey(BigInt($numberLong));
  if ($numberDouble ?? $numberDecimal) return numberKey(Number($numberDouble ?? $numberDecimal));
  if ($date)
    return { type: "date", parts: [typeof $date === "string" ? Date.parse($date) : BigInt($date.$numberLong)] };
  if ($timestamp) return { type: "timestamp", parts: [$timestamp.t, $timestamp.i] };
  if (wrapper.$minKey) return { type: "minKey", parts: [] };
  if (wrapper.$maxKey) return { type: "maxKey", parts: [] };
  if (!$binary) return undefined;
  const bytes = Buffer.from($binary.base64, "base64");
  return { type: "binary", parts: [bytes.length, Number.parseInt($binary.subType, 16), bytes] };
}
