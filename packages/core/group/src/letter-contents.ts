// From a change to its dead letter, and back.

import { type Failure, type SourceChange, wholeTransactionOf } from "@kova-feed/delivery";
import { type FeedRecord, isRecord } from "@kova-feed/protocol";
import { clock, errorTextOf, parseJson, stackOf } from "@kova-feed/runtime";
import type { StoredDeadLetter } from "./letters/stored.ts";

export interface RecordText {
  /** The record's JSON text, exactly as published. */
  json: string;
}

/** A very large transaction, as a copy is given it. Each call parses that change anew, so that none need be kept. */
export interface BulkText extends RecordText {
  length: number;
  changeAt(index: number): SourceChange<RecordText>;
}

type Change = SourceChange<RecordText>;

type Facts = Pick<Change, "id" | "timeMs" | "shardKey" | "transaction">;

/** `record` is `json` parsed, or undefined if that is no record. */
export function changeInText(json: string, facts: Facts, record: FeedRecord | undefined): Change {
  const { id, timeMs, shardKey, transaction } = facts;
  const reread = () => changeInText(json, facts, record && JSON.parse(json));
  return { id, record, timeMs, shardKey, transaction, sizeBytes: json.length, extra: { json }, reread };
}

export function letterOf(change: Change, { reason, error, attempts, failedAtMs }: Failure): StoredDeadLetter {
  const { id, record, extra, members } = change;
  const factsOf = ({ timeMs, shardKey, transaction }: Change) => ({ committedAtMs: timeMs, shardKey, transaction });
  return {
    v: 2,
    message: id,
    reason,
    error: errorTextOf(error),
    stack: stackOf(error),
    attempts,
    failedAtMs: failedAtMs ?? clock.wallTime(),
    ...factsOf(change),
    members: members?.map((member) => ({ ...factsOf(member), length: member.extra.json.length })),
    payload: members ? `[${members.map((member) => member.extra.json).join()}]` : extra.json,
    encoding: record ? "json" : "base64",
  };
}

export function changeInLetter(letter: StoredDeadLetter): Change {
  const { message: id, payload, encoding, members } = letter;
  const changeOf = (json: string, facts: Pick<StoredDeadLetter, "committedAtMs" | "shardKey" | "transaction">) => {
    const { committedAtMs: timeMs, shardKey, transaction } = facts;
    const parsed = encoding === "json" ? parseJson(json) : undefined;
    const record = isRecord(parsed) ? parsed : undefined;
    return changeInText(json, { id, timeMs, shardKey, transaction }, record);
  };
  if (!members) return changeOf(payload, letter);
  let end = 0;
  const changes = members.map((member) => {
    const start = end + 1;
    end = start + member.length;
    return changeOf(payload.slice(start, end), member);
  });
  return wholeTransactionOf(id, changes);
}

const ERROR_ERASED = "The error was erased, with a document of this transaction.";

/** Itself if it holds none of those records, and undefined if it holds no other. */
export function letterWithout(
  letter: StoredDeadLetter,
  isErased: (record: FeedRecord) => boolean,
): StoredDeadLetter | undefined {
  const change = changeInLetter(letter);
  const members = change.members ?? [change];
  const others = members.filter(({ record }) => !record || !isErased(record));
  if (others.length === members.length) return letter;
  if (others.length === 0) return undefined;
  const failure = { ...letter, reason: letter.reason as Failure["reason"], error: ERROR_ERASED };
  return { ...letterOf(wholeTransactionOf(letter.message, others), failure), redrives: letter.redrives };
}
