/**
 * Lets a group that began with `from: "snapshot"` see each document begin with exactly one insert. No I/O.
 *
 * Before the group's load begins, nothing passes but gaps. During it, a change passes unless the relay has marked it as
 * covered by a later chunk. A chunk is held until the relay shows that it counts, and is thrown away if a successor says
 * that it does not. Order and cursors stay as they were, so a restart decides everything alike.
 */

import { isOfOrigin, type LoadMark, type LogItem, type Meta, type RecordItem } from "@kova-feed/log";
import type { PlacedNotice } from "@kova-feed/protocol";
import type { LoadState } from "./checkpoint.ts";

/** With the load's state after it. `ofOwnLoad` tells its snapshots and notices from those of other backfills. */
export type GatedItem<Cursor> = LogItem<Cursor> & { load: LoadState | undefined; ofOwnLoad?: boolean; chunk?: number };

type Verdict<Cursor> = LogItem<Cursor> | "skipped" | "dealt with";

export class LoadGate<Cursor> {
  #state: LoadState | undefined;
  /** From the first record of a chunk that may not count. Partitions that are merged can give two chunks interleaved. */
  #held: GatedItem<Cursor>[] = [];
  #out: GatedItem<Cursor>[] = [];

  constructor(state: LoadState | undefined) {
    this.#state = state;
  }

  get state(): LoadState | undefined {
    return this.#state;
  }

  pass(items: readonly LogItem<Cursor>[], cursorBefore: Cursor): GatedItem<Cursor>[] {
    let before = cursorBefore;
    for (const item of items) {
      const state = this.#state;
      const { after = before } = item;
      let passed: Verdict<Cursor> = item;
      if (state && item.kind === "change") passed = this.#change(item, state, before);
      else if (state && item.kind === "notice") passed = this.#notice(item, state);
      else if (item.kind === "caught up" && this.#held.length > 0) passed = "dealt with";
      if (passed !== "dealt with") this.#emit(passed === "skipped" ? { kind: "checkpoint", after } : passed);
      before = after;
    }
    return this.#out.splice(0);
  }

  /** For a load that the relay has finished, but whose end this reader has not met. */
  giveUp(after: Cursor): GatedItem<Cursor>[] {
    this.#fail(after, 0, "Iggy lost its end.");
    return this.#out.splice(0);
  }

  #change(item: LogItem<Cursor> & { kind: "change" }, state: LoadState, before: Cursor): Verdict<Cursor> {
    if (item.change.members[0]?.kind === "stray") return item;
    const records = item.change.members as RecordItem[];
    const [{ position, record, meta }] = records as [RecordItem];
    // Another origin's records are of other collections, or repeat what the loading relay publishes.
    const isOfLoader =
      state.origin !== undefined && position !== undefined && isOfOrigin(position.origin, state.origin);
    const mark = ownMark(meta, state);
    if (!isOfLoader || (record.snapshot && !mark)) return "skipped";
    const marks = records.map((item) => ownMark(item.meta, state));
    if (!mark || marks.some((each) => !each || each.attempt > state.attempt)) {
      this.#fail(before, record.lsn, "A publisher that knew nothing of it took over.");
      return item;
    }
    const { attempt, chunks } = mark;
    if (record.snapshot && attempt < state.attempt) return "skipped";
    if (chunks > state.chunks) {
      this.#state = { ...state, chunks };
      this.#release(chunks, "keeps the rest");
    }
    if (record.snapshot) {
      const isWaiting = this.#held.length > 0 || chunks >= state.chunks;
      (isWaiting ? this.#held : this.#out).push({ ...item, load: this.#state, ofOwnLoad: true, chunk: chunks });
      return "dealt with";
    }
    const members = records.filter((_, index) => !marks[index]?.covered);
    return members.length > 0 ? { ...item, change: { ...item.change, members } } : "skipped";
  }

  #notice(item: LogItem<Cursor> & { kind: "notice" }, state: LoadState): Verdict<Cursor> {
    const { kind, load, lsn, reason, message = "" } = item.notice;
    if (load?.id !== state.id) {
      if (state.origin !== undefined) return kind.startsWith("backfill_") ? "skipped" : item;
      // The load makes up for a break in publishing that ended before it.
      return kind === "gap" && reason !== "unpublished" ? item : "skipped";
    }
    const { id, mark, origin, attempt, chunks, last } = load;
    if (attempt < state.attempt) return "skipped";
    const isOthers = (state.origin ?? origin) !== origin;
    this.#release(isOthers ? state.chunks : chunks, "drops the rest");
    if (isOthers) this.#fail(item.after, lsn, "Another publisher took it up.");
    else if (state.origin === undefined ? chunks > 0 : chunks < state.chunks)
      this.#fail(item.after, lsn, "Iggy lost part of it.");
    else if (reason === "failed") this.#fail(item.after, lsn, message);
    else {
      this.#state = last ? undefined : { id, mark, origin, attempt, chunks };
      this.#out.push({ ...item, load: this.#state, ofOwnLoad: true });
    }
    return "dealt with";
  }

  /** The group goes on as an ordinary one, after a gap. */
  #fail(after: Cursor, lsn: number, why: string): void {
    this.#release(this.#state?.chunks ?? 0, "drops the rest");
    this.#state = undefined;
    const message = `The group's first load did not finish. ${why} To load again, run \`kova-feed groups seek GROUP snapshot\`.`;
    const notice: PlacedNotice = { kind: "gap", lsn, reason: "load_failed", message, partition: 0 };
    this.#emit({ kind: "notice", notice, after });
  }

  /** The first `chunks` chunks count. */
  #release(chunks: number, how: "keeps the rest" | "drops the rest"): void {
    const firstOpen = this.#held.findIndex(({ chunk = -1 }) => chunk >= chunks);
    for (const item of this.#held.splice(0, how === "keeps the rest" && firstOpen >= 0 ? firstOpen : Infinity)) {
      // From a chunk's first record on, the cursor must show that it counted.
      const load = item.load && { ...item.load, chunks: Math.max(item.load.chunks, chunks) };
      const isDropped = item.kind === "change" && (item.chunk ?? -1) >= chunks;
      this.#out.push(isDropped ? { kind: "checkpoint", after: item.after, load } : { ...item, load });
    }
  }

  #emit(item: LogItem<Cursor>): void {
    const queue = this.#held.length > 0 ? this.#held : this.#out;
    if (item.kind === "checkpoint" && queue.at(-1)?.kind === "checkpoint") queue.pop();
    queue.push({ ...item, load: this.#state });
  }
}

function ownMark({ loads }: Meta, state: LoadState): LoadMark | undefined {
  return loads?.find(({ id }) => id === (state.mark ?? state.id));
}
