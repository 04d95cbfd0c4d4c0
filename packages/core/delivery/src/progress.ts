import type { MessageId, SavedProgress } from "@kova-feed/protocol/internal";

export type Run = SavedProgress["finished"][number];
/** Where an id lies against a run: each source of changes orders its ids in its own way. */
export type Locate = (id: MessageId, run: Run) => "before" | "within" | "beyond";

export interface Ticket<Place> {
  id: MessageId;
  failures: number;
  before: Place;
  previous: MessageId | undefined;
}

/**
 * Turns changes that finish out of order into a checkpoint: the place before the first unfinished one, and the runs
 * finished beyond it. Only unfinished changes are kept, so memory does not grow while one of them is stuck.
 */
export class Progress<Place> {
  readonly #open = new Set<Ticket<Place>>();
  readonly #locate: Locate;
  /** What the last holder finished that has not been read again yet. */
  readonly #inherited: Run[];
  readonly #inheritedFailures: Map<string, SavedProgress["failures"][number]>;
  #place: Place;
  #lastId: MessageId | undefined;

  constructor(place: Place, saved: SavedProgress, locate: Locate) {
    this.#place = place;
    this.#locate = locate;
    this.#inherited = [...saved.finished];
    this.#inheritedFailures = new Map(saved.failures.map((entry) => [entry[0].join(), entry]));
  }

  get unfinished(): number {
    return this.#open.size;
  }

  wasFinished(id: MessageId): boolean {
    while (this.#inherited[0] && this.#locate(id, this.#inherited[0]) === "beyond") this.#inherited.shift();
    return this.#inherited[0] !== undefined && this.#locate(id, this.#inherited[0]) === "within";
  }

  /** Moves past something that needs no work. */
  pass(after: Place, id = this.#lastId): void {
    this.#place = after;
    this.#lastId = id;
  }

  open(id: MessageId, after: Place): Ticket<Place> {
    const ticket = { id, failures: 0, before: this.#place, previous: this.#lastId };
    if (this.#inheritedFailures.size > 0) {
      ticket.failures = this.#inheritedFailures.get(id.join())?.[1] ?? 0;
      this.#inheritedFailures.delete(id.join());
    }
    this.#open.add(ticket);
    this.pass(after, id);
    return ticket;
  }

  finish(ticket: Ticket<Place>): void {
    this.#open.delete(ticket);
  }

  /** Everything that there is has been read, so a count that no change has claimed never will be. */
  caughtUp(): void {
    this.#inheritedFailures.clear();
  }

  saved(): SavedProgress & { place: Place } {
    const open = [...this.#open];
    const finished: Run[] = [];
    for (const [index, { id }] of open.entries()) {
      const through = index + 1 < open.length ? open[index + 1]?.previous : this.#lastId;
      if (through && through !== id) finished.push([id, through]);
    }
    const failures = open
      .filter(({ failures }) => failures > 0)
      .map(({ id, failures }): [MessageId, number] => [id, failures]);
    return {
      place: open[0]?.before ?? this.#place,
      finished: [...finished, ...this.#inherited.filter(([, through]) => String(through) !== String(this.#lastId))],
      failures: [...failures, ...this.#inheritedFailures.values()],
    };
  }
}
