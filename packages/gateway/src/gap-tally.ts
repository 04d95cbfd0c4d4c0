/**
 * Counts the gaps that the feed's publishers have reported. Notices never expire, so it counts from the first one. Every
 * process then gives the same figures, and a gap that came while none was running still shows.
 */

import { HighWaterMarks, type Log, LogWalker, type Message } from "@kova-feed/log";
import { isNotice, parseHeader } from "@kova-feed/protocol";
import { parseJson, settlesWithin } from "@kova-feed/runtime";
import type { Sample } from "./metrics.ts";

const PATIENCE_MS = 2_000;

export class GapTally {
  readonly #walker: LogWalker;
  readonly #signal: AbortSignal;
  #marks = HighWaterMarks.from([]);
  #gaps = { count: 0, lastAtMs: 0 };
  /** As of the last time that the end was reached. A count on its way there would look like new gaps. */
  #complete: { count: number; lastAtMs: number } | undefined;
  #reading: Promise<void> | undefined;

  constructor(notices: Log, signal: AbortSignal) {
    this.#walker = new LogWalker(notices, { next: 0, stamp: 0 });
    this.#signal = signal;
  }

  /** While Iggy is away it gives what it last knew. The outage shows in other metrics. */
  async samples(): Promise<Sample[]> {
    this.#reading ??= this.#readToEnd()
      .catch(() => {})
      .finally(() => {
        this.#reading = undefined;
      });
    await settlesWithin(this.#reading, PATIENCE_MS);
    if (!this.#complete) return [];
    const { count, lastAtMs } = this.#complete;
    return [
      ["gaps_total", "Gaps that the feed's relays and hooks have published.", count],
      ["last_gap_timestamp_seconds", "When the last of them was published; 0 if there is none.", lastAtMs / 1000],
    ];
  }

  async #readToEnd(): Promise<void> {
    while (!this.#signal.aborted) {
      const { messages, broke, atEnd } = await this.#walker.read({ signal: this.#signal });
      // Readers take lost notices for a gap too. A lost tail may only be about to be sent again.
      if (broke?.lost && !broke.afterLostTail) this.#add(Date.now());
      for (const message of messages) this.#see(message);
      if (!atEnd) continue;
      this.#complete = this.#gaps;
      return;
    }
  }

  #see({ header, payload, stamp }: Message): void {
    const notice = parseJson(payload.toString());
    if (!isNotice(notice) || notice.kind !== "gap") return;
    const position = parseHeader(header);
    if (position && this.#marks.covers(position)) return;
    if (position) this.#marks = this.#marks.with(position);
    this.#add(stamp);
  }

  #add(atMs: number): void {
    this.#gaps = { count: this.#gaps.count + 1, lastAtMs: atMs };
  }
}
