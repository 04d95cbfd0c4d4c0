// The gateway is a member of each HTTP group for as long as that group's workers keep pulling from it.

import { type Condition, compileCondition, mayMatch, namespacesIn } from "@kova-feed/condition";
import {
  type Context,
  type HostedContext,
  type Listener,
  moveByPausing,
  type OwnReport,
  refusalOfCollections,
} from "@kova-feed/delivery";
import { groupReport } from "@kova-feed/group";
import { type ListenOptions, listen } from "@kova-feed/listener";
import type { From, Store } from "@kova-feed/log";
import { FeedError, type FeedSection, isFeedError, type Logger } from "@kova-feed/protocol";
import { AbortScope, clock, settlesWithin, type Timer, withDependencies } from "@kova-feed/runtime";
import { refusal } from "./app.ts";
import { type Ask, type Batch, BatchDesk } from "./batch-desk.ts";
import type { GroupMeters } from "./group-meters.ts";
import { LIMITS } from "./schemas.ts";

export interface Wish {
  when: unknown;
  from: From;
}

interface Around {
  config: FeedSection;
  store: Store;
  logger: Logger;
  meters: GroupMeters;
}

const PREFIX = "http-";
/** After so long without a worker, another gateway may take over, and `status` shows that nobody works. */
const LEAVE_AFTER_MS = 30_000;
const GONE_AFTER_MS = 3_000;
/** For so long after a pull with another `when`, its worker counts as running. */
const RIVAL_FOR_MS = 5_000;
const JOIN_WITHIN_MS = 10_000;
const LAST_ACKS_WITHIN_MS = 5_000;

const OTHER_WHEN = {
  reason: "Workers of this group are pulling with another `when`.",
  fix: `Give all of them the same, or use another group. A new one is taken ${LEAVE_AFTER_MS / 1000} s after the last pull with the old.`,
};

const conflict = ({ code, reason, fix }: FeedError) => refusal(409, code, reason, fix);
const textOf = (when: unknown) => JSON.stringify([when]);

class Membership {
  readonly whenText: string;
  readonly collections: string[] | undefined;
  readonly desk = new BatchDesk(() => this.#leaveLater());
  readonly joined: Promise<Listener>;
  /** Never rejects. */
  readonly ended: Promise<unknown>;
  readonly #scope = new AbortScope();
  #listener: Listener | undefined;
  #leaving: Timer | undefined;
  #idleSinceMs = 0;
  #rivalAtMs = -Infinity;

  constructor(group: string, { when, from }: Wish, { config, logger, meters }: Around, admitted: () => Promise<void>) {
    const [desk, test] = [this.desk, compileCondition(when, { safeOnly: true })];
    const offer = (items: string[], keys: string[], context: Context, isNotice = false) =>
      desk.offer(
        { items, keys, attempt: context.attempt, redriven: context.redriven === true, isNotice },
        context as Context & HostedContext,
      );
    const options: ListenOptions = {
      ...{ config, logger, group, from },
      owner: "kova-feed serve",
      when: when as Condition | undefined,
      batchSize: LIMITS.items,
      concurrency: LIMITS.batchesOfGroup,
      stopTimeoutMs: LIMITS.ackSeconds * 1000,
      signal: this.#scope.signal,
      report: () => this.#report,
      onBatch: (changes, context) =>
        offer(
          context.each.map(({ json }) => json),
          changes.map(({ idempotencyKey }) => idempotencyKey),
          context,
        ),
      onNotice: (notice, context) => offer([JSON.stringify(notice)], [], context, true),
    };
    const hosting = {
      demand: desk,
      test: (record: Parameters<typeof test>[0]) => mayMatch(test, record),
      isWanted: () => this.hasWorkers,
    };
    this.whenText = textOf(when);
    this.collections = namespacesIn(when);
    this.joined = admitted().then(() => listen(withDependencies(options, { hosting, meter: meters.open(group) })));
    this.ended = this.joined
      .then((listener) => {
        this.#listener = listener;
        return listener.done;
      })
      .catch(() => {})
      .finally(() => {
        this.#stop();
        meters.close(group);
      });
    this.#leaveLater();
  }

  get isOver(): boolean {
    return this.#scope.signal.aborted;
  }

  /** A worker is not gone between its ack and its next pull. */
  get hasWorkers(): boolean {
    return !this.desk.isIdle || clock.now() - this.#idleSinceMs < GONE_AFTER_MS;
  }

  /** Whether the group has stored another condition than this one's. */
  get standsBy(): boolean {
    return this.#listener?.status().warning !== undefined;
  }

  /** A pull with another `when` has been turned away. */
  noteRival(): void {
    this.#rivalAtMs = clock.now();
  }

  get #report(): OwnReport {
    const hasRival = clock.now() - this.#rivalAtMs < RIVAL_FOR_MS;
    return hasRival ? { problem: { code: "CONDITIONS_DIFFER", ...OTHER_WHEN } } : {};
  }

