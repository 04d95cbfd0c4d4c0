/**
 * Runs beside the listener. While this member does the work, it reads the copy's state, asks the relay for the load that
 * the state wants, and keeps what `status` says of the copy.
 */

import type { FeedListener, OwnReport } from "@kova-feed/listener";
import { isFeedError, type Problem } from "@kova-feed/protocol";
import { AbortScope, clock, problemOf, sleep, WaitList } from "@kova-feed/runtime";
import type { Sql } from "./catalog.ts";
import { selectState } from "./copy-transaction.ts";
import type { Plan } from "./plan.ts";
import { Pace, reportOf } from "./report.ts";
import type { Load, State } from "./state.ts";

const LOOK_EVERY_MS = 1_000;
const ASK_AGAIN_AFTER_MS = 5_000;
const FIRST_PATIENCE_MS = 60_000;

export class LoadFollower {
  readonly #sql: Sql;
  readonly #plan: Plan;
  readonly #pace = new Pace();
  readonly #changed = new WaitList();
  #state: State | undefined;
  #commits = 0;
  #asked: { id: string; scope: AbortScope } | undefined;
  #refusal: Problem | undefined;

  constructor(sql: Sql, plan: Plan) {
    this.#sql = sql;
    this.#plan = plan;
  }

  get report(): OwnReport {
    const report = this.#state ? reportOf(this.#state, this.#pace) : {};
    return { ...report, problem: this.#refusal ?? report.problem };
  }

  committed(state: State): void {
    this.#commits++;
    this.#see(state);
    if (state.load?.id !== this.#asked?.id) this.#changed.wake();
  }

  /** Rejects if the relay refuses to load a new table. */
  async run(listener: FeedListener, signal: AbortSignal): Promise<void> {
    using running = new AbortScope(signal);
    for (let seen = 0; !running.signal.aborted; await this.#changed.wait(running.signal, LOOK_EVERY_MS)) {
      const isActive = listener.status().state === "active";
      // A commit whose reply was lost has not been heard of. An outage shows in the listener's own status.
      const state = isActive && seen === this.#commits && (await selectState(this.#sql, this.#plan).catch(() => {}));
      if (state && seen === this.#commits) this.#see(state);
      if (!isActive) this.#state = undefined;
      seen = this.#commits;
      const load = this.#state?.load;
      if (load?.id === this.#asked?.id) continue;
      this.#asked?.scope[Symbol.dispose]();
      this.#refusal = undefined;
      this.#asked = load && { id: load.id, scope: new AbortScope(running.signal) };
      if (load && this.#asked)
        this.#ask(listener, load, this.#asked.scope.signal).catch((error) => running.abort(error));
    }
    if (!signal.aborted) throw running.signal.reason;
  }

  #see(state: State): void {
    this.#state = state;
    if (state.load) this.#pace.add(state.load, clock.now());
  }

  async #ask(listener: FeedListener, load: Load, signal: AbortSignal): Promise<void> {
    // Neither a load that keeps failing nor a collection without images may keep the relay busy without a break.
    if (load.failure || load.stale.length > 0) await sleep(ASK_AGAIN_AFTER_MS, signal);
    let [id, patienceMs] = [load.id as string | undefined, FIRST_PATIENCE_MS];
    while (!signal.aborted) {
      try {
        await listener.load({ id, ns: this.#state?.load?.pending ?? load.pending, signal });
        this.#refusal = undefined;
        await this.#standstill(patienceMs, signal);
        // Its notices were passed over, as by a seek.
        [id, patienceMs] = [undefined, patienceMs * 2];
      } catch (error) {
        if (signal.aborted || listener.status().state !== "active") return;
        if (isFeedError(error, "BACKFILL_FAILED") && load.filling.length > 0) throw error;
        this.#refusal = problemOf(error);
        await sleep(ASK_AGAIN_AFTER_MS, signal);
      }
    }
  }

  async #standstill(ms: number, signal: AbortSignal): Promise<void> {
    for (
      let done: number | undefined = -1;
      !signal.aborted && done !== this.#state?.load?.done;
      await sleep(ms, signal)
    ) {
      done = this.#state?.load?.done;
    }
  }
}
