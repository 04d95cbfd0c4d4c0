/**
 * One poll's or stream's reading. It follows the journal wherever that covers its place. A client that is further behind
 * walks by itself, one page at a time, until it gets there. Any work beyond a little waits for a turn.
 */

import { storedCursor } from "@kova-feed/log";
import { withScope } from "./cursor-text.ts";
import type { Feed, Start } from "./feed.ts";
import type { Filter, Given } from "./filter.ts";
import { Follower } from "./follower.ts";
import type { Standing } from "./memory.ts";
import { Walk } from "./walk.ts";
import type { Place } from "./way.ts";

/** What a follower may spend at once without a turn, in the filter's costs. */
const FREE_COST = 10_000;
/** Added when it asks for a turn, so that clients with a backlog go after those with one record. */
const BACKLOG_COST = 1_000_000;
const TURN_MS = 4;
/** A follower then waits for its client. A walk finishes its page, since it holds a seat. */
const BYTES_AT_ONCE = { live: 64 * 1024, behind: Infinity };
const LOOK_AGAIN_AFTER_MS = 1_000;

export interface Sink {
  /** All that one step gives. The reading's cursor is then after it. */
  add(given: readonly Given[]): void;
  /** Called before each wait. */
  flush(): void;
  readonly isFull: boolean;
}

export interface Ask {
  start: Start;
  filter: Filter;
  /** Of the scope under which its cursor was given. */
  scopeDigest: string | undefined;
}

export class Reading implements Disposable {
  readonly #feed: Feed;
  readonly #filter: Filter;
  readonly #signal: AbortSignal;
  #way: Walk | Follower;
  #scopeDigest: string | undefined;
  /** The hub's, when a walk last began to look for more. */
  #version = -1;
  #walkHasEnded = false;

  /** Rejects while Iggy is away. */
  static async open(feed: Feed, ask: Ask, signal: AbortSignal): Promise<Reading> {
    return new Reading(feed, await feed.walk(ask.start, ask.filter, signal), ask, signal);
  }

  private constructor(feed: Feed, walk: Walk, { filter, scopeDigest }: Ask, signal: AbortSignal) {
    this.#feed = feed;
    this.#way = walk;
    this.#filter = filter;
    this.#scopeDigest = scopeDigest ?? filter.scopeDigest;
    this.#signal = signal;
  }

  /** After all that has been given, and all that was not wanted. */
  get cursor(): string {
    return withScope(this.#way.cursor, this.#scopeDigest);
  }

  get place(): Place {
    return this.#way.place;
  }

  /** Gives the sink some of what follows the cursor. False at the end of the feed. After a rejection it can go on. */
  async read(sink: Sink): Promise<boolean> {
    if (this.#scopeDigest !== this.#filter.scopeDigest) this.#changeScope(sink);
    if (this.#isOutdated) await this.#reopen();
    if (this.#way instanceof Walk) await this.#followIfNear(this.#way);
    const way = this.#way;
    if (way instanceof Follower) {
      await this.#offer(sink, "live");
      return way.isLost || way.peek() !== undefined;
    }
    const readPage = () => this.#readPage(way, sink);
    return way.mayFetch ? this.#feed.inSeat(this.#filter, readPage) : readPage();
  }

  /** For after `read` has found the end. */
  waitForMore(timeoutMs: number): Promise<void> {
    if (this.#way instanceof Follower) return this.#way.waitForMore(timeoutMs, this.#signal);
    return this.#feed.hub.changedSince(this.#version, this.#signal, Math.min(timeoutMs, LOOK_AGAIN_AFTER_MS));
  }

  [Symbol.dispose](): void {
    if (this.#way instanceof Follower) this.#way[Symbol.dispose]();
  }

  get #isOutdated(): boolean {
    const way = this.#way;
    return way instanceof Follower ? way.isLost : way.view.notices.stale || (way.isAhead && this.#walkHasEnded);
  }

  #changeScope(sink: Sink): void {
    this.#scopeDigest = this.#filter.scopeDigest;
    sink.add(this.#filter.gapsOfScope());
    sink.flush();
  }

  async #reopen(): Promise<void> {
    const walk = await this.#feed.walk(this.#way.place.map(storedCursor), this.#filter, this.#signal);
    this[Symbol.dispose]();
    this.#way = walk;
    this.#walkHasEnded = false;
  }

  async #followIfNear({ view, label, place }: Walk): Promise<void> {
    const journal = this.#feed.journalOf(view, label);
    if (!journal?.covers(place)) return;
    this.#way = new Follower(journal, place, this.#filter.interests);
    await journal.catchUp(this.#signal);
  }

  async #readPage(walk: Walk, sink: Sink): Promise<boolean> {
    if (this.#signal.aborted) return false;
    this.#version = this.#feed.hub.version;
    this.#walkHasEnded = !(await walk.read());
    await this.#offer(sink, "behind");
    walk.unread();
    return !this.#walkHasEnded;
  }

  async #offer(sink: Sink, standing: Standing): Promise<void> {
    const way = this.#way;
    let freeCost = standing === "live" ? FREE_COST : 0;
    let backlogCost = standing === "live" ? 0 : BACKLOG_COST;
    let turnEndsAtMs = 0;
    let bytes = 0;
    for (let step = way.peek(); step && !sink.isFull && bytes < BYTES_AT_ONCE[standing]; step = way.peek()) {
      const cost = this.#filter.costOf(step);
      freeCost -= cost;
      if (cost > 0 && freeCost < 0 && performance.now() > turnEndsAtMs) {
        sink.flush();
        if (!(await this.#takeTurn(cost + backlogCost, standing)) || way.peek() !== step) break;
        turnEndsAtMs = performance.now() + TURN_MS;
        backlogCost = BACKLOG_COST;
      }
      if (this.#signal.aborted) break;
      way.pass();
      const given = this.#filter.givenFor(step);
      if (given.length > 0) sink.add(given);
      for (const { json } of given) bytes += json.length;
    }
    sink.flush();
  }

  /** False if none came in time. */
  async #takeTurn(cost: number, standing: Standing): Promise<boolean> {
    const { turns, unsent } = this.#feed;
    while (await turns.take(cost, this.#signal)) {
      if (unsent.hasRoom(standing)) return true;
      await unsent.makeRoom(standing, this.#signal);
    }
    return false;
  }
}
