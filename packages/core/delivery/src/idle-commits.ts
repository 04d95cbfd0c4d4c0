import { clock, sleep } from "@kova-feed/runtime";
import type { Committer, Row } from "./committer.ts";

const LOOK_EVERY_MS = 1_000;
/** A watcher's own commits move its cursor, so a move that passes no change is saved seldom. */
const SAVE_BARE_MOVES_EVERY_MS = 60_000;

export interface IdleWork {
  /** Undefined while something is unfinished. */
  rowNow(): Row | undefined;
  /** Whether a change has been offered since the last call. */
  takePassedChanges(): boolean;
}

/** Moves the row past what needed no handler, or retention would overtake it. Ends with a last commit once the signal aborts. */
export async function commitWhileIdle(committer: Committer, work: IdleWork, signal: AbortSignal): Promise<void> {
  let saved = { atMs: clock.now(), text: JSON.stringify(work.rowNow()) };
  const rowIfDue = () => {
    const row = work.rowNow();
    const isDue =
      (row && work.takePassedChanges()) || signal.aborted || clock.now() - saved.atMs >= SAVE_BARE_MOVES_EVERY_MS;
    const text = row && isDue ? JSON.stringify(row) : saved.text;
    if (text === saved.text) return undefined;
    saved = { atMs: clock.now(), text };
    return row;
  };
  while (!signal.aborted) {
    await sleep(LOOK_EVERY_MS, signal);
    // With no work, only the target can fail, and the next round tries again.
    const isCommitted = await committer.commit(rowIfDue).catch(() => false);
    if (!isCommitted && !signal.aborted && work.rowNow()) await committer.verify();
  }
}
