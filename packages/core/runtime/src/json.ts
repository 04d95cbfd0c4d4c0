export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

let last = { value: 0, digits: "0" };

/**
 * The same text as `${value}`, for a finite number such as an lsn. V8 caches what a template spells, in a part of
 * the heap that it rarely collects. With one such number for each record, a busy process grows by tens of megabytes.
 */
export function digitsOf(value: number): string {
  if (value !== last.value) last = { value, digits: JSON.stringify(value) };
  return last.digits;
}
