/**
 * Decides where the transactions of a backlog end, from their ids and times alone. No I/O.
 *
 * No probe ran during a backlog, so the first that bounds a transaction lies at its end, and all of it would be held.
 * But nearly every transaction has its parts within a second. The scout goes ahead and notes the parts that lie further out.
 */

import type { ClusterTime } from "../cluster-time.ts";
import { type ChangeEvent, transactionIdOf } from "../event.ts";
import type { Probe } from "./probe.ts";

/** One second of cluster time. */
export const NEAR: ClusterTime = 1n << 32n;

/** At either limit the scout takes no further transaction on, and those are left to the next. */
const MOST_SESSIONS = 200_000;
const MOST_FAR = 20_000;

export class Scout {
  /** By transaction id: the times of its parts that may lie more than `NEAR` after its first. */
  readonly farParts = new Map<string, ClusterTime[]>();
  /** It answers for the transactions that this probe bounds. */
  probe: Probe;
  readonly #latest = new Map<string, { number: number; first: ClusterTime }>();

  constructor(probe: Probe) {
    this.probe = probe;
  }

  /** Give it the events of every transaction, in the stream's order, through `probe.until`. */
  see(event: ChangeEvent): void {
    const { time } = event;
    const id = transactionIdOf(event);
    const [session = "", digits] = id.split(".");
    const number = Number(digits);
    const latest = this.#latest.get(session);
    // A session can begin its next transaction before the last one has ended on every shard.
    if (latest && (number < latest.number || (number === latest.number && time > latest.first + NEAR))) {
      const times = this.farParts.get(id) ?? [];
      if (times.at(-1) !== time) this.farParts.set(id, [...times, time]);
    } else if (latest?.number !== number && time <= this.probe.from) {
      const isFull = this.#latest.size >= MOST_SESSIONS || this.farParts.size >= MOST_FAR;
      if (isFull) this.probe = { ...this.probe, from: time - 1n };
      else this.#latest.set(session, { number, first: time });
    }
  }

  /** Frees what it no longer needs. */
  finish(): void {
    this.#latest.clear();
  }
}
