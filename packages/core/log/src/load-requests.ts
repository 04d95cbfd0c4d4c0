// What groups and the relay tell each other of first loads: a queue of requests in a register, and progress in the checkpoint.

import type { Register } from "@kova-feed/lease";
import { FeedError } from "@kova-feed/protocol";
import { Count, ProblemSchema, readStored, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";

const LoadRequestSchema = Type.Object({
  /** It goes into headers. */
  id: Type.String({ pattern: "^[\\w-]{1,24}$" }),
  group: Type.String(),
  patterns: Type.Array(Type.String()),
  /** Why the relay cannot begin it. It tries again now and then. */
  problem: Type.Optional(ProblemSchema),
  /** Kept for a while, so that a member that is behind does not ask again. */
  done: Type.Optional(Type.Boolean()),
});
export type LoadRequest = Static<typeof LoadRequestSchema>;

const LoadRequestsSchema = Type.Object({ v: Version, requests: Type.Array(LoadRequestSchema) });

export const LoadProgressSchema = Type.Object({
  id: Type.String(),
  patterns: Type.Array(Type.String()),
  /** The collection being read. They are read in the order of their names. Absent after the last. */
  ns: Type.Optional(Type.String()),
  /** The last `_id` of the last chunk that counts, as the BSON document `{_id}` in base64. */
  lastId: Type.Optional(Type.String()),
  /** Of this collection. */
  published: Count,
  estimated: Count,
  /** About how many documents all of its collections have. */
  total: Type.Optional(Count),
  /** The collection before this one, until its `backfill_end` is sure to be in Iggy. */
  ended: Type.Optional(Type.Object({ ns: Type.String(), count: Count })),
  attempt: Count,
  chunks: Count,
});
export type LoadProgress = Static<typeof LoadProgressSchema>;

const WithLoadSchema = Type.Object({ v: Version, load: Type.Optional(LoadProgressSchema) });
const MAX_DONE = 100;
const MAX_RACES = 20;

/** From a relay's checkpoint. */
export function loadIn(checkpoint: unknown): LoadProgress | undefined {
  return readStored(WithLoadSchema, checkpoint, "relay's checkpoint").load;
}

export async function readLoadRequests(register: Register): Promise<LoadRequest[]> {
  return requestsIn((await register.read()).value);
}

/** `change` gives undefined to leave them as they are. */
export async function changeLoadRequests(
  register: Register,
  change: (requests: LoadRequest[]) => LoadRequest[] | undefined,
): Promise<void> {
  for (let races = 0; races < MAX_RACES; races++) {
    const { version, value } = await register.read();
    const changed = change(requestsIn(value));
    if (!changed) return;
    const forgotten = changed.filter(({ done }) => done).slice(0, -MAX_DONE);
    const requests = changed.filter((request) => !forgotten.includes(request));
    if (await register.write(version, { v: 1, requests })) return;
  }
  throw new FeedError("BUSY", "Many others are asking for a first load at once.", "It is tried again.");
}

function requestsIn(value: unknown): LoadRequest[] {
  return value === undefined ? [] : readStored(LoadRequestsSchema, value, "queue of first loads").requests;
}
