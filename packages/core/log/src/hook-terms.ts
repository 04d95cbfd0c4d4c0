/**
 * The terms that commit hooks have opened and not closed. A hook opens one when it becomes primary, and closes it once Iggy
 * has all of its writes. So a term that falls silent may have taken writes with it, and someone must publish a gap.
 */

import type { Reading, Register } from "@kova-feed/lease";
import { Count, type OutageTracker, ProblemSchema, readStored, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";
import type { Store } from "./store.ts";
import { updateRegister } from "./update-register.ts";
import { standaloneNotice } from "./write/queued-message.ts";
import { Sender } from "./write/sender.ts";

/** A hook renews its term every second. After this long without that, it is taken for dead. */
export const TERM_SILENT_AFTER_MS = 5_000;

const HookTermSchema = Type.Object({
  /** A hook that finds its predecessor's spool has the same id. */
  id: Type.String(),
  /** Its host and process. */
  name: Type.String(),
  /** Another random text at each renewal. */
  beat: Type.String(),
  /** When Iggy stored the last renewal, by its own clock. The next writer fills it in. */
  renewedAtMs: Type.Optional(Count),
  /** False while a node that has stepped down sends what it had queued. */
  isPrimary: Type.Boolean(),
  /** Iggy has every write before this one. */
  fromLsn: Count,
  queued: Count,
  lagSeconds: Count,
  problem: Type.Optional(ProblemSchema),
  /** Its server has given it `scan`. */
  canScan: Type.Optional(Type.Boolean()),
  /** It alone marks changes for loads, and publishes chunks. At most one term has this. */
  holdsLoads: Type.Optional(Type.Boolean()),
  /** Another server has been primary beside it for long, as another shard's is. */
  isShared: Type.Optional(Type.Boolean()),
});
export type HookTerm = Static<typeof HookTermSchema>;

const HookTermsSchema = Type.Object({
  v: Version,
  terms: Type.Array(HookTermSchema),
  /** The highest lsn that Iggy has confirmed, and the id of the term that sent it. Absent where shards share the topic. */
  highest: Type.Optional(Type.Object({ lsn: Count, term: Type.String() })),
});
export type HookTerms = Omit<Static<typeof HookTermsSchema>, "v">;

export async function readHookTerms(register: Register): Promise<HookTerm[]> {
  return listIn(await register.read()).terms;
}

/** Resolves to the terms as they were just before the change, or to undefined if Iggy had no list of them. */
export async function changeHookTerms(
  register: Register,
  change: (list: HookTerms) => HookTerms,
): Promise<HookTerms | undefined> {
  let before: HookTerms | undefined;
  await updateRegister(register, "the list of hooks", (reading) => {
    before = reading.value === undefined ? undefined : listIn(reading);
    return { v: 1, ...change(before ?? { terms: [] }) };
  });
  return before;
}

/** Publishes the gap of a dead hook's term, and only then removes that term. Two who do so at once give one gap. */
export async function closeWithGap(
  store: Store,
  term: HookTerm,
  { outages, signal }: { outages: OutageTracker; signal: AbortSignal },
): Promise<void> {
  const { name, beat, fromLsn } = term;
  const message = `The publisher in ${name} stopped uncleanly, and writes that it had yet to send may be missing.`;
  const gap = standaloneNotice({ kind: "gap", lsn: fromLsn, fromLsn, reason: "unclean_stop", message }, beat);
  await new Sender(store, outages).send([gap], signal);
  await changeHookTerms(store.hookTerms(), (list) => ({
    ...list,
    terms: list.terms.filter((each) => each.beat !== beat),
  }));
}

function listIn({ value, writtenAtMs }: Reading): HookTerms {
  if (value === undefined) return { terms: [] };
  const { terms, highest } = readStored(HookTermsSchema, value, "list of hooks");
  return { terms: terms.map((term) => ({ ...term, renewedAtMs: term.renewedAtMs ?? writtenAtMs })), highest };
}
