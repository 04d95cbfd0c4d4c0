/**
 * Decides which other hooks' terms this hook closes with a gap. No I/O, and no clock but its own.
 *
 * A term is dead once it has stood still through several of this hook's own renewals, so an outage of Iggy kills none. This
 * hook closes a dead term only if it took that one's place. Otherwise the dead hook served another shard of the same topic,
 * and `status` must go on saying that it has no successor.
 */

import { type HookTerm, TERM_SILENT_AFTER_MS } from "@kova-feed/log";

/** A deposed primary can believe in itself for a while after the next one has begun. */
const OVERLAP_MS = 15_000;
/** After a longer pause between its own renewals, this hook cannot tell whether the others could reach Iggy. */
const LONGEST_PAUSE_MS = 3_000;

interface Sighting {
  beat: string;
  /** Whether it was renewed well after this hook's term began. */
  ranBeside: boolean;
  isPrimary: boolean;
  silentMs: number;
}

export class SilentTerms {
  #sightings = new Map<string, Sighting>();
  #firstLookAtMs: number | undefined;
  #lastLookAtMs = -Infinity;

  /** Whether another has been primary beside this hook for too long to be its predecessor. */
  get hasCompany(): boolean {
    return [...this.#sightings.values()].some(({ ranBeside, isPrimary }) => ranBeside && isPrimary);
  }

  /** Call at each renewal as primary, with the terms of all other hooks. Gives those to close. */
  look(others: readonly HookTerm[], nowMs: number): HookTerm[] {
    this.#firstLookAtMs ??= nowMs;
    const ranBeside = nowMs - this.#firstLookAtMs > OVERLAP_MS;
    const pauseMs = nowMs - this.#lastLookAtMs;
    const earlier = this.#sightings;
    this.#lastLookAtMs = nowMs;
    this.#sightings = new Map();
    const dead: HookTerm[] = [];
    for (const term of others) {
      const seen = earlier.get(term.id);
      const sighting =
        seen?.beat === term.beat
          ? { ...seen, silentMs: pauseMs > LONGEST_PAUSE_MS ? 0 : seen.silentMs + pauseMs }
          : { beat: term.beat, ranBeside, isPrimary: term.isPrimary, silentMs: 0 };
      this.#sightings.set(term.id, sighting);
      const isSucceeded = !sighting.ranBeside || !term.isPrimary;
      if (isSucceeded && sighting.silentMs >= TERM_SILENT_AFTER_MS) dead.push(term);
    }
    return dead;
  }
}
