// The names of tables, views and columns. No I/O.

import { digestOf } from "@kova-feed/runtime";

export const OWN_PREFIX = "kova_feed_";
export const MAX_NAME_BYTES = 63;
export const SYSTEM_COLUMNS = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];
export const OWN_COLUMNS = ["id_digest", "id", "doc", "lsn", "changed_at"];

/** As PostgreSQL does, between two characters. */
export function cut(name: string, bytes = MAX_NAME_BYTES): string {
  return name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(bytes)).read);
}

export function withSuffix(stem: string, suffix: string): string {
  return cut(stem, MAX_NAME_BYTES - suffix.length) + suffix;
}

/** It never has two underscores in a row, which leaves those for `price__text` and `orders__lines`. */
export function snakeCase(path: readonly string[]): string {
  const words = path
    .join(" ")
    .replace(/(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, " ")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return words?.join("_") ?? "field";
}

/** The first of `wanted` that is free. Otherwise the first with a digest of `owner`, which is the same each time. */
export function freeName(wanted: readonly string[], owner: string, isTaken: (name: string) => boolean): string {
  const free = wanted.find((name) => !isTaken(name));
  if (free !== undefined) return free;
  for (let digest = digestOf(owner); ; digest = digestOf(digest)) {
    const name = withSuffix(wanted[0] ?? "", `_${digest.slice(0, 4)}`);
    if (!isTaken(name)) return name;
  }
}
