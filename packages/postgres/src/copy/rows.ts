// From a change to rows, each as the text of a JSON object with the columns' names. No I/O.

import { valueAt } from "@kova-feed/condition";
import type { Row } from "@kova-feed/copy";
import type { Change } from "@kova-feed/delivery";
import type { Json, JsonObject } from "@kova-feed/protocol";
import { digitsOf } from "@kova-feed/runtime";
import { CONVERSIONS, idTextOf } from "./column-values.ts";
import { columnFor, fieldsOf, visitValues } from "./fields.ts";
import {
  autoColumns,
  type Column,
  cachedByColumns,
  declaredColumns,
  idColumnOf,
  type MadeTable,
  numericIdColumns,
} from "./layout.ts";

/** What mapping has lost: values that fit no declared column, by its name, and characters that became U+FFFD. */
export type Tally = { misfits: Map<string, number>; replaced: number };

/** `JSON.stringify` escapes a surrogate only if it is alone. A backslash is matched too, so that none is misread. */
const UNSTORABLE = /\\(?:\\|u0000|ud[89a-f][\da-f]{2})/g;

export function storable(value: unknown, tally?: Tally, json = JSON.stringify(value)): string {
  if (!json.includes("\\u")) return json;
  return json.replace(UNSTORABLE, (found) => {
    if (found.length === 2) return found;
    if (tally) tally.replaced++;
    return "\ufffd";
  });
}

/** The primary key, as PostgreSQL reads a `bytea`. */
export const idDigestOf = (key: string) => `\\x${key}`;

/** A snapshot record's image as it was published, which saves writing it again. Undefined for any other layout. */
function publishedImage({ ns, id, lsn, snapshot }: Change, json: string | undefined): string | undefined {
  if (!snapshot || json === undefined) return undefined;
  const opening = `{"op":"insert","ns":${JSON.stringify(ns)},"id":${JSON.stringify(id)},"before":{},"after":`;
  const ending = `,"lsn":${digitsOf(lsn)},"snapshot":true}`;
  return json.startsWith(opening) && json.endsWith(ending) ? json.slice(opening.length, -ending.length) : undefined;
}

let lastTime = { ms: Number.NaN, text: "" };

/** Rows that follow one another mostly share their millisecond. */
function isoTextOf(time: Date): string {
  if (time.getTime() !== lastTime.ms) lastTime = { ms: time.getTime(), text: time.toISOString() };
  return lastTime.text;
}

class Mapper {
  readonly #idLabel: string;
  readonly #labels: Map<Column, string>;
  readonly #declared: Column[];
  readonly #fields: ReturnType<typeof fieldsOf>;

  constructor(table: MadeTable) {
    const auto = autoColumns(table);
    this.#idLabel = labelOf(idColumnOf(table.layout));
    this.#declared = [...numericIdColumns(table.layout), ...declaredColumns(table)];
    this.#fields = fieldsOf(auto);
    this.#labels = new Map([...this.#declared, ...auto].map((each) => [each, labelOf(each.name)]));
  }

  rowOf({ key, change, json }: Row, tally: Tally): string {
    const { id, after, lsn, time } = change;
    const doc = storable(after, tally, publishedImage(change, json));
    const facts = `${this.#idLabel}${storable(idTextOf(id))},"lsn":${digitsOf(lsn)},"changed_at":"${isoTextOf(time)}"`;
    return `{"doc":${doc},"id_digest":"\\${idDigestOf(key)}"${facts}${this.#columnsOf(after as JsonObject, tally)}}`;
  }

  /** With only the key and the columns. */
  columnsRowOf(key: string, document: JsonObject, tally: Tally): string {
    return `{"id_digest":"\\${idDigestOf(key)}"${this.#columnsOf(document, tally)}}`;
  }

  /** A column that is NULL is left out. An automatic one of jsonb only says `true`, and PostgreSQL takes it from `doc`. */
  #columnsOf(document: JsonObject, tally: Tally): string {
    let text = "";
    const put = (column: Column, fitted: Json | undefined) => {
      if (fitted !== undefined) text += this.#labels.get(column) + storable(fitted);
    };
    for (const column of this.#declared) {
      const value = valueAt(document, column.path) ?? null;
      if (value === null) continue;
      const fitted = CONVERSIONS[column.type](value);
      if (fitted === undefined) tally.misfits.set(column.name, (tally.misfits.get(column.name) ?? 0) + 1);
      put(column, fitted);
    }
    if (this.#fields.size === 0) return text;
    visitValues(document, this.#fields, (value, field) => {
      const column = columnFor(value, field);
      if (column) put(column, column.type === "jsonb" || CONVERSIONS[column.type](value));
    });
    return text;
  }
}

const labelOf = (name: string) => `,${JSON.stringify(name)}:`;

export const mapperOf = cachedByColumns((table) => new Mapper(table));

export function historyRowOf({ op, id, before, after, lsn, time, transaction, context }: Change): string {
  const row = { op, id: idTextOf(id), before, after, lsn, changed_at: time, transaction_id: transaction?.id, context };
  return storable(row);
}
