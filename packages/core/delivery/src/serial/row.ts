// What the row in the target of `exactlyOnce` holds.

import { FeedError } from "@kova-feed/protocol";
import {
  CHECKPOINTS_NAME,
  Count,
  clock,
  errorTextOf,
  MessageIdSchema,
  parseJson,
  readStored,
  stackOf,
  Version,
} from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";
import type { Failure, SourceChange } from "../evaluate.ts";

const RowSchema = Type.Object({
  v: Version,
  /** In the format of the lease's checkpoint. */
  source: Type.Unknown(),
  /** The next change has been given up on. No member may handle it, since its dead letter may be stored already. */
  givenUp: Type.Optional(
    Type.Object({
      id: MessageIdSchema,
      reason: Type.String(),
      error: Type.String(),
      stack: Type.Optional(Type.String()),
      attempts: Count,
      failedAtMs: Count,
      /** It is a dead letter that failed again. */
      redriven: Type.Optional(Type.Boolean()),
    }),
  ),
});
export type Row = Static<typeof RowSchema>;
export type GivenUp = NonNullable<Row["givenUp"]>;

export function parseRow(text: string): Row {
  return readStored(RowSchema, parseJson(text), "checkpoint in the target of exactlyOnce");
}

/** Only a person can tell whether the effects went with the row. If they did not, going on would repeat each of them. */
export function lostCheckpoint(howToStartAnew: string): FeedError {
  const reason = "The group has committed before, but the target of exactlyOnce has no checkpoint of it.";
  const fix = `If the target's database or schema has changed, bring the rows of ${CHECKPOINTS_NAME} along. Otherwise empty what the group has built, ${howToStartAnew}.`;
  return new FeedError("BAD_OPTION", reason, fix);
}

export function givenUpOn({ id }: SourceChange<unknown>, failure: Failure, redriven: boolean): GivenUp {
  const { reason, error, attempts, failedAtMs = Math.floor(clock.wallTime()) } = failure;
  return { id, reason, error: errorTextOf(error), stack: stackOf(error), attempts, failedAtMs, redriven };
}

/** What an earlier member had decided for this change, and may have begun to carry out. */
export function failureIn(givenUp: GivenUp | undefined, change: SourceChange<unknown>): Failure | undefined {
  if (!givenUp || String(givenUp.id) !== String(change.id)) return undefined;
  // This is the letter that came of that decision, so it has been carried out.
  if (change.failedAtMs === givenUp.failedAtMs) return undefined;
  const { reason, stack, attempts, failedAtMs } = givenUp;
  const error = Object.assign(new Error(givenUp.error), { stack });
  return { reason: reason as Failure["reason"], error, attempts, failedAtMs };
}
