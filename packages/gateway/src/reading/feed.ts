import type { Topic } from "@kova-feed/log";
import { cursorAt, type From, type Log, liveCursor, type StoredPartitionCursor } from "@kova-feed/log";
import pLimit from "p-limit";
import type { ClientCursor, Label } from "./cursor-text.ts";
import type { Filter } from "./filter.ts";
import { fitTo } from "./fit-cursors.ts";
import type { Hub, View } from "./hub.ts";
import type { Identity } from "./identity.ts";
import { Journal } from "./journal.ts";
import { SEATS, Unsent } from "./memory.ts";
import type { RecentLog } from "./recent-log.ts";
import { Turns } from "./turns.ts";
import { Walk } from "./walk.ts";

/** A client's cursor is checked first. The cursors of an earlier walk are not. */
export type Start = From | ClientCursor | StoredPartitionCursor[];

/** What all clients of one gateway read, and what they share out among them. */
export class Feed {
  readonly hub: Hub;
  readonly identity: Identity;
  readonly turns = new Turns();
  readonly unsent = new Unsent();
  readonly #topic: Topic;
  readonly #closing: AbortSignal;
  /** A costly filter keeps its seat for long, so such clients wait only for each other. */
  readonly #seats = { cheap: pLimit(SEATS.cheap), costly: pLimit(SEATS.costly) };
  #journal: Journal | undefined;

  constructor(hub: Hub, identity: Identity, topic: Topic, closing: AbortSignal) {
    this.hub = hub;
    this.identity = identity;
    this.#topic = topic;
    this.#closing = closing;
  }

  /** Rejects while Iggy is away. */
  async walk(start: Start, filter: Filter, signal: AbortSignal): Promise<Walk> {
    const view = await this.hub.refresh(signal);
    const label = await this.identity.labelOf(view);
    const place = (await this.#cursorsOf(start, view)).map(liveCursor);
    return new Walk(this.hub, view, { place, label }, (notice) => filter.isBarrier(notice));
  }

  /** It begins with the first client, so a gateway that only sends webhooks parses nothing twice. */
  journalOf(view: View, label: Label): Journal | undefined {
    if (view.notices.stale) return undefined;
    if (this.#journal?.view !== view || this.#journal.isOver)
      this.#journal = new Journal(this, view, label, this.#closing);
    return this.#journal;
  }

  /** For work that holds a page of its own. */
  inSeat<Result>({ isCostly }: Filter, work: () => Promise<Result>): Promise<Result> {
    return this.#seats[isCostly ? "costly" : "cheap"](work);
  }

  async #cursorsOf(start: Start, view: View): Promise<StoredPartitionCursor[]> {
    if (typeof start !== "string" && !(start instanceof Date)) {
      const cursors = Array.isArray(start) ? start : await this.identity.cursorsOf(start, view);
      return fitTo(cursors, view.records.length, this.#topic);
    }
    const cursors = view.records.map((recent, partition) => {
      const records = withPastFrom(this.hub.direct(partition).records, recent);
      return cursorAt({ records, notices: view.notices }, start, { partition });
    });
    return Promise.all(cursors);
  }
}

/** Where a log begins is asked of Iggy, since memory may hold what retention has taken. */
function withPastFrom(past: Log, recent: RecentLog): Log {
  return { ...past, last: () => recent.last(), describe: () => recent.describe() };
}
