import { Count, MessageIdSchema } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";

const CrashesSchema = Type.Object({
  /** Members in a row that died soon after taking the lease. */
  count: Count,
  /** The change whose handler runs at present, with no other beside it. */
  running: Type.Optional(MessageIdSchema),
  /** Changes that have been handled since the last death. A handover must not start that count anew. */
  survived: Type.Optional(Count),
  /** How many members have died while each of these changes ran alone. */
  deaths: Type.Array(Type.Tuple([MessageIdSchema, Count])),
});
export type Crashes = Static<typeof CrashesSchema>;

/** The fields that the delivery loop keeps in a checkpoint, beside the source's cursor. */
export const SavedStateSchema = Type.Object({
  /** Runs of changes finished beyond the cursor, each after its first id and through its second. */
  finished: Type.Array(Type.Tuple([MessageIdSchema, MessageIdSchema])),
  /** Failed calls so far, for the changes being retried. */
  failures: Type.Array(Type.Tuple([MessageIdSchema, Count])),
  /** The store was wiped, and no handler has been told yet. */
  owesGap: Type.Optional(Type.Boolean()),
  crashes: Type.Optional(CrashesSchema),
});
export type SavedState = Static<typeof SavedStateSchema>;
export type SavedProgress = Pick<SavedState, "finished" | "failures">;
