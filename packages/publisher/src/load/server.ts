/**
 * Asks the server for its collections and documents, and checks each answer. Whatever goes wrong here fails one load,
 * with the cause, and reaches no commit.
 */

import { compareIds, type Encoded, type Redaction, spell, WriteEncoder } from "@kova-feed/codec";
import { FeedError, isNamespacePattern, type Json } from "@kova-feed/protocol";
import { AbortScope, messageOf, settlesWithin } from "@kova-feed/runtime";
import { isLsn } from "../lsn-watch.ts";

export interface ScanRequest {
  ns: string;
  /** The `_id` of the last document so far. Undefined at the start. */
  // biome-ignore lint/suspicious/noExplicitAny: it has the type of the server's own ids
  after: any;
  /** Give at most this many documents. Fewer will do: only none at all ends the collection. */
  limit: number;
  /** Aborts when the answer is no longer wanted. */
  signal: AbortSignal;
}

export interface ScanResult {
  /** The next documents in the order of `_id`, as they were at `lsn`. */
  documents: readonly object[];
  /** That of the last commit which they include. It is never behind a commit that the hook has been given. */
  lsn: number;
}

export interface ServerReads {
  /** The collections of a database, each named like `"db.orders"`. */
  collections(db: string): readonly string[] | Promise<readonly string[]>;
  /** Called only on the primary, while commits go on. It has 20 s to answer. */
  scan(request: ScanRequest): ScanResult | Promise<ScanResult>;
}

/** A document's `_id`, as an image spells it and as the server gave it. */
export interface Place {
  id: Json;
  given: unknown;
}

/** `insert` has no ending yet. */
export type ScannedDocument = Place & { insert: Pick<Encoded, "payload" | "beforeAt"> };

export interface Scanned {
  documents: ScannedDocument[];
  lsn: number;
}

const SCAN_WITHIN_MS = 20_000;
/** No record is sent meanwhile. */
const LIST_WITHIN_MS = 2_000;
const CAUSE_LENGTH = 300;

export class Server {
  readonly #reads: ServerReads;
  readonly #encoder: WriteEncoder;
  readonly #lastLsn: () => number;
  #scannedLsn = 0;

  constructor(reads: ServerReads, redaction: Redaction, lastLsn: () => number) {
    this.#reads = reads;
    this.#encoder = new WriteEncoder(redaction);
    this.#lastLsn = lastLsn;
  }

  async collections(db: string): Promise<string[]> {
    const call = `collections(${JSON.stringify(db)})`;
    const names = await answerOf(call, () => this.#reads.collections(db), LIST_WITHIN_MS);
    if (!Array.isArray(names) || !names.every(isNamespacePattern))
      throw fault(`${call} did not give a list of namespaces.`, `Return names such as "${db}.orders".`);
    return names.filter((ns) => ns.startsWith(`${db}.`));
  }

  async scan(ns: string, after: Place | undefined, limit: number, signal: AbortSignal): Promise<Scanned> {
    const call = `scan of ${ns}`;
    const leastLsn = Math.max(this.#lastLsn(), this.#scannedLsn);
    using scope = new AbortScope(signal);
    const request = { ns, after: after?.given, limit, signal: scope.signal };
    const result = await answerOf(call, () => this.#reads.scan(request), SCAN_WITHIN_MS, signal);
    const { documents, lsn } = result ?? {};
    if (!Array.isArray(documents) || !isLsn(lsn))
      throw fault(
        `${call} did not give documents and an lsn.`,
        "Return { documents, lsn }, with a whole number as lsn.",
      );
    if (documents.length > limit)
      throw fault(`${call} gave ${documents.length} documents for a limit of ${limit}.`, "Return at most `limit`.");
    if (lsn < leastLsn)
      throw fault(`${call} went backwards, to lsn ${lsn} after ${leastLsn}.`, "Have each call read the latest commit.");
    this.#scannedLsn = Math.max(this.#scannedLsn, lsn);
    const scanned = documents.map((document) => this.#encode(ns, document));
    requireOrder(call, [...(after ? [after] : []), ...scanned]);
    return { documents: scanned, lsn };
  }

  /** At once, since the server may go on to change the object. */
  #encode(ns: string, document: object): ScannedDocument {
    try {
      const given = document instanceof Map ? document.get("_id") : (document as { _id?: unknown })._id;
      const insert = this.#encoder.encode({ op: "insert", ns, id: given, after: document }, "") as Encoded;
      return { id: JSON.parse(spell(given)), given, insert };
    } catch {
      // The error could quote a redacted value.
      throw fault(
        `scan of ${ns} gave a document that has no _id, or that BSON cannot hold.`,
        "Return whole documents.",
      );
    }
  }
}

/** For a load that another process began. An id that JSON cannot hold becomes an object of the `bson` package. */
export async function placeAt(lastId: string): Promise<Place> {
  const id = JSON.parse(lastId);
  if (!lastId.includes('{"$')) return { id, given: id };
  const { EJSON } = await import("bson");
  return { id, given: EJSON.parse(lastId, { useBigInt64: true }) };
}

async function answerOf<T>(
  call: string,
  ask: () => T | Promise<T>,
  withinMs: number,
  signal?: AbortSignal,
): Promise<T> {
  const answer = (async () => ask())();
  if (!(await settlesWithin(answer, withinMs, signal)))
    throw fault(
      `${call} has not answered in ${withinMs / 1000} s.`,
      "Find what it waits for, and ask for the load again.",
    );
  return answer.catch((error) => {
    throw fault(`${call} threw: ${messageOf(error).slice(0, CAUSE_LENGTH)}.`, "Mend that, and ask for the load again.");
  });
}

function requireOrder(call: string, places: readonly Place[]): void {
  const isOrdered = places.every(({ id }, index) => index === 0 || compareIds((places[index - 1] as Place).id, id) < 0);
  if (isOrdered) return;
  throw fault(
    `${call} gave documents out of order, or one that is not beyond \`after\`.`,
    "Sort by _id as MongoDB does: numbers, then strings by their bytes, then ObjectIds.",
  );
}

export function fault(what: string, fix: string): FeedError {
  return new FeedError("BACKFILL_FAILED", `The server's ${what}`, fix);
}
