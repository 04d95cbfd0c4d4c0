import { FeedError, type Op } from "@kova-feed/protocol";
import { documentBytes, type Encoded, encodeRecord, fold, MAX_CONTEXT_BYTES, type RecordParts } from "./encoded.ts";
import { JsonWriter } from "./json-writer.ts";
import type { Hidden, Redaction } from "./redaction.ts";
import { writeId, writeValue } from "./value-to-json.ts";

/** One write to one document. Values may be BSON classes, `Date`, `bigint` and `Map`. */
export interface Write {
  /** A replace is published as an update. */
  op: Op | "replace";
  ns: string;
  id: unknown;
  /** Ignored for an insert. Null or absent if the database did not keep it. */
  before?: object | null | undefined;
  /** Ignored for a delete. Null or absent if the database did not keep it. */
  after?: object | null | undefined;
}

type Checked = Omit<Write, "op"> & { op: Op; hidden: Hidden };

function writeImage(out: JsonWriter, image: unknown, hidden: Hidden): void {
  const isDocument = typeof image === "object" && !Array.isArray(image) && !(image instanceof Uint8Array);
  if (!isDocument && image !== undefined) throw new TypeError("an image is not a document");
  writeValue(out, image, hidden);
}

const PARTS: RecordParts<Checked> = {
  id: (out, { id }) => writeId(out, id),
  before: (out, { before, hidden }) => writeImage(out, before, hidden),
  after: (out, { after, hidden }) => writeImage(out, after, hidden),
};

const contextWriter = new JsonWriter();

/** A transaction's context as JSON. Throws BAD_OPTION for one that no record may carry. */
export function encodeContext(context: unknown, hidden?: Hidden): Buffer {
  contextWriter.discard();
  if (typeof context !== "object" || !context || ![Object.prototype, null].includes(Object.getPrototypeOf(context))) {
    throw new FeedError("BAD_OPTION", "The context is not a plain object.", 'Pass one like { actor: "ada" }.');
  }
  try {
    writeValue(contextWriter, context, hidden);
  } catch (cause) {
    throw new FeedError("BAD_OPTION", "The context cannot be encoded.", "Use values that BSON can hold.", { cause });
  }
  const json = contextWriter.take();
  if (json.length <= MAX_CONTEXT_BYTES) return json;
  const reason = `The context is ${json.length} bytes as JSON, and may be at most ${MAX_CONTEXT_BYTES}.`;
  throw new FeedError("BAD_OPTION", reason, "Keep ids in it, and the details elsewhere.");
}

export class WriteEncoder {
  readonly #out = new JsonWriter();
  readonly #redaction: Redaction;

  constructor(redaction: Redaction) {
    this.#redaction = redaction;
  }

  /** Undefined for a write that is never published. Throws for one that cannot be encoded. */
  encode({ op: given, ns, id, before, after }: Write, ending: string): Encoded | undefined {
    const op = given === "replace" ? "update" : given;
    if (op !== "insert" && op !== "update" && op !== "delete")
      throw new TypeError("its op is not insert, update or delete");
    if (typeof ns !== "string" || id === undefined) throw new TypeError("it has no ns or no id");
    if (this.#redaction.withholds(ns)) return undefined;
    return encodeRecord(this.#out, PARTS, { op, ns, id, before, after, hidden: this.#redaction.hiddenIn(ns) }, ending);
  }
}

/** A transaction's writes, by document, in the order of each one's last write. */
export class Folding {
  readonly #documents = new Map<string, { first: Encoded; last: Encoded }>();

  add(write: Write, encoded: Encoded): void {
    // An ObjectId and the string of its hex are spelt alike, and are two documents.
    const key = (typeof write.id === "string" ? "s" : "v") + documentBytes(encoded).toString("latin1");
    const first = this.#documents.get(key)?.first ?? encoded;
    this.#documents.delete(key);
    this.#documents.set(key, { first, last: encoded });
  }

  *records(): Generator<Encoded> {
    for (const { first, last } of this.#documents.values()) {
      const record = fold(first, last);
      if (record) yield record;
    }
  }
}
