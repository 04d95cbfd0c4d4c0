import { WaitList } from "@kova-feed/runtime";
import type { Interest } from "./audience.ts";
import type { Entry, Journal, Member, Point } from "./journal.ts";
import { Lead } from "./lead.ts";
import type { Place, Way } from "./way.ts";

/** One client's way along the journal. Until an entry may concern it, it moves with the journal's end at no cost. */
export class Follower implements Way, Member, Disposable {
  readonly journal: Journal;
  readonly #alerted = new WaitList();
  #lead: Lead;
  /** Undefined while it is at the end. */
  #at: Point | undefined;

  /** The journal must cover the place. */
  constructor(journal: Journal, place: Place, interests: readonly Interest[]) {
    this.journal = journal;
    this.#lead = Lead.of(place);
    this.#at = journal.pointBefore(this.#lead);
    journal.audience.add(this, interests);
  }

  /** Whether the journal can take it no further. */
  get isLost(): boolean {
    return this.journal.isOver || this.#point.next < this.journal.start.next;
  }

  get place(): Place {
    return this.#lead.appliedTo(this.#point.place);
  }

  get cursor(): string {
    this.#shedLead();
    return this.journal.cursorAt(this.#point, this.#lead);
  }

  get #point(): Point {
    return this.#at ?? this.journal.end;
  }

  alert(before: Point): void {
    this.#at ??= before;
    this.#alerted.wake();
  }

  peek(): Entry | undefined {
    while (this.#at && !this.isLost) {
      const entry = this.journal.entryAfter(this.#at);
      if (entry && !this.#lead.hasPassed(entry)) return entry;
      this.#at = entry?.point;
    }
    return undefined;
  }

  pass(): void {
    this.#at = this.journal.entryAfter(this.#point)?.point;
  }

  async waitForMore(timeoutMs: number, signal: AbortSignal): Promise<void> {
    if (!this.#at) await this.#alerted.wait(signal, timeoutMs);
  }

  [Symbol.dispose](): void {
    this.journal.audience.remove(this);
  }

  #shedLead(): void {
    const left = this.#lead.beyond(this.#point.place);
    if (left === this.#lead) return;
    this.#lead = this.journal.leads.get(left.key) ?? left;
    this.journal.leads.set(left.key, this.#lead);
  }
}
