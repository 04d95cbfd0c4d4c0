import { BSON_TYPE, findField, int32At, nameEnd, nameIs, stringAt, valueAt, valueEnd } from "@kova-feed/codec";
import type { Op } from "@kova-feed/protocol";
import { digestOf } from "@kova-feed/runtime";
import { type ClusterTime, secondsOf, timeOfToken } from "./cluster-time.ts";

/** A change event's bytes, and where its fields lie in them. An offset of 0 means that the field is absent or null. */
export interface ChangeEvent {
  bytes: Buffer;
  type: string;
  /** Set for a write to a document. */
  op: Op | undefined;
  /** `db.collection`, or the database's name alone. */
  ns: string;
  time: ClusterTime;
  timeMs: number;
  sessionAt: number;
  /** Set in a transaction. */
  txnNumberAt: number;
  tokenAt: number;
  keyAt: number;
  beforeAt: number;
  afterAt: number;
  splitAt: number;
  /**
   * For a part of a transaction across shards. One that is `moved` has the `time` of the first part, and not its token's.
   * One that is `late` has come after the others were handed on.
   */
  placement: "moved" | "late" | undefined;
}

export function readEvent(bytes: Buffer): ChangeEvent {
  const event: ChangeEvent = {
    bytes,
    type: "",
    op: undefined,
    ns: "",
    time: 0n,
    timeMs: 0,
    sessionAt: 0,
    txnNumberAt: 0,
    tokenAt: 0,
    keyAt: 0,
    beforeAt: 0,
    afterAt: 0,
    splitAt: 0,
    placement: undefined,
  };
  for (let element = 4; bytes[element]; ) {
    const type = bytes[element] as number;
    const name = element + 1;
    const end = nameEnd(bytes, name);
    const at = end + 1;
    if (type === BSON_TYPE.document) {
      if (nameIs(bytes, name, end, "_id")) event.tokenAt = at;
      else if (nameIs(bytes, name, end, "ns")) event.ns = namespaceAt(bytes, at);
      else if (nameIs(bytes, name, end, "documentKey")) event.keyAt = at;
      else if (nameIs(bytes, name, end, "fullDocument")) event.afterAt = at;
      else if (nameIs(bytes, name, end, "fullDocumentBeforeChange")) event.beforeAt = at;
      else if (nameIs(bytes, name, end, "splitEvent")) event.splitAt = at;
      else if (nameIs(bytes, name, end, "lsid")) event.sessionAt = at;
    } else if (type === BSON_TYPE.string && nameIs(bytes, name, end, "operationType")) {
      event.type = typeAt(bytes, at);
    } else if (type === BSON_TYPE.timestamp && nameIs(bytes, name, end, "clusterTime")) {
      event.time = bytes.readBigUInt64LE(at);
    } else if (type === BSON_TYPE.date && nameIs(bytes, name, end, "wallTime")) {
      event.timeMs = int32At(bytes, at + 4) * 2 ** 32 + (int32At(bytes, at) >>> 0);
    } else if (nameIs(bytes, name, end, "txnNumber")) event.txnNumberAt = at;
    element = valueEnd(bytes, type, at);
  }
  event.op = OPS.get(event.type);
  // A watcher's pipeline may have removed these.
  event.time ||= timeOfToken(resumeTokenOf(event));
  event.timeMs ||= secondsOf(event.time) * 1000;
  return event;
}

const OPS = new Map<string, Op>([
  ["insert", "insert"],
  ["update", "update"],
  ["delete", "delete"],
  ["replace", "update"],
]);
const COMMON_TYPES = [...OPS.keys()];

function typeAt(bytes: Buffer, at: number): string {
  const end = at + 3 + int32At(bytes, at);
  for (const type of COMMON_TYPES) if (nameIs(bytes, at + 4, end, type)) return type;
  return stringAt(bytes, at);
}

function textField(bytes: Buffer, documentAt: number, name: string): string | undefined {
  const element = findField(bytes, documentAt, name);
  return element ? stringAt(bytes, valueAt(bytes, element)) : undefined;
}

let lastNamespace = { bytes: Buffer.alloc(0), text: "" };

/** From a `{db, coll}` document. Most events repeat the last one's. */
export function namespaceAt(bytes: Buffer, at: number): string {
  const known = lastNamespace.bytes;
  let same = 0;
  while (same < known.length && known[same] === bytes[at + same]) same++;
  if (same === 0 || same < known.length) {
    const [db = "", coll] = [textField(bytes, at, "db"), textField(bytes, at, "coll")];
    const copy = Buffer.from(bytes.subarray(at, at + int32At(bytes, at)));
    lastNamespace = { bytes: copy, text: coll === undefined ? db : `${db}.${coll}` };
  }
  return lastNamespace.text;
}

/** A digest of the document's key, where that holds a shard key besides the `_id`. */
export function shardKeyOf({ bytes, keyAt }: ChangeEvent): string | undefined {
  const [first, end] = [keyAt + 4, keyAt + int32At(bytes, keyAt)];
  const isIdAlone = !bytes[first] || valueEnd(bytes, bytes[first] as number, valueAt(bytes, first)) === end - 1;
  return isIdAlone ? undefined : digestOf(bytes.subarray(keyAt, end)).slice(0, 24);
}

const MAX_KNOWN_SESSIONS = 1_024;
const sessionDigests = new Map<string, string>();

/** The same on every shard. A watcher's pipeline may have removed the session, and the time then stands for it. */
export function transactionIdOf({ bytes, sessionAt, txnNumberAt, time }: ChangeEvent): string {
  const session = sessionAt ? bytes.toString("latin1", sessionAt, sessionAt + int32At(bytes, sessionAt)) : `${time}`;
  let digest = sessionDigests.get(session);
  if (digest === undefined) {
    if (sessionDigests.size >= MAX_KNOWN_SESSIONS) sessionDigests.clear();
    digest = digestOf(session).slice(0, 16);
    sessionDigests.set(session, digest);
  }
  return `${digest}.${int32At(bytes, txnNumberAt) >>> 0}`;
}

export function resumeTokenOf({ bytes, tokenAt }: ChangeEvent): string {
  return textField(bytes, tokenAt, "_data") as string;
}

export function isLastFragment({ bytes, splitAt }: ChangeEvent): boolean {
  const number = (name: string) => int32At(bytes, valueAt(bytes, findField(bytes, splitAt, name)));
  return number("fragment") === number("of");
}

/** One event from the fragments of a split one. It has the last one's token, the only one that resumes after it. */
export function joinFragments(fragments: readonly Buffer[]): ChangeEvent {
  const pieces: Buffer[] = [Buffer.alloc(4)];
  for (const bytes of fragments) {
    for (let at = 4, next = at; bytes[at]; at = next) {
      const end = nameEnd(bytes, at + 1);
      next = valueEnd(bytes, bytes[at] as number, end + 1);
      const earlierToken = nameIs(bytes, at + 1, end, "_id") && bytes !== fragments.at(-1);
      if (!earlierToken && !nameIs(bytes, at + 1, end, "splitEvent")) pieces.push(bytes.subarray(at, next));
    }
  }
  const joined = Buffer.concat([...pieces, Buffer.alloc(1)]);
  joined.writeInt32LE(joined.length);
  return readEvent(joined);
}
