import { styleText } from "node:util";
import { keyOf } from "@kova-feed/delivery";
import type { FeedRecord, Json, JsonObject, Notice } from "@kova-feed/protocol";
import { isObject, printable } from "@kova-feed/runtime";

const SHOWN_FIELDS = 20;
const SHOWN_LENGTH = 80;
const COLOURS = { insert: "green", update: "cyan", delete: "red" } as const;

const shorten = (text: string, most = SHOWN_LENGTH) => printable(text.length > most ? `${text.slice(0, most)}…` : text);
const shown = (value: Json | undefined) => (value === undefined ? "(absent)" : shorten(JSON.stringify(value)));
/** Not an Extended JSON value, such as `{$date}`, which reads better whole. */
const isDocument = (value: unknown): value is JsonObject => isObject(value) && !Object.keys(value)[0]?.startsWith("$");
const fieldOf = (image: JsonObject, key: string) => (Object.hasOwn(image, key) ? image[key] : undefined);

function differences(before: JsonObject, after: JsonObject, prefix = ""): string[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) => {
    const [from, to] = [fieldOf(before, key), fieldOf(after, key)];
    if (isDocument(from) && isDocument(to)) return differences(from, to, `${prefix}${key}.`);
    return JSON.stringify(from) === JSON.stringify(to)
      ? []
      : [`${shorten(prefix + key)}: ${shown(from)} → ${shown(to)}`];
  });
}

function details({ op, before, after }: FeedRecord): string[] {
  if (op === "update" && before && after) return differences(before, after);
  const image = op === "delete" ? before : after;
  const fields = Object.entries(image ?? {}).flatMap(([key, value]) =>
    key === "_id" ? [] : `${shorten(key)}: ${shown(value)}`,
  );
  return before && after ? fields : ["(an image was not kept)", ...fields];
}

/** One line for a terminal. */
export function describeRecord(record: FeedRecord, timeMs: number, withDate = false): string {
  const fields = details(record);
  const more = fields.length > SHOWN_FIELDS ? [`and ${fields.length - SHOWN_FIELDS} more`] : [];
  return [
    styleText("dim", withDate ? new Date(timeMs).toISOString() : new Date(timeMs).toTimeString().slice(0, 8)),
    styleText(COLOURS[record.op], record.snapshot ? "snapshot" : record.op),
    shorten(record.ns),
    shorten(keyOf(record.id)),
    [...fields.slice(0, SHOWN_FIELDS), ...more].join(", "),
  ].join("  ");
}

export function describeNotice({ kind, ns, to, message }: Notice): string {
  const rest = [ns, to && `→ ${to}`, message].filter(Boolean).join("  ");
  return `${styleText(kind === "gap" ? "red" : "yellow", `-- ${shorten(kind)}`)}  ${shorten(rest, 1_000)}`;
}
