/**
 * The model of a change stream: a cursor over the committed part of the oplog, with resume tokens as a mongod gives them.
 * An event's token resumes only in a history that holds that event. A token that names a time is accepted by any.
 */

import type { ClusterTime } from "@kova-feed/change-stream";
import { timeOf, timeOfToken, timestampOf } from "@kova-feed/change-stream";
import { BSON, type Document, Long, type Timestamp } from "mongodb";
import type { Entry } from "./oplog.ts";
import { AUDIT, DB, type Oplog, typed, typedId } from "./oplog.ts";

export function serverError(code: number, message: string): Error {
  return Object.assign(new Error(message), { name: "MongoServerError", code });
}

/** A serial of 0 names only the time. The audit's insert comes just before the write of the same serial. */
export function tokenFor(time: ClusterTime, serial = 0, isAudit = false): string {
  return `82${time.toString(16).padStart(16, "0")}${serial.toString(16).padStart(8, "0")}${isAudit ? "00" : "01"}`;
}

function auditEventFor({ time, wallMs, serial, write }: Entry): Uint8Array {
  return BSON.serialize({
    _id: { _data: tokenFor(time, serial, true) },
    operationType: "insert",
    clusterTime: timestampOf(time),
    wallTime: new Date(wallMs),
    ns: { db: DB, coll: AUDIT },
    documentKey: { _id: serial },
    fullDocument: { _id: serial },
    ...(write?.inTransaction && { txnNumber: Long.ONE }),
  });
}

function eventFor({ time, wallMs, serial }: Entry, write: NonNullable<Entry["write"]>, coll: string): Uint8Array {
  const { op, id, before, after, inTransaction, hasImages } = write;
  return BSON.serialize({
    _id: { _data: tokenFor(time, serial) },
    operationType: op,
    clusterTime: timestampOf(time),
    wallTime: new Date(wallMs),
    ns: { db: DB, coll },
    documentKey: { _id: typedId(id) },
    fullDocument: hasImages || op === "insert" ? typed(after) : null,
    fullDocumentBeforeChange: hasImages ? typed(before) : null,
    ...(inTransaction && { txnNumber: Long.ONE }),
  });
}

export function replacementEventFor(
  { time, wallMs, serial }: Entry,
  { how, collection }: NonNullable<Entry["replacement"]>,
): Uint8Array {
  const ns = { db: DB, coll: collection };
  return BSON.serialize({
    _id: { _data: tokenFor(time, serial) },
    operationType: how,
    clusterTime: timestampOf(time),
    wallTime: new Date(wallMs),
    ...(how === "drop" ? { ns } : { ns: { db: DB, coll: "draft" }, to: ns }),
  });
}

export class StreamCursor {
  readonly #oplog: Oplog;
  readonly #hasAudit: boolean;
  #next: number;
  #token: string;

  /** Throws as the server would for a start that its history, or what its pipeline selects, does not hold. */
  constructor(oplog: Oplog, [first, ...stages]: Document[]) {
    const { startAfter, startAtOperationTime } = first?.$changeStream ?? {};
    this.#oplog = oplog;
    this.#hasAudit = JSON.stringify(stages).includes(`"${AUDIT}"`);
    this.#token = startAfter?._data ?? tokenFor(timeOf(startAtOperationTime as Timestamp));
    const time = timeOfToken(this.#token);
    const serial = Number.parseInt(this.#token.slice(18, 26), 16);
    const isAudit = this.#token === tokenFor(time, serial, true);
    const oldest = oplog.entries[oplog.truncated]?.time ?? 0n;
    if (oplog.truncated > 0 && time < oldest) throw serverError(286, "the resume point may no longer be in the oplog");
    this.#next = serial ? oplog.entries.findLastIndex((entry) => entry.serial === serial) + 1 : oplog.indexAt(time);
    const isMissing = (serial && this.#next === 0) || (isAudit && !this.#hasAudit);
    if (isMissing) throw serverError(280, "the resume token was not found");
    if (isAudit) this.#next--;
  }

  get token(): string {
    return this.#token;
  }

  read(most: number): Uint8Array[] {
    const { entries, committed, truncated } = this.#oplog;
    if (this.#next < truncated) throw serverError(136, "the cursor's position was truncated");
    const events: Uint8Array[] = [];
    while (this.#next < committed && events.length < most) {
      const entry = entries[this.#next] as Entry;
      // A start in the future passes over everything before it, in silence.
      const isPassedOver = entry.time < timeOfToken(this.#token);
      const auditToken = tokenFor(entry.time, entry.serial, true);
      const isAudited = this.#hasAudit && entry.write && !entry.isSilent && entry.serial % 3 === 0;
      if (isAudited && !isPassedOver && this.#token !== auditToken) {
        this.#token = auditToken;
        events.push(auditEventFor(entry));
        continue;
      }
      this.#next++;
      if (isPassedOver || entry.isSilent) continue;
      this.#token = tokenFor(entry.time, (entry.write ?? entry.replacement) && entry.serial);
      if (entry.write) events.push(eventFor(entry, entry.write, this.#oplog.collectionOf(entry.write.id)));
      if (entry.replacement) events.push(replacementEventFor(entry, entry.replacement));
    }
    return events;
  }
}
