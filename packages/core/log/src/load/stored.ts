// Loads as a publisher's checkpoint holds them, and how those in the earlier formats open.

import { Count, ProblemSchema, readStored, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";
import { TopicFingerprintSchema } from "../fingerprint.ts";
import { changeLoadRequests, LoadKindSchema, type LoadRequest, REPLACED } from "../load-requests.ts";
import { relayCheckpointReader } from "../relay-state.ts";
import type { Store } from "../store.ts";
import { LoadFormSchema } from "./forms.ts";

const { Literal, Optional } = Type;
const Text = Type.String();

const COLLECTION_PROGRESS = {
  ns: Text,
  published: Count,
  estimated: Count,
  /** The last `_id` of the last chunk that counts, in the publisher's own spelling. */
  lastId: Optional(Text),
};

const OUTCOME = {
  /** The fingerprint of the topic after the first chunk. */
  witness: Optional(TopicFingerprintSchema),
  problem: Optional(ProblemSchema),
};

const LOAD_PROGRESS = {
  /** Records' headers have it, so it is short. */
  id: Text,
  patterns: Type.Array(Text),
  /** About how many documents all of its collections have. */
  total: Optional(Count),
  /** The collection before this one, until its `backfill_end` is sure to be in Iggy. */
  ended: Optional(Type.Object({ ns: Text, count: Count })),
  attempt: Count,
  chunks: Count,
};

/** Serves the requests of one kind, for the same collections, that waited together. */
export const LoadSchema = Type.Object({
  ...LOAD_PROGRESS,
  ...COLLECTION_PROGRESS,
  ...OUTCOME,
  kind: LoadKindSchema,
  form: Optional(LoadFormSchema),
  requests: Type.Array(Type.Object({ id: Text, name: Optional(Text) })),
  /** It waits while another pass reads `ns`. One that is over is kept until its requests have their result. */
  phase: Type.Union([Literal("waiting"), Literal("reading"), Literal("over")]),
  rate: Optional(Type.Number()),
});
export type Load = Static<typeof LoadSchema>;

const BackfillProgressSchema = Type.Object({
  id: Text,
  state: Type.Union([Literal("running"), Literal("done"), Literal("failed")]),
  ...COLLECTION_PROGRESS,
  ...OUTCOME,
});
export type BackfillProgress = Static<typeof BackfillProgressSchema>;

export const STORED_LOADS = {
  loads: Optional(Type.Array(LoadSchema)),
  /** A backfill that runs, or else the last one, for `status`. Without `loads`, it is also all that is stored of it. */
  backfill: Optional(BackfillProgressSchema),
  /** Only without `loads`. It has no `ns` after its last collection. */
  load: Optional(Type.Object({ ...LOAD_PROGRESS, ...COLLECTION_PROGRESS, ns: Optional(Text) })),
};
const readLoads = relayCheckpointReader(STORED_LOADS);
export type StoredLoads = Omit<ReturnType<typeof readLoads>, "v">;

export function backfillIn(checkpoint: unknown): BackfillProgress | undefined {
  return readLoads(checkpoint).backfill;
}

export function loadsIn(checkpoint: unknown): Load[] {
  const { loads, load, backfill } = readLoads(checkpoint);
  if (loads) return loads;
  if (load) {
    const { id, ns, patterns, ended = { ns: patterns[0] as string, count: 0 } } = load;
    const first = { ...load, kind: "first" as const, requests: [{ id }] };
    return [
      ns ? { ...first, phase: "reading", ns } : { ...first, phase: "over", ns: ended.ns, published: ended.count },
    ];
  }
  if (backfill?.state !== "running") return [];
  const { state, ...progress } = backfill;
  const { id, ns } = progress;
  return [
    { ...progress, kind: "backfill", phase: "reading", requests: [{ id }], patterns: [ns], attempt: 0, chunks: 0 },
  ];
}

export function storedLoads(loads: Load[], earlier: StoredLoads): StoredLoads {
  const backfills = loads.filter(({ kind }) => kind === "backfill");
  const shown = backfills.find(({ phase }) => phase !== "over") ?? backfills[0];
  if (!shown) return { loads, load: undefined, backfill: earlier.backfill };
  const { id, ns, phase, published, estimated, problem } = shown;
  const result = problem ? "failed" : "done";
  const state = phase === "over" ? result : "running";
  return { loads, load: undefined, backfill: { id, ns, state, published, estimated, problem } };
}

export const BackfillRequestSchema = Type.Object({
  v: Version,
  id: Text,
  ns: Text,
  rate: Optional(Type.Number()),
  redact: Optional(Type.Array(Text)),
});

/** Moves an unfinished request from the relay's own register, which nothing writes any more, to the queue. */
export async function adoptBackfillRequest(store: Store, relay: string, { backfill }: StoredLoads): Promise<void> {
  const register = store.relay(relay).backfill;
  const { version, value } = await register.read();
  if (!value) return;
  const { id, ns, rate, redact } = readStored(BackfillRequestSchema, value, "backfill request");
  const isRunning = backfill?.state === "running";
  const adopted: LoadRequest[] = [{ id, kind: "backfill", patterns: [ns], relay, rate, redact }];
  if (isRunning && backfill.id !== id)
    adopted.push({ id: backfill.id, kind: "backfill", patterns: [backfill.ns], done: true, problem: REPLACED });
  if (isRunning || backfill?.id !== id) {
    await changeLoadRequests(store.loadRequests(), (requests) =>
      requests.some((each) => each.id === id) ? undefined : [...requests, ...adopted],
    );
  }
  await register.write(version, null);
}
