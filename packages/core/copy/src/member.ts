// One member of a copy's group. The serial loop gives the engine each batch and notice, and `Holder` does the rest.

import { type AnyOptions, type Change, type ListenerStatus, type OwnReport, policyOf } from "@kova-feed/delivery";
import { COPY_OWNER, joinGroup, type RecordText } from "@kova-feed/group";
import {
  type CopyNotice,
  isCopyNotice,
  ListingSchema,
  readAttachment,
  type Store,
  unpackDigests,
} from "@kova-feed/log";
import { isFeedError, type Notice } from "@kova-feed/protocol";
import { AbortScope, parseJson, problemOf, readStored, withDependencies } from "@kova-feed/runtime";
import type { Event } from "./engine.ts";
import { Holder, type MemberOptions } from "./holder.ts";
import { digestOfPlan, groupOf } from "./plan.ts";
import { errorOf, reworded } from "./problems.ts";
import type { Tx } from "./runner.ts";
import { slicesOf } from "./slices.ts";

/** `progress` is set while this member is in a load. */
export type CopyStatus = ListenerStatus & OwnReport;

export interface Member {
  /** The work runs until this aborts. */
  scope: AbortScope;
  done: Promise<void>;
  status(): CopyStatus;
}

/** Twice as many are no faster, and take 70 MB more. */
const BATCH_SIZE = 500;
const MAX_TRANSACTION_BYTES = 400 * 2 ** 20;
/** Ample for the merge of a very large table. */
const CALL_WITHIN_MS = 6 * 3_600_000;

/** Resolves once it has joined. */
export async function joinCopy(options: MemberOptions): Promise<Member> {
  const { plan, store, leaseMs, logger, meter } = options;
  const scope = new AbortScope(options.signal);
  const holder = new Holder(options, scope);
  // A relay that is catching up gives old changes new stamps.
  let lastChangeMs = Infinity;
  const delivery: AnyOptions<RecordText> = {
    group: groupOf(plan),
    when: { ns: [...plan.sections.keys()] },
    wholeTransactions: true,
    exactlyOnce: holder.runner,
    batchSize: BATCH_SIZE,
    maxTransactionBytes: MAX_TRANSACTION_BYTES,
    timeoutMs: CALL_WITHIN_MS,
    leaseMs,
    logger,
    onBatch(changes, context) {
      lastChangeMs = changes.at(-1)?.time.getTime() ?? lastChangeMs;
      return txIn(context).applyBatch(slicesOf(changes as Change[], context.each));
    },
    async onNotice(notice, context) {
      const tx = txIn(context);
      const isNewGap = notice.kind === "gap" && context.attempt === 1;
      if (isNewGap) logger.warn({ notice }, `The copy reloads after a gap. ${notice.message ?? ""}`);
      await tx.apply(isCopyNotice(notice) ? await withAttachment(store, notice) : withTime(notice, tx, lastChangeMs));
    },
  };
  const policy = policyOf(withDependencies(delivery, { meter }), ["group"]);
  const listener = await joinGroup({
    store,
    feed: plan.feed,
    group: groupOf(plan),
    owner: COPY_OWNER,
    // A member with another config stands by. It would undo today's omit, or take the changes away to another database.
    policy: { ...policy, whenText: `${digestOfPlan(plan)} ${plan.place}`, reword: reworded },
    from: "now",
    snapshots: true,
    isCopy: true,
    signal: scope.signal,
    report: () => holder.report(),
    onLease: (leaving) => holder.hold(leaving),
    close: () => holder.close(),
  }).catch((error) => {
    scope.detach();
    throw error;
  });
  const done = listener.done
    .finally(() => scope[Symbol.dispose]())
    .then(
      () => (holder.refusal ? Promise.reject(holder.refusal) : undefined),
      (error) => Promise.reject(isFeedError(error, "TOO_LARGE") ? errorOf(reworded(problemOf(error))) : error),
    );
  const status = (): CopyStatus => {
    const all = { ...holder.report(), ...listener.status() };
    // A supervisor that restarts a process with a problem must let a first load end.
    return all.problem?.code === "LOADING" ? { ...all, problem: undefined } : all;
  };
  return { scope, done, status };
}

const txIn = (context: object) => (context as { tx: Tx }).tx;

/** A table was right until its collection was replaced. Before a gap it is known to have been only at the last record. */
function withTime(notice: Notice, tx: Tx, lastChangeMs: number): Event {
  const replacedAtMs = notice.kind === "gap" ? undefined : notice.timeMs;
  return { kind: "notice", notice, asOfMs: replacedAtMs ?? (Math.min(tx.lastStamp(), lastChangeMs) || undefined) };
}

async function withAttachment(store: Store, notice: CopyNotice): Promise<Event> {
  const event = { kind: "copy notice", notice } as const;
  const attached = notice.attachment && (await readAttachment(store.attachments, notice.attachment));
  if (!attached) return event;
  if (notice.step === "digests") return { ...event, digests: unpackDigests(attached) };
  return { ...event, listing: readStored(ListingSchema, parseJson(attached.toString()), "list of collections") };
}
