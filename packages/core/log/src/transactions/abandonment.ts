/**
 * Decides when a transaction that has arrived in part will never be completed. No I/O. Every verdict waits until all
 * partitions have been read past its evidence, since the missing records may only be unread.
 *
 * | Evidence | Reported |
 * |---|---|
 * | Its origin has gone on by more than one request can hold | With a gap, unless one covers it already |
 * | Its origin has begun a new generation, which publishes it again | No |
 * | A gap covers it, and it has been silent for a moment | Only if a successor has overtaken what waits behind it |
 * | It came soon after a gap, which may have taken its beginning, and has been silent for a while | With a gap |
 * | It has been silent for long, and is no relay's that may come back | With a gap |
 */

import type { Position } from "@kova-feed/protocol";
import { clock } from "@kova-feed/runtime";
import { isRelay } from "../read/high-water-marks.ts";
import type { Moment, Origin, TransactionAssembler, Unit } from "./assembler.ts";

/** A publisher sends a batch only once the one before is confirmed, and this is more than two of them. */
const IN_FLIGHT_BYTES = 4 * 2 ** 20;
/** Reading pauses for a verdict once this much waits behind a transaction. */
const BEHIND_BYTES = 16 * 2 ** 20;
const COVERED_PATIENCE_MS = 5_000;
const SOON_AFTER_GAP_MS = 60_000;
const SUSPECT_PATIENCE_MS = 20_000;
const PATIENCE_MS = 10 * 60_000;
/** A relay that is heard again after this long has had its chance to publish the rest. */
const RELAY_BACK_AFTER_MS = 60_000;

type Evidence = Moment & { originBytes: number };

export class Abandonment {
  /** The origins of relays that no longer exist. */
  retired: ReadonlySet<string> = new Set();
  readonly #assembler: TransactionAssembler;
  readonly #overtaken = new WeakMap<Origin, Evidence>();
  readonly #superseded = new WeakMap<Unit, Moment>();
  readonly #relayBack = new WeakMap<Unit, Moment>();
  #pausedAfterStamp = Infinity;

  constructor(assembler: TransactionAssembler) {
    this.#assembler = assembler;
  }

  /** Later records are not to be added until the next verdict, so that memory stays bounded. */
  get pausedAfterStamp(): number {
    return this.#pausedAfterStamp;
  }

  /** The incomplete transactions. */
  *incomplete(): Generator<Unit> {
    for (const { open } of this.#assembler.origins.values()) {
      for (const unit of open.values()) if (unit.missing > 0 && unit.state === "waiting") yield unit;
    }
  }

  /** `isPast` says whether every partition has been read beyond a moment. */
  judge(isPast: (moment: Moment) => boolean): void {
    const assembler = this.#assembler;
    const now = { stamp: assembler.latestStamp, atMs: clock.now() };
    const proven = new Map<Origin, number>();
    for (const origin of assembler.origins.values()) {
      const evidence = this.#overtaken.get(origin);
      if (!evidence || !isPast(evidence)) continue;
      proven.set(origin, evidence.originBytes - IN_FLIGHT_BYTES);
      this.#overtaken.delete(origin);
    }
    this.#pausedAfterStamp = Infinity;
    for (const unit of this.incomplete()) {
      const origin = unit.origin as Origin;
      if (assembler.isSuperseded(unit.beginning as Position) && isPast(remembered(this.#superseded, unit, now))) {
        assembler.drop(unit, { reports: false });
      } else if (unit.heard.originBytes < (proven.get(origin) ?? 0) || this.#isOverdue(unit, now, isPast)) {
        assembler.drop(unit, { reports: !this.#isCovered(unit) || this.#holdsUpOvertaken(unit) });
      } else if (origin.receivedBytes - unit.heard.originBytes > BEHIND_BYTES) {
        const { stamp } = remembered(this.#overtaken, origin, { ...now, originBytes: origin.receivedBytes });
        this.#pausedAfterStamp = Math.min(this.#pausedAfterStamp, stamp);
      }
    }
  }

  #isCovered({ isNamedByGap, firstStamp }: Unit): boolean {
    return isNamedByGap || firstStamp <= this.#assembler.cuts.coveredUntil;
  }

  /** A dead hook's later writes now come after its successor's, so a reader that has loaded since the first gap must again. */
  #holdsUpOvertaken({ beginning, origin }: Unit): boolean {
    const { waiting, lastStamp } = origin as Origin;
    return !isRelay(beginning as Position) && waiting > 1 && this.#assembler.latestStamp > lastStamp;
  }

  #isOverdue(unit: Unit, now: Moment, isPast: (moment: Moment) => boolean): boolean {
    const [origin, { heard }] = [unit.origin as Origin, unit];
    const hasWaited = ({ stamp, atMs }: Moment, ms: number) => isPast({ stamp: stamp + ms, atMs: atMs + ms });
    if (this.#isCovered(unit)) return hasWaited(heard, COVERED_PATIENCE_MS);
    const { coveredUntil, publisherGapAt = 0 } = this.#assembler.cuts;
    // A relay's own gap is followed by a new generation, so no beginning is lost in it.
    const gapAt = isRelay(unit.beginning as Position) ? coveredUntil : Math.max(coveredUntil, publisherGapAt);
    if (gapAt > 0 && unit.firstStamp <= gapAt + SOON_AFTER_GAP_MS) return hasWaited(heard, SUSPECT_PATIENCE_MS);
    if (!isRelay(unit.beginning as Position) || this.retired.has(origin.name)) return hasWaited(heard, PATIENCE_MS);
    if (origin.lastStamp - heard.stamp >= RELAY_BACK_AFTER_MS)
      return hasWaited(remembered(this.#relayBack, unit, now), PATIENCE_MS);
    this.#relayBack.delete(unit);
    return false;
  }
}

/** The first value that was given for the key. */
function remembered<Key extends object, Value>(known: WeakMap<Key, Value>, key: Key, value: Value): Value {
  if (!known.has(key)) known.set(key, value);
  return known.get(key) as Value;
}
