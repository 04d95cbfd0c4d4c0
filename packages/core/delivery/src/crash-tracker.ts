/**
 * Decides which change, if any, kills the members that handle it.
 *
 * One crash proves nothing, so work goes on as usual. If the next member also dies before it is past what the first
 * had in flight, that stretch is isolated: one call at a time, each named in the checkpoint before it starts. A death
 * is held only against a change that was running alone, and is counted apart from its attempts.
 */

import type { Problem } from "@kova-feed/protocol";
import type { MessageId } from "@kova-feed/runtime";
import type { Policy } from "./options.ts";
import type { Crashes } from "./saved-state.ts";

const ISOLATE_FROM_CRASHES = 2;
/** One death beside a change may be chance, however few attempts it has. */
const LEAST_DEATHS = 2;
const MAX_SUSPECTS = 16;
/** A member that dies has done about 100 ms of work since its last save, in each of its slots. */
const UNSAVED_WORK_MS = 200;
const UNSAVED_CHANGES = 2_000;

type Limits = Pick<Policy<unknown>, "attempts" | "concurrency" | "batchSize">;

export class CrashTracker {
  /** The change whose handler is about to run alone, or is running. */
  running: MessageId | undefined;
  readonly #limits: Limits;
  #count = 0;
  #deaths: Crashes["deaths"] = [];
  #finished = { changes: 0, ms: 0 };
  /** By this time every change that a dead member can have had in flight had been begun. */
  #allBegunAtMs = Infinity;

  constructor(limits: Limits, saved?: Crashes, afterCrash = false) {
    this.#limits = limits;
    this.#count = (saved?.count ?? 0) + Number(afterCrash);
    this.#deaths = saved?.deaths ?? [];
    if (!afterCrash) this.#finished.changes = saved?.survived ?? 0;
    const blamed = afterCrash && saved?.running;
    if (!blamed) return;
    const others = this.#deaths.filter(([id]) => String(id) !== String(blamed)).slice(1 - MAX_SUSPECTS);
    this.#deaths = [...others, [blamed, this.deathsOf(blamed) + 1]];
  }

  /** Whether the work is still where a member died. */
  get alert(): boolean {
    return this.#count > 0;
  }

  get isolating(): boolean {
    // With unlimited attempts nothing is ever skipped, so there is nothing to find out.
    return this.#count >= ISOLATE_FROM_CRASHES && this.#limits.attempts < Infinity;
  }

  /** Members that are restarted quickly keep the lease alive, so only their number shows that none gets any further. */
  get problem(): Problem | undefined {
    if (this.#count < ISOLATE_FROM_CRASHES) return undefined;
    const reason = `${this.#count} members in a row have died before they got any further.`;
    return {
      code: "CRASHING",
      reason,
      fix: "See their logs. With attempts, a change that kills them becomes a dead letter.",
    };
  }

  get saved(): Crashes | undefined {
    return this.alert
      ? { count: this.#count, running: this.running, survived: this.#finished.changes, deaths: this.#deaths }
      : undefined;
  }

  deathsOf(id: MessageId): number {
    return this.#deaths.find(([suspect]) => String(suspect) === String(id))?.[1] ?? 0;
  }

  isDeadly(id: MessageId): boolean {
    return this.deathsOf(id) >= Math.max(LEAST_DEATHS, this.#limits.attempts);
  }

  /** The change is a dead letter now. A redrive gives it its attempts anew. */
  forget(id: MessageId): void {
    this.#deaths = this.#deaths.filter(([suspect]) => String(suspect) !== String(id));
  }

  /** The member has outlived a call for these changes. The oldest work still under way began at `busySinceMs`. */
  survived(changes: number, call: { beganMs: number; endedMs: number }, busySinceMs: number): void {
    const { concurrency, batchSize } = this.#limits;
    const finished = { changes: this.#finished.changes + changes, ms: this.#finished.ms + call.endedMs - call.beganMs };
    const pastUnsaved = finished.ms >= UNSAVED_WORK_MS * concurrency || finished.changes >= UNSAVED_CHANGES;
    this.#finished = finished;
    if (pastUnsaved && finished.changes >= concurrency * batchSize)
      this.#allBegunAtMs = Math.min(this.#allBegunAtMs, call.endedMs);
    if (busySinceMs >= this.#allBegunAtMs) this.allClear();
  }

  allClear(): void {
    this.#count = 0;
    this.#deaths = [];
  }
}
