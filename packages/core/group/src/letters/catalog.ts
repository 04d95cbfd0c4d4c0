/**
 * Decides which of a lease's dead letters still wait, without their contents. No I/O.
 *
 * The log is only ever appended to. A later letter of the same change replaces an earlier one, and a note discards letters
 * or gives them tickets for a redrive. The checkpoint says up to which ticket they have been redriven. So with
 * `exactlyOnce`, a letter is gone in the same commit as its effects.
 */

import type { MessageId } from "@kova-feed/runtime";
import type { Stored } from "./stored.ts";

const LETTER = 0;
const DISCARDED = 1;
const ASKED = 2;
const VOIDED = 3;
const SEALED = 4;
const NO_TICKET = -1;

/** All numbers, since the index stores them. */
export type Event =
  | [
      typeof LETTER,
      ...MessageId,
      number: number,
      start: number,
      end: number,
      bytes: number,
      storedAtMs: number,
      redrives: number,
      ticket: number,
    ]
  | [typeof DISCARDED, ...MessageId]
  | [typeof ASKED, ...MessageId, ticket: number]
  | [typeof VOIDED, after: number, first: number]
  | [typeof SEALED, nextNumber: number, nextTicket: number];

export interface Entry {
  message: MessageId;
  number: number;
  /** Its messages in the log, up to but not including `end`. */
  start: number;
  end: number;
  bytes: number;
  /** The same for the copies that a lost reply makes of one letter. */
  storedAtMs: number;
  redrives: number;
  ticket: number | undefined;
  /** It was discarded or replaced. */
  isCancelled: boolean;
}

/** What a checkpoint says of the letters. */
export interface Standing {
  /** Tickets before `from` have been redriven, and those up to `until` are to be. */
  from: number;
  until: number;
  /** Every letter with a lower number is gone. This outlasts a restore of Iggy, which can take tickets back. */
  below: number;
}

export type LetterState = "waiting" | "asked" | "redriven" | "cancelled";

export function stateOf({ isCancelled, number, ticket }: Entry, { from, until, below }: Standing): LetterState {
  if (isCancelled) return "cancelled";
  if (number < below) return "redriven";
  if (ticket === undefined || ticket >= until) return "waiting";
  return ticket < from ? "redriven" : "asked";
}

export function isListed(entry: Entry, standing: Standing): boolean {
  const state = stateOf(entry, standing);
  return state === "waiting" || state === "asked";
}

export function eventsOf({ letter, note, start, last, bytes }: Stored): Event[] {
  if (letter) {
    // A redrive in the shared topic covered a stretch of offsets, so there a letter's offset is its ticket too.
    const { number = last.offset, ticket = letter.number === undefined ? number : NO_TICKET, redrives = 0 } = letter;
    const storedAtMs = letter.keptAtMs ?? letter.failedAtMs;
    return [[LETTER, ...letter.message, number, start, last.offset + 1, bytes, storedAtMs, redrives, ticket]];
  }
  if (!note) return [];
  if ("discarded" in note) return note.discarded.messages.map((message) => [DISCARDED, ...message]);
  if ("sealed" in note) return [[SEALED, note.sealed.nextNumber, note.sealed.nextTicket]];
  const { after, first, messages } = note.asked;
  return [[VOIDED, after, first], ...messages.map((message, index): Event => [ASKED, ...message, first + index])];
}

export class Catalog {
  /** In the order of their numbers, with those that are gone. */
  readonly entries: Entry[] = [];
  nextNumber = 0;
  nextTicket = 0;
  isSealed = false;
  /** The latest of each change, by its offset. After a purge, two changes can have one offset. */
  readonly #latest = new Map<number, Entry[]>();
  /** The stretches of tickets that this log has skipped. */
  readonly #skipped: [after: number, first: number][] = [];
  /** The last answer of `listed`, until the next event. */
  #listed: { key: string; entries: readonly Entry[] } | undefined;

  /** Those that wait or are being redriven, oldest first. */
  listed(standing: Standing): readonly Entry[] {
    const key = [standing.from, standing.below, standing.until].join();
    if (this.#listed?.key !== key)
      this.#listed = { key, entries: this.entries.filter((entry) => isListed(entry, standing)) };
    return this.#listed.entries;
  }

  latestAt(offset: number): readonly Entry[] {
    return this.#latest.get(offset) ?? [];
  }

  latestOf([offset, stamp]: MessageId): Entry | undefined {
    return this.latestAt(offset).find(({ message }) => message[1] === stamp);
  }

  /** False for a place among tickets that a restore of Iggy has taken back. */
  knowsTicketsBefore(from: number): boolean {
    return from <= this.nextTicket && !this.#skipped.some(([after, first]) => after < from && from <= first);
  }

  apply(event: Event): void {
    this.#listed = undefined;
    switch (event[0]) {
      case LETTER: {
        const [, offset, stamp, number, start, end, bytes, storedAtMs, redrives, ticket] = event;
        const message: MessageId = [offset, stamp];
        const given = ticket === NO_TICKET ? undefined : ticket;
        this.#add({ message, number, start, end, bytes, storedAtMs, redrives, ticket: given, isCancelled: false });
        return;
      }
      case DISCARDED: {
        const entry = this.latestOf([event[1], event[2]]);
        if (entry) entry.isCancelled = true;
        return;
      }
      case ASKED: {
        const entry = this.latestOf([event[1], event[2]]);
        if (entry) entry.ticket = event[3];
        this.nextTicket = event[3] + 1;
        return;
      }
      case VOIDED:
        this.#voidTickets(event[1], event[2]);
        return;
      case SEALED:
        this.nextNumber = Math.max(this.nextNumber, event[1]);
        this.nextTicket = Math.max(this.nextTicket, event[2]);
        this.isSealed = true;
    }
  }

  /** A number that is not new comes from a retry, or from a member that has been replaced. */
  #add(entry: Entry): void {
    const offset = entry.message[0];
    const others = this.#latest.get(offset);
    const earlier = others && this.latestOf(entry.message);
    if (entry.number < this.nextNumber || earlier?.storedAtMs === entry.storedAtMs) return;
    if (earlier) earlier.isCancelled = true;
    this.#latest.set(offset, others ? [...others.filter((other) => other !== earlier), entry] : [entry]);
    this.entries.push(entry);
    this.nextNumber = entry.number + 1;
    this.nextTicket = Math.max(this.nextTicket, (entry.ticket ?? -1) + 1);
  }

  #voidTickets(after: number, first: number): void {
    this.#skipped.push([after, first]);
    if (after >= this.nextTicket) return;
    for (const entry of this.entries) if ((entry.ticket ?? -1) >= after) entry.ticket = undefined;
  }
}
