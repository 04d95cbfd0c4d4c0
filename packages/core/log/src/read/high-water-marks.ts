/**
 * Decides which messages are repeats. Each publisher numbers its messages in order, so a message whose position is not
 * above the highest seen from its origin has been seen before, and the reader drops it.
 */
import { comparePositions, type Position } from "@kova-feed/protocol";
import { FIRST_SNAPSHOT_MINOR } from "../write/header.ts";
import type { StoredLogCursor } from "./stored-cursor.ts";

/** A hook begins a new origin each time it becomes primary, so only the most recently heard are remembered. Relays are few. */
const MAX_HOOK_ORIGINS = 32;
const MAX_RELAY_ORIGINS = 256;

export const isRelay = ({ origin }: Pick<Position, "origin">) => origin.startsWith("r");

/** The highest position seen from each publisher. Immutable, and cheap to advance while one publisher is heard. */
export class HighWaterMarks {
  readonly #others: ReadonlyMap<string, Position>;
  readonly #latest: Position | undefined;

  static from(stored: StoredLogCursor["marks"]): HighWaterMarks {
    return new HighWaterMarks(
      new Map(stored.map(([origin, generation, major, minor]) => [origin, { origin, generation, major, minor }])),
    );
  }

  private constructor(others: ReadonlyMap<string, Position>, latest?: Position) {
    this.#others = others;
    this.#latest = latest;
  }

  covers(position: Position): boolean {
    const mark = this.#latest?.origin === position.origin ? this.#latest : this.#others.get(position.origin);
    return mark !== undefined && comparePositions(position, mark) <= 0;
  }

  /**
   * Whether the first message after a lost tail shows that nothing is missing. The tail's own publisher shows it by
   * sending it again. Another's message shows nothing, so it then depends on whose tail it was: a relay republishes or
   * reports a loss itself, and a hook only what was never confirmed.
   */
  explainLostTail(next: Position, mayBeUnconfirmed: boolean): boolean {
    const [lost, ...others] = this.#all().reverse();
    if (!lost) return false;
    // A chunk that was never confirmed is read again, at other positions.
    if (mayBeUnconfirmed && isRelay(lost) && isRelay(next) && lost.minor >= FIRST_SNAPSHOT_MINOR) return true;
    // A new generation reads the stream again from the checkpoint, or begins with a gap of its own.
    if (lost.origin === next.origin) return this.covers(next) || next.generation > lost.generation;
    if (isRelay(lost)) return isRelay(next);
    return mayBeUnconfirmed && others.some(({ origin }) => origin === next.origin);
  }

  with(position: Position): HighWaterMarks {
    if (this.#latest?.origin === position.origin) return new HighWaterMarks(this.#others, position);
    const others = this.#all().filter(({ origin }) => origin !== position.origin);
    const relays = others.filter(isRelay).slice(-MAX_RELAY_ORIGINS);
    const hooks = others.filter((mark) => !isRelay(mark)).slice(-MAX_HOOK_ORIGINS);
    return new HighWaterMarks(new Map([...relays, ...hooks].map((mark) => [mark.origin, mark])), position);
  }

  /** Those of these marks that `others` does not reach. */
  beyond(others: HighWaterMarks): Position[] {
    return this.#all().filter((mark) => !others.covers(mark));
  }

  /** With each of `marks` that is higher than its origin's. Which origin was heard last stays as it is. */
  raisedTo(marks: readonly Position[]): HighWaterMarks {
    const higher = new Map(marks.filter((mark) => !this.covers(mark)).map((mark) => [mark.origin, mark]));
    const own = this.#all().map((mark) => higher.get(mark.origin) ?? mark);
    const added = [...higher.values()].filter((mark) => !own.includes(mark));
    return new HighWaterMarks(new Map([...added, ...own].map((mark) => [mark.origin, mark])));
  }

  stored(): StoredLogCursor["marks"] {
    return this.#all().map(({ origin, generation, major, minor }) => [origin, generation, major, minor]);
  }

  #all(): Position[] {
    return [...this.#others.values(), ...(this.#latest ? [this.#latest] : [])];
  }
}
