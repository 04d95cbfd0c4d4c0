/**
 * What a member does beside its loop, while it holds the lease: it asks for the loads that the committed state wants, answers
 * `verify`, goes on with a merge, and looks for tables that were emptied.
 */

import type { GroupMeter, OwnReport } from "@kova-feed/delivery";
import type { Store } from "@kova-feed/log";
import type { FeedSection, Logger, Problem } from "@kova-feed/protocol";
import { type AbortScope, clock, OutageTracker, sleep } from "@kova-feed/runtime";
import type { Destination } from "./destination.ts";
import { readFacts } from "./facts.ts";
import { LoadFollower } from "./load-follower.ts";
import { orderOf } from "./loads.ts";
import { groupOf, isWildcard, type Plan } from "./plan.ts";
import { errorOf } from "./problems.ts";
import { doneIn, Pace, reportOf } from "./report.ts";
import { Runner } from "./runner.ts";
import { activeTables, type State, type Table } from "./state.ts";
import { verdictIn } from "./verdicts.ts";
import { VerifyRegister } from "./verify-register.ts";

/** The store and the destination stay the caller's to close. */
export interface MemberOptions {
  plan: Plan;
  redact?: FeedSection["redact"];
  store: Store;
  destination: Destination;
  leaseMs?: number | undefined;
  signal?: AbortSignal | undefined;
  logger: Logger;
  /** For the `/metrics` of a command. */
  meter?: GroupMeter | undefined;
}

const LOOK_EVERY_MS = 500;
const FACTS_EVERY_MS = 3_000;
const RETRY_TABLES_EVERY_MS = 10_000;
const TABLES_IN_A_LOOK = 100;

export class Holder {
  readonly runner: Runner;
  /** What has ended a copy that could not begin. */
  refusal: unknown;
  readonly #plan: Plan;
  readonly #scope: AbortScope;
  readonly #outages: OutageTracker;
  readonly #requests: VerifyRegister;
  readonly #loads: LoadFollower;
  readonly #pace = new Pace();
  #leaving: AbortSignal | undefined;
  /** As last committed, while this member holds the lease. */
  #state: State | undefined;
  #attending = Promise.resolve();
  #wasLoadRefused = false;
  #learntAtMs = -Infinity;
  #retriedAtMs = clock.now();
  #nextToLookAt = 0;

  constructor({ plan, redact, store, destination, logger }: MemberOptions, scope: AbortScope) {
    const group = groupOf(plan);
    this.#plan = plan;
    this.#scope = scope;
    this.#outages = new OutageTracker(logger, "The copy goes on.");
    this.#requests = new VerifyRegister(store, group);
    this.#loads = new LoadFollower({
      store,
      group,
      outages: this.#outages,
      onRefusal: (error) => this.#refused(error),
    });
    this.runner = new Runner({
      plan,
      destination,
      readFacts: (knownId) => readFacts({ store, group, redact }, knownId),
      onCommitted: (state) => this.#see(state),
    });
  }

  hold(leaving: AbortSignal): void {
    this.#leaving = leaving;
    leaving.addEventListener("abort", () => this.#see(undefined));
    this.#attending = this.#attending.then(() => this.#attend(leaving));
  }

  report(): OwnReport {
    const own = this.#state ? reportOf(this.#state, this.#plan, this.#pace, clock.wallTime()) : {};
    return { ...own, problem: this.#outages.problem ?? own.problem };
  }

  async close(): Promise<void> {
    this.#see(undefined);
    await Promise.all([this.#attending, this.#loads.idle]);
  }

  #see(committed: State | undefined): void {
    const state = this.#leaving?.aborted ? undefined : committed;
    const hasOtherTables = state?.tables !== this.#state?.tables;
    this.#state = state;
    if (state) this.#pace.add(doneIn(state), clock.now());
    this.#loads.want(state?.loads.map((load) => orderOf(state, load, this.#plan)) ?? [], this.#leaving);
    const obstacle = state && hasOtherTables && this.#obstacleToAll(state);
    if (obstacle) this.#end(errorOf(obstacle));
  }

  /** A copy that has never begun a load and can load none of its tables has a wrong config, which should end its command. */
  #obstacleToAll(state: State): Problem | undefined {
    const tables = activeTables(state);
    const isHopeless = tables.every(({ obstacle, hasDocuments, slips }) => obstacle && !hasDocuments && !slips);
    return isHopeless && ![...this.#plan.sections.keys()].some(isWildcard) ? tables[0]?.obstacle?.problem : undefined;
  }

  /** A listing shows whether one collection is the cause. */
  #refused(error: unknown): void {
    const tables = this.#state ? activeTables(this.#state) : [];
    const hasNeverLoaded = tables.every(({ work, hasDocuments }) => work.phase === "filling" && !hasDocuments);
    if (this.#state && hasNeverLoaded) this.#end(error);
    this.#wasLoadRefused = true;
  }

  #end(error: unknown): void {
    this.refusal ??= error;
    this.#scope.abort();
  }

  async #attend(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        const hasMore = await this.#attendOnce(signal);
        this.#outages.cleared();
        if (hasMore) continue;
      } catch (error) {
        if (!signal.aborted) this.#outages.failed(error);
      }
      await sleep(LOOK_EVERY_MS, signal);
    }
    this.#outages.forget();
  }

  /** True if there is more to do at once. */
  async #attendOnce(signal: AbortSignal): Promise<boolean> {
    const request = await this.#requests.serve(this.#state && verdictIn(this.#state, this.#plan));
    if (!this.#state) return false;
    // A repair is often asked for right after a new redaction rule.
    const isNewRequest = request && request.id !== this.#state.request?.id;
    if (isNewRequest || clock.now() - this.#learntAtMs >= FACTS_EVERY_MS) {
      await this.runner.learnFacts();
      this.#learntAtMs = clock.now();
    }
    await this.runner.mendDamage((state) => this.#tablesToLookAt(state), signal);
    return this.runner.betweenBatches({ kind: "pause", request, retries: this.#takeRetries() }, signal);
  }

  #takeRetries(): "loads" | "tables" | undefined {
    if (this.#wasLoadRefused) {
      this.#wasLoadRefused = false;
      return "loads";
    }
    if (clock.now() - this.#retriedAtMs < RETRY_TABLES_EVERY_MS) return undefined;
    this.#retriedAtMs = clock.now();
    return "tables";
  }

  #tablesToLookAt(state: State): Table[] {
    const tables = activeTables(state).filter(({ isMade }) => isMade);
    const from = this.#nextToLookAt < tables.length ? this.#nextToLookAt : 0;
    this.#nextToLookAt = from + TABLES_IN_A_LOOK;
    return tables.slice(from, this.#nextToLookAt);
  }
}
