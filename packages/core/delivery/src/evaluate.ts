import type { FeedRecord } from "@kova-feed/protocol";
import { CHECKPOINTS_NAME, isCollection, type MessageId } from "@kova-feed/runtime";
import { type Change, changeOf, type RecordFacts } from "./change.ts";
import type { Policy } from "./options.ts";

/** A message to deliver. Without `record`, it is no record at all. */
export interface SourceChange<Extra> extends RecordFacts {
  id: MessageId;
  record: FeedRecord | undefined;
  sizeBytes: number;
  extra: Extra;
  /** The same once more, as it was read. A handler is given `record` and `extra` themselves, and may have altered them. */
  reread(): SourceChange<Extra>;
  /** Set on a dead letter: when it was given up on. */
  failedAtMs?: number;
  /** Set on a whole transaction, which is never split. The fields above are then its first member's, but for id and size. */
  members?: SourceChange<Extra>[] | undefined;
  /** Set in place of `members` where the handler itself takes so many changes out of `extra`. `when` is not asked. */
  bulk?: number;
}

export interface Wanted<Extra> {
  change: Change<unknown>;
  source: SourceChange<Extra>;
}

export interface Failure {
  reason: "handler" | "undecidable" | "when" | "decode" | "not_a_record";
  error: unknown;
  attempts: number;
  /** Set where a dead letter may be stored twice, and must be the same letter both times. */
  failedAtMs?: number;
}

export function wholeTransactionOf<Extra>(id: MessageId, members: SourceChange<Extra>[]): SourceChange<Extra> {
  const { record, timeMs, extra } = members[0] as SourceChange<Extra>;
  const sizeBytes = members.reduce((sum, member) => sum + member.sizeBytes, 0);
  const reread = () =>
    wholeTransactionOf(
      id,
      members.map((member) => member.reread()),
    );
  return { id, record, timeMs, extra, members, sizeBytes, reread };
}

/** For another call, which must not see what an earlier one did to its change. */
export function renewed<Extra>(wanted: Wanted<Extra>, decode: Policy<Extra>["decode"]): Wanted<Extra> {
  const source = wanted.source.reread();
  return { change: changeOf(source.record as FeedRecord, source, decode), source };
}

/** A write of an `exactlyOnce` checkpoint, which a commit hook publishes like any other. */
export function isCheckpointWrite({ record }: SourceChange<unknown>): boolean {
  return record !== undefined && isCollection(record.ns, CHECKPOINTS_NAME);
}

/** The changes for a handler, which may be none, or why the whole offer must be a dead letter. */
export function evaluate<Extra>(offer: SourceChange<Extra>, policy: Policy<Extra>): Wanted<Extra>[] | Failure {
  const wanted: Wanted<Extra>[] = [];
  for (const member of offer.members ?? [offer]) {
    const outcome = policy.exactlyOnce && isCheckpointWrite(member) ? undefined : evaluateOne(member, policy);
    if (outcome && !("op" in outcome)) return outcome;
    if (outcome) wanted.push({ change: outcome, source: member });
  }
  return wanted;
}

function evaluateOne<Extra>(
  offer: SourceChange<Extra>,
  { test, decode, accepts }: Policy<Extra>,
): Change<unknown> | Failure | undefined {
  const { record } = offer;
  const failure = (reason: Failure["reason"], error: unknown) => ({ reason, error, attempts: 0 });
  if (!record) return failure("not_a_record", new Error("The message is not a record."));
  let step: Failure["reason"] = "when";
  try {
    const verdict = offer.bulk !== undefined || test(record);
    if (verdict === false) return undefined;
    if (verdict === undefined)
      return failure("undecidable", new Error("The condition needs an image that the database did not keep."));
    step = "decode";
    const change = changeOf(record, offer, decode);
    step = "when";
    const accepted: unknown = accepts ? accepts(change) : true;
    if (!(accepted instanceof Promise)) return accepted ? change : undefined;
    accepted.catch(() => {});
    return failure("when", new Error("when returned a promise. It must answer at once."));
  } catch (error) {
    return failure(step, error);
  }
}
