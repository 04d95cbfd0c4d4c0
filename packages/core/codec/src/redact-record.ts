/**
 * Removes fields from a record that is already JSON, for a rule that became known after the record was encoded. All else
 * stays byte for byte, which parsing it would not allow: that reorders keys that are digits, and drops repeated ones.
 */

import { CONTEXT_COLLECTION, splitNamespace } from "@kova-feed/runtime";
import { documentBytes, type Encoded } from "./encoded.ts";
import { CLOSE_ARRAY, CLOSE_OBJECT, COMMA, endOfString, endOfValue, OPEN_ARRAY, OPEN_OBJECT } from "./json-span.ts";
import { type Hidden, hiddenInElement, hiddenInField, REMOVED, type Redaction } from "./redaction.ts";

const NULL = Buffer.from("null");

/** For one of our own records, which hold no white space. Undefined for a record that is never published. */
export function redactRecord(record: Pick<Encoded, "payload" | "beforeAt">, redaction: Redaction): Buffer | undefined {
  const { ns } = JSON.parse(`{${documentBytes(record)}}`);
  if (redaction.withholds(ns)) return undefined;
  const inImages = redaction.hiddenIn(ns) ?? [];
  const inContext = redaction.hiddenIn(`${splitNamespace(ns).db}.${CONTEXT_COLLECTION}`) ?? [];
  const paths = [
    ...inImages.flatMap((path) => [`before.${path}`, `after.${path}`]),
    ...inContext.map((path) => `context.${path}`),
  ];
  return paths.length > 0 ? new Cutter(record.payload).without(paths) : record.payload;
}

class Cutter {
  readonly #json: Buffer;
  readonly #kept: Buffer[] = [];
  #keptUntil = 0;

  constructor(json: Buffer) {
    this.#json = json;
  }

  without(paths: readonly string[]): Buffer {
    this.#value(0, paths);
    if (this.#kept.length === 0) return this.#json;
    return Buffer.concat([...this.#kept, this.#json.subarray(this.#keptUntil)]);
  }

  /** Each of these takes the offset at which something starts, and gives the offset after it. */
  #value(start: number, hidden: Hidden): number {
    if (hidden && this.#json[start] === OPEN_OBJECT) return this.#object(start, hidden);
    if (hidden && this.#json[start] === OPEN_ARRAY) return this.#array(start, hidden);
    return endOfValue(this.#json, start);
  }

  #object(start: number, paths: readonly string[]): number {
    const json = this.#json;
    let hasKeptField = false;
    let at = start + 1;
    while (json[at] !== CLOSE_OBJECT) {
      const nameAt = json[at] === COMMA ? at + 1 : at;
      const colonAt = endOfString(json, nameAt);
      const hidden = hiddenInField(paths, JSON.parse(json.toString("utf8", nameAt, colonAt)));
      if (hidden === REMOVED) {
        const end = endOfValue(this.#json, colonAt + 1);
        this.#cut(at, end);
        at = end;
        continue;
      }
      // The fields before it are gone, so its comma goes too.
      if (!hasKeptField && nameAt > at) this.#cut(at, nameAt);
      hasKeptField = true;
      at = this.#value(colonAt + 1, hidden);
    }
    return at + 1;
  }

  #array(start: number, paths: readonly string[]): number {
    let at = start + 1;
    for (let index = 0; this.#json[at] !== CLOSE_ARRAY; index++) {
      const elementAt = index > 0 ? at + 1 : at;
      const hidden = hiddenInElement(paths, index);
      at = this.#value(elementAt, hidden === REMOVED ? undefined : hidden);
      if (hidden !== REMOVED) continue;
      this.#cut(elementAt, at);
      this.#kept.push(NULL);
    }
    return at + 1;
  }

  #cut(from: number, until: number): void {
    this.#kept.push(this.#json.subarray(this.#keptUntil, from));
    this.#keptUntil = until;
  }
}