  async leave(): Promise<void> {
    this.#stop();
    if (!(await settlesWithin(this.ended, LAST_ACKS_WITHIN_MS))) this.desk.abandon();
    await this.ended;
  }

  #stop(): void {
    this.#scope.abort();
    this.#leaving?.cancel();
    this.desk.dismissPulls();
  }

  #leaveLater(): void {
    this.#idleSinceMs = clock.now();
    this.#leaving?.cancel();
    if (!this.isOver) this.#leaving = clock.after(LEAVE_AFTER_MS, () => this.desk.isIdle && this.#stop());
  }
}

export class HttpGroups {
  readonly #around: Around;
  readonly #memberships = new Map<string, Membership>();
  #isClosing = false;

  constructor(around: Around) {
    this.#around = around;
  }

  async pull(name: string, wish: Wish, ask: Ask): Promise<Batch | undefined> {
    const membership = await this.#membershipFor(PREFIX + name, wish);
    const notJoined = () =>
      new FeedError("UNREACHABLE", "The group cannot be joined at present.", "Check that Iggy is running.");
    if (!(await settlesWithin(membership.joined, JOIN_WITHIN_MS, ask.signal))) throw notJoined();
    await membership.joined.catch((error) => {
      if (isFeedError(error, "BAD_CONDITION")) throw conflict(error);
      throw isFeedError(error) ? error : notJoined();
    });
    return membership.isOver ? undefined : membership.desk.pull(ask);
  }

  held(name: string, id: string): Batch {
    const batch = this.#memberships.get(PREFIX + name)?.desk.held(id);
    if (batch) return batch;
    const reason = "This gateway has no such batch out. It was answered already, or has been given to another worker.";
    throw refusal(
      409,
      "LEASE_LOST",
      reason,
      "Pull again. Answer within ackWithin, at the gateway that gave the batch.",
    );
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    await Promise.all([...this.#memberships.values()].map((membership) => membership.leave()));
  }

  async #membershipFor(group: string, wish: Wish): Promise<Membership> {
    const present = this.#memberships.get(group);
    const isOther = present && !present.isOver && present.whenText !== textOf(wish.when);
    if (isOther) await this.#requireReplaceable(group, present, wish);
    if (this.#isClosing) throw new FeedError("BUSY", "The gateway is stopping.", "Pull again, or from another.");
    const known = this.#memberships.get(group);
    if (known && !known.isOver) {
      if (known.whenText === textOf(wish.when)) return known;
      // Another pull has come first, while this one was being judged.
      if (known !== present) throw refusal(409, "BUSY", OTHER_WHEN.reason, OTHER_WHEN.fix);
    }
    const membership = new Membership(group, wish, this.#around, () => this.#admit(group, known));
    this.#memberships.set(group, membership);
    void membership.ended.then(() => this.#memberships.get(group) === membership && this.#memberships.delete(group));
    return membership;
  }

  /** A worker may be away for a while, and must then find its changes still waiting. */
  async #requireReplaceable(group: string, present: Membership, { when }: Wish): Promise<void> {
    compileCondition(when, { safeOnly: true });
    // One that only stands by, as after a slip, holds nothing. The leases then judge its successor.
    if (!present.hasWorkers && present.standsBy) return;
    if (!present.hasWorkers && (await groupReport(this.#around.store, group)).state === "paused") return;
    const terms = { group, howToMove: moveByPausing(group) };
    const foreign = refusalOfCollections(terms, present.collections, namespacesIn(when));
    if (foreign) throw conflict(foreign);
    present.noteRival();
    throw refusal(409, "BUSY", OTHER_WHEN.reason, OTHER_WHEN.fix);
  }

  async #admit(group: string, replaced: Membership | undefined): Promise<void> {
    const earlier = [...this.#memberships.keys()].filter((name) => name !== group);
    await replaced?.leave();
    const stored = (await this.#around.store.list("group")).filter((name) => name.startsWith(PREFIX));
    if (stored.includes(group) || new Set([...stored, ...earlier]).size < LIMITS.groups) return;
    const reason = `There are already ${LIMITS.groups} HTTP groups.`;
    throw refusal(403, "FORBIDDEN", reason, "Remove one that is not used, with `kova-feed groups delete`.");
  }
}
