// The gateway is a member of each HTTP group for as long as that group's workers keep pulling from it.

import {
  type Condition,
  type Context,
  compileCondition,
  type HostedContext,
  type Listener,
  mayMatch,
} from "@kova-feed/delivery";
import { type ListenOptions, listen } from "@kova-feed/listener";
import type { From, Store } from "@kova-feed/log";
import { FeedError, type FeedSection, isFeedError, type Logger } from "@kova-feed/protocol";
import { AbortScope, clock, settlesWithin, type Timer, withDependencies } from "@kova-feed/runtime";
import { refusal } from "./app.ts";
import { type Ask, type Batch, BatchDesk } from "./batch-desk.ts";
import { LIMITS } from "./schemas.ts";

export interface Wish {
  when: unknown;
  from: From;
}

interface Around {
  config: FeedSection;
  store: Store;
  logger: Logger;
}

const PREFIX = "http-";
/** After so long without a worker, another gateway may take over, and `status` shows that nobody works. */
const LEAVE_AFTER_MS = 30_000;
const GONE_AFTER_MS = 3_000;
const JOIN_WITHIN_MS = 10_000;
const LAST_ACKS_WITHIN_MS = 5_000;

class Membership {
  readonly whenText: string;
  readonly desk = new BatchDesk(() => this.#leaveLater());
  readonly joined: Promise<Listener>;
  /** Never rejects. */
  readonly ended: Promise<unknown>;
  readonly #scope = new AbortScope();
  #leaving: Timer | undefined;
  #idleSinceMs = 0;

  constructor(group: string, { when, from }: Wish, { config, logger }: Around, admitted: () => Promise<void>) {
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
      concurrency: LIMITS.clients,
      stopTimeoutMs: LIMITS.ackSeconds * 1000,
      signal: this.#scope.signal,
      onBatch: (changes, context) =>
        offer(
          context.each.map(({ json }) => json),
          changes.map(({ idempotencyKey }) => idempotencyKey),
          context,
        ),
      onNotice: (notice, context) => offer([JSON.stringify(notice)], [], context, true),
    };
    const hosting = { demand: desk, test: (record: Parameters<typeof test>[0]) => mayMatch(test, record) };
    this.whenText = JSON.stringify([when]);
    this.joined = admitted().then(() => listen(withDependencies(options, { hosting })));
    this.ended = this.joined
      .then(({ done }) => done)
      .catch(() => {})
      .finally(() => this.#stop());
    this.#leaveLater();
  }

  get isOver(): boolean {
    return this.#scope.signal.aborted;
  }

  /** A worker is not gone between its ack and its next pull. */
  get hasWorkers(): boolean {
    return !this.desk.isIdle || clock.now() - this.#idleSinceMs < GONE_AFTER_MS;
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
    const membership = this.#membershipFor(PREFIX + name, wish);
    const notJoined = () =>
      new FeedError("UNREACHABLE", "The group cannot be joined at present.", "Check that Iggy is running.");
    if (!(await settlesWithin(membership.joined, JOIN_WITHIN_MS, ask.signal))) throw notJoined();
    await membership.joined.catch((error) => {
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

  #membershipFor(group: string, wish: Wish): Membership {
    if (this.#isClosing) throw new FeedError("BUSY", "The gateway is stopping.", "Pull again, or from another.");
    const known = this.#memberships.get(group);
    if (known && !known.isOver && known.whenText === JSON.stringify([wish.when])) return known;
    if (known && !known.isOver && known.hasWorkers) {
      const reason = "Other workers of this group are pulling with another `when`.";
      throw refusal(409, "BUSY", reason, "Give all of them the same, or use another group.");
    }
    const membership = new Membership(group, wish, this.#around, () => this.#admit(group, known));
    this.#memberships.set(group, membership);
    void membership.ended.then(() => this.#memberships.get(group) === membership && this.#memberships.delete(group));
    return membership;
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
