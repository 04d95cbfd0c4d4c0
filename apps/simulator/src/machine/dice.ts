import type { Randomness } from "@kova-feed/runtime";
import { seededRandom } from "@kova-feed/testkit";
/** Every choice of a run comes from here, so the seed alone decides it. */
export class Dice implements Randomness {
  readonly #state: Uint32Array;

  constructor(seed: string) {
    const seeded = seededRandom(seed);
    this.#state = Uint32Array.from({ length: 2 }, () => seeded() * 2 ** 32);
  }

  /** A counter, mixed with a key. It is drawn several times for each request, so a real hash would be too slow. */
  fraction(): number {
    const [count = 0, key = 0] = this.#state;
    this.#state[0] = count + 0x9e37_79b9;
    let mixed = Math.imul(count ^ (count >>> 16), 0x85eb_ca6b) + key;
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2_ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  }

  bytes(count: number): Buffer {
    const bytes = Buffer.allocUnsafe(count);
    for (let index = 0; index < count; index++) bytes[index] = this.fraction() * 256;
    return bytes;
  }

  between(least: number, most: number): number {
    return least + this.fraction() * (most - least);
  }

  /** From `least` to `most`, both included. */
  whole(least: number, most: number): number {
    return Math.floor(this.between(least, most + 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.whole(0, choices.length - 1)] as T;
  }
}
