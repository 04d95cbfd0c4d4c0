import { isObject, parseJson } from "@kova-feed/runtime";

/** The second header: JSON with further facts about a message. Most messages have none. */
export const META_HEADER_KEY = "kova-meta";

interface Meta {
  /** A digest that tells the document from others of its `_id`, in a sharded collection. */
  shardKey?: string | undefined;
}

const NONE: Meta = {};

export function formatMeta({ shardKey }: Meta): string | undefined {
  return shardKey === undefined ? undefined : JSON.stringify({ shardKey });
}

/** Fields that are unknown or malformed are ignored. */
export function parseMeta(text: string | undefined): Meta {
  const parsed = text === undefined ? undefined : parseJson(text);
  return isObject(parsed) && typeof parsed.shardKey === "string" ? { shardKey: parsed.shardKey } : NONE;
}
