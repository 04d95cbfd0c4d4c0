import { comparePositions, type Position } from "@kova-feed/protocol";
import type { LogPlace } from "@kova-feed/protocol/internal";

/** A hook begins a source with every term, so only the most recently heard are remembered. Relays are few. */
const MAX_HOOK_SOURCES = 32;
const MAX_RELAY_SOURCES = 256;

/** The highest position seen from each publisher. Immutable, and cheap to advance while one publisher is heard. */
export class Marks {
  readonly #others: ReadonlyMap<string, Position>;
  readonly #latest: Position | undefined;

  static from(stored: LogPlace["marks"]): Marks {
    return new Marks(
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
   * Whether the first message after a lost tail shows that the tail was never confirmed, and is being sent again. It
   * does if it is a repeat. Where several publishers take turns, another's message says nothing against it.
   */
  explainLostTail(next: Position): boolean {
    const origins = this.#all().map(({ origin }) => origin);
    return this.covers(next) || origins.slice(0, -1).includes(next.origin);
  }

  with(position: Position): Marks {
    if (this.#latest?.origin === position.origin) return new Marks(this.#others, position);
    const others = this.#all().filter(({ origin }) => origin !== position.origin);
    const relays = others.filter(({ origin }) => origin.startsWith("r")).slice(-MAX_RELAY_SOURCES);
    const hooks = others.filter(({ origin }) => !origin.startsWith("r")).slice(-MAX_HOOK_SOURCES);
    return new Marks(new Map([...relays, ...hooks].map((mark) => [mark.origin, mark])), position);
  }

  stored(): LogPlace["marks"] {
    return this.#all().map(({ origin, generation, major, minor }) => [origin, generation, major, minor]);
  }

  #all(): Position[] {
    return [...this.#others.values(), ...(this.#latest ? [this.#latest] : [])];
  }
}
