import { hash } from "node:crypto";
import type { Json } from "@kova-feed/protocol";

/**
 * A digest, in hex, that is the same for a document as it is published and as a database gives it back. So the order of
 * fields does not count, and U+0000 and a lone surrogate count as U+FFFD.
 */
export function contentDigestOf(document: Json): string {
  return hash("sha256", textOf(document).replaceAll("\0", "\ufffd"), "hex");
}

/** A length before each string does the work of escapes, and costs less. */
function textOf(value: Json): string {
  if (typeof value === "string") return `${value.length}"${value}`;
  if (typeof value !== "object" || value === null) return `${value},`;
  let text = "";
  if (Array.isArray(value)) {
    for (const element of value) text += textOf(element);
    return `[${text}]`;
  }
  for (const name of Object.keys(value).sort()) text += `${name.length}:${name}${textOf(value[name] as Json)}`;
  return `{${text}}`;
}
