/**
 * Decides how a term follows those before it. No I/O. A former primary may still be sending its queue, and its writes would
 * undo the new primary's if they came second. So the new one waits, and a former one that comes late all the same says so.
 */

import type { HookTerm, HookTerms } from "@kova-feed/log";

/** Whether a hook must still wait for one of the terms that it found when it opened its own. */
export function mustWait(found: readonly HookTerm[], current: readonly HookTerm[], isPrimary: boolean): boolean {
  return current.some((term) => {
    const earlier = found.find(({ id }) => id === term.id);
    if (!earlier) return false;
    // One that has been renewed as primary since then serves another shard.
    const mayHaveSteppedDown = earlier.beat === term.beat;
    return !term.isPrimary || (isPrimary && (mayHaveSteppedDown || term.holdsLoads === true));
  });
}

/** A term that is still open after the wait for it has been primary again, and has not waited for the one after it. */
export function hasOutlasted(found: readonly HookTerm[], current: readonly HookTerm[]): boolean {
  return current.some(({ id, isShared }) => !isShared && found.some((earlier) => earlier.id === id));
}

/** What a term leaves as the feed's highest lsn. Shards count each for themselves. */
export function highestAfter(
  stored: HookTerms["highest"],
  own: { lsn: number; term: string },
  isShared: boolean,
): HookTerms["highest"] {
  if (isShared) return undefined;
  return own.lsn > (stored?.lsn ?? 0) ? own : stored;
}
