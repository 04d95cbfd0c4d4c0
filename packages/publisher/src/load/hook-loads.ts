/**
 * Decides when a hook serves loads. All of that happens where messages are sent, so a commit does nothing for it. A batch
 * of live writes and a step of the loader take turns, and a step comes only between two commits.
 *
 * One term at a time holds the loads, and marks its writes for them. It reads chunks only while it is the one open term, so
 * a former primary's last writes come before any chunk that includes them.
 */

import { type LoadRequest, type QueuedMessage, readHookLoads, readLoadRequests, type Store } from "@kova-feed/log";
import type { Problem } from "@kova-feed/protocol";
import { clock, type OutageTracker } from "@kova-feed/runtime";
import pLimit from "p-limit";
import type { TermKeeper } from "../term/term-keeper.ts";
import { LoadSession, type LoadSessionOptions } from "./load-session.ts";
import { SentPlace } from "./sent-place.ts";
import { endsCommit } from "./sent-write.ts";

const LOOK_EVERY_MS = 1_000;
/** For a step that is due and could not be taken. */
const STEP_AGAIN_AFTER_MS = 20;

export interface HookLoadsOptions extends Omit<LoadSessionOptions, "store" | "place"> {
  store(): Promise<Store>;
  term: TermKeeper;
  outages: OutageTracker;
  isPrimary(): boolean;
  /** Resolves once messages may be sent. */
  prepare(): Promise<void>;
}

export class HookLoads {
  readonly #options: HookLoadsOptions;
  readonly #turns = pLimit(1);
  readonly #place = new SentPlace();
  #session: LoadSession | undefined;
  /** The opening of the term for which the stored loads have been looked at. */
  #checkedOpening: number | undefined;
  #lookedAtMs = -Infinity;

  constructor(options: HookLoadsOptions) {
    this.#options = options;
    this.#attendAfter(0);
  }

  get problem(): Problem | undefined {
    return this.#session?.problem ?? this.#options.outages.problem;
  }

  /** Whether something of a load may be on its way to Iggy. */
  get isBusy(): boolean {
    return this.#session !== undefined && this.#turns.activeCount > 0;
  }

  /** Resolves once the turns that have been asked for are over. */
  rested(): Promise<void> {
    return this.#turns(() => {});
  }

  /** During a load a batch ends with a commit if it can, so that a chunk can follow. */
  shorten(batch: QueuedMessage[]): QueuedMessage[] {
    return this.#session ? batch.slice(0, batch.findLastIndex(endsCommit) + 1 || batch.length) : batch;
  }

  /** `redact` gives what may leave of the items. */
  send(items: readonly QueuedMessage[], redact: () => Promise<readonly QueuedMessage[]>): Promise<void> {
    return this.#inTurn(async () => {
      const redacted = await redact();
      this.#place.sending();
      if (redacted.length > 0) await (this.#session?.publish(redacted) ?? this.#options.send(redacted));
      this.#place.sent(items.at(-1) as QueuedMessage);
    });
  }

  get #mayRead(): boolean {
    const { term, isPrimary } = this.#options;
    return term.isOpen && term.isAlone && isPrimary();
  }

  #attendAfter(ms: number): void {
    const { outages, signal } = this.#options;
    const attend = async () => {
      if (signal.aborted) return;
      try {
        const hasStepped = await this.#attend();
        outages.cleared();
        const leastMs = hasStepped ? 0 : STEP_AGAIN_AFTER_MS;
        this.#attendAfter(Math.max(leastMs, Math.min(LOOK_EVERY_MS, this.#session?.dueInMs ?? Infinity)));
      } catch (error) {
        if (!signal.aborted) outages.failed(error);
        this.#attendAfter(LOOK_EVERY_MS);
      }
    };
    clock.after(ms, attend, true);
  }

  /** False if no step could be taken. */
  async #attend(): Promise<boolean> {
    if (!this.#options.term.isOpen && !this.isBusy) this.#abandonSession();
    if (!this.#mayRead) return false;
    const queue = await this.#requestsIfDue();
    const isAsked = queue?.some(({ done }) => !done) === true;
    if (!this.#session && !isAsked) return false;
    return this.#inTurn(async () => {
      if (!this.#session && this.#mayRead) await this.#beginSession();
      if (!this.#session || !this.#mayRead || !this.#place.isBetweenCommits) return false;
      if (queue) this.#lookedAtMs = clock.now();
      await this.#session.step(queue);
      if (queue && !isAsked && this.#session.isIdle) this.#endSession();
      return true;
    });
  }

  async #requestsIfDue(): Promise<LoadRequest[] | undefined> {
    if (this.#session && clock.now() - this.#lookedAtMs < LOOK_EVERY_MS) return undefined;
    return readLoadRequests((await this.#options.store()).loadRequests());
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#turns(async () => {
      try {
        await this.#options.prepare();
        await this.#takeUpStoredLoads();
        return await work();
      } catch (error) {
        this.#abandonSession();
        throw error;
      }
    });
  }

  /** Before a term's first write, since the readers of a load that has begun take an unmarked write for its failure. */
  async #takeUpStoredLoads(): Promise<void> {
    const { store, term, askIggy } = this.#options;
    const { opening } = term;
    if (this.#checkedOpening === opening) return;
    this.#endSession();
    const stored = await askIggy(async () => readHookLoads((await store()).hookLoads()));
    if (stored.length > 0) await this.#beginSession();
    this.#checkedOpening = opening;
  }

  async #beginSession(): Promise<void> {
    const { store, term, askIggy } = this.#options;
    if (!(await askIggy(() => term.claimLoads()))) return;
    this.#session = new LoadSession({ ...this.#options, store: await store(), place: this.#place });
    await this.#session.resume();
  }

  #endSession(): void {
    this.#session?.close();
    this.#session = undefined;
    this.#options.term.releaseLoads();
  }

  #abandonSession(): void {
    this.#endSession();
    this.#checkedOpening = undefined;
  }
}
