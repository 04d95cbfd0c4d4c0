import type { FeedRecord } from "@kova-feed/protocol";
import type { MessageId } from "@kova-feed/runtime";
import { type Change, changeOf } from "./change.ts";
import type { Policy } from "./options.ts";

/** A message to deliver. Without `record`, it is no record at all. */
export interface SourceChange<Extra> {
  id: MessageId;
  record: FeedRecord | undefined;
  timeMs: number;
  /** Tells the document from others of its `_id`, in a sharded collection. */
  shardKey?: string | undefined;
  sizeBytes: number;
  extra: Extra;
}

export interface Failure {
  reason: "handler" | "undecidable" | "when" | "decode" | "not_a_record";
  error: unknown;
  attempts: number;
}

/** The change for a handler, or why the message must be a dead letter. Undefined if it is not wanted. */
export function evaluate<Extra>(
  { record, timeMs, shardKey }: SourceChange<Extra>,
  { test, decode, accepts }: Policy<Extra>,
): Change<unknown> | Failure | undefined {
  const failure = (reason: Failure["reason"], error: unknown) => ({ reason, error, attempts: 0 });
  if (!record) return failure("not_a_record", new Error("The message is not a record."));
  let step: Failure["reason"] = "when";
  try {
    const verdict = test(record);
    if (verdict === false) return undefined;
    if (verdict === undefined)
      return failure("undecidable", new Error("The condition needs an image that the database did not keep."));
    step = "decode";
    const change = changeOf(record, { timeMs, shardKey }, decode);
    step = "when";
    const accepted: unknown = accepts ? accepts(change) : true;
    if (!(accepted instanceof Promise)) return accepted ? change : undefined;
    accepted.catch(() => {});
    return failure("when", new Error("when returned a promise. It must answer at once."));
  } catch (error) {
    return failure(step, error);
  }
}
