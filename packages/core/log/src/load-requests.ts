/**
 * The queue in which every load is asked for, and in which its result is left. `backfill`, `listener.load`, the copy,
 * `verify` and `from: "snapshot"` differ only in the `kind` of their request. What a reader can rely on:
 *
 * - Loads of different collections interleave. One collection is read by one pass at a time, which serves every load
 *   that waited for it. So a snapshot record serves exactly the loads that are between their `backfill_start` and their
 *   `backfill_end` for its `ns`. To count its own, a reader counts the snapshot records of that `ns` between the two.
 * - Each load has notices of its own, with its id as `load.id`, also in a shared pass. A backfill's have no `load`.
 * - A load reads one collection at a time, in the order of their names. Its final `backfill_end` has `load.last`.
 *   If it failed or was withdrawn, that notice has `reason: "failed"` and the cause as `message`.
 * - After a relay's crash a `backfill_start`, a `backfill_end` or a chunk can come again. So a whole pass has at least
 *   `count` records, and a repeated `backfill_start` begins the count anew.
 * - Only the loads of `from: "snapshot"` are named in records' headers.
 * - A request with a `form` is a copy's, and is served as `load/forms.ts` says.
 * - An id that is asked for again after its load has ended begins a new load.
 */

import type { Register } from "@kova-feed/lease";
import { FeedError, isFeedError, type Problem } from "@kova-feed/protocol";
import { Count, ProblemSchema, readStored, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";
import { LoadFormSchema } from "./load/forms.ts";
import { updateRegister } from "./update-register.ts";

const { Literal, Optional } = Type;
const Texts = Type.Array(Type.String());

/** A `first` load lasts as long as its group, a `followed` one as long as someone waits, and a `backfill` to its end. */
export const LoadKindSchema = Type.Union([Literal("first"), Literal("followed"), Literal("backfill")]);

const LoadRequestSchema = Type.Object({
  /** A backfill that is adopted from a relay's own register can have a UUID. */
  id: Type.String({ pattern: "^[\\w-]{1,36}$" }),
  /** The default is `first`. */
  kind: Optional(LoadKindSchema),
  /** What its notices have as `load.id`, if not `id`. */
  name: Optional(Type.String()),
  group: Optional(Type.String()),
  patterns: Texts,
  /** Absent for a load of whole collections. */
  form: Optional(LoadFormSchema),
  /** Its reader has listed the collections itself, so one that does not exist is no slip. */
  isListed: Optional(Type.Boolean()),
  /** Of a backfill: the relay that is to serve it, its documents a second, and the fields that the relay must remove. */
  relay: Optional(Type.String()),
  rate: Optional(Type.Number()),
  redact: Optional(Texts),
  /** Of a followed load: a token for each call that waits, and a count that they raise to show that they are alive. */
  waiters: Optional(Texts),
  beat: Optional(Count),
  /** With `done`, why it failed. Without, why a first load cannot begin yet. */
  problem: Optional(ProblemSchema),
  /** With `done`: it never began, and would be refused again. */
  refused: Optional(Type.Boolean()),
  /** Kept for a while, so that whoever waits sees the result. */
  done: Optional(Type.Boolean()),
  /** With `done`, the count of its last collection. */
  published: Optional(Count),
});
export type LoadRequest = Static<typeof LoadRequestSchema>;

const LoadRequestsSchema = Type.Object({ v: Version, requests: Type.Array(LoadRequestSchema) });

const MAX_REQUESTS = 1_000;
const MAX_DONE = 100;

export function loadFailure(reason: string, fix = "Ask for it again."): Problem {
  return { code: "BACKFILL_FAILED", reason, fix };
}

export const WITHDRAWN = loadFailure("Nobody waits for it any more.");
export const REPLACED = loadFailure("Another backfill replaced this one.", "Follow that one.");

export async function readLoadRequests(register: Register): Promise<LoadRequest[]> {
  return requestsIn((await register.read()).value);
}

/** `change` gives undefined to leave them as they are. Resolves to what the queue then holds. */
export async function changeLoadRequests(
  register: Register,
  change: (requests: LoadRequest[]) => LoadRequest[] | undefined,
): Promise<LoadRequest[]> {
  // Results that name many collections can fill a request to Iggy, and must not keep new loads out.
  for (let mostDone = MAX_DONE; ; mostDone = Math.floor(mostDone / 10)) {
    try {
      return await storeChange(register, change, mostDone);
    } catch (error) {
      if (!isFeedError(error, "TOO_LARGE") || mostDone === 0) throw error;
    }
  }
}

async function storeChange(
  register: Register,
  change: (requests: LoadRequest[]) => LoadRequest[] | undefined,
  mostDone: number,
): Promise<LoadRequest[]> {
  let requests: LoadRequest[] = [];
  await updateRegister(register, "the queue of loads", ({ value }) => {
    requests = requestsIn(value);
    const changed = change(requests);
    if (!changed) return undefined;
    // Results are forgotten in the order in which they came, however long ago each was asked for.
    const earlier = new Set(requests.filter(({ done }) => done).map(({ id }) => id));
    const ended = changed.filter(({ id, done }) => done && earlier.has(id));
    const forgotten = ended.slice(0, Math.max(0, ended.length - mostDone));
    const kept = changed.filter((request) => !forgotten.includes(request));
    // A form can be large, and a result has no use for it.
    const results = kept.filter(({ done }) => done).map(({ form, ...result }) => result);
    requests = [...results, ...kept.filter(({ done }) => !done)];
    return { v: 1, requests };
  });
  return requests;
}

/** The queue with this request, in the place of any that has its id. */
export function withRequest(requests: LoadRequest[], request: LoadRequest): LoadRequest[] {
  if (requests.some(({ id }) => id === request.id))
    return requests.map((each) => (each.id === request.id ? request : each));
  if (requests.length < MAX_REQUESTS) return [...requests, request];
  throw new FeedError("BUSY", `${MAX_REQUESTS} loads are waiting.`, "This one asks again when there is room.");
}

/** Changes those requests that are open and chosen. With `done` and a `problem`, that cancels their loads. */
export async function amendLoadRequests(
  register: Register,
  isChosen: (request: LoadRequest) => boolean,
  change: Partial<LoadRequest>,
): Promise<void> {
  const isAmended = (request: LoadRequest) => !request.done && isChosen(request);
  await changeLoadRequests(register, (requests) =>
    requests.some(isAmended) ? requests.map((each) => (isAmended(each) ? { ...each, ...change } : each)) : undefined,
  );
}

function requestsIn(value: unknown): LoadRequest[] {
  return value === undefined ? [] : readStored(LoadRequestsSchema, value, "queue of loads").requests;
}
