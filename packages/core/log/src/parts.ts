import type { Part } from "@kova-feed/protocol";
import { digestOf } from "@kova-feed/runtime";

/** Below the longest string that V8 can make, and above anything that two 16 MB images come to. */
export const MAX_JOINED_BYTES = 500 * 2 ** 20;

export function* cutIntoParts(whole: Buffer, sliceBytes: number): Generator<Part> {
  const digest = digestOf(whole);
  const of = Math.ceil(whole.length / sliceBytes);
  for (let n = 1; n <= of; n++) {
    yield { n, of, digest, data: whole.toString("base64", (n - 1) * sliceBytes, n * sliceBytes) };
  }
}

/** The parts of one whole, which may come in any order and more than once. */
export class PartSet {
  sizeBytes = 0;
  /** Those that came before their turn. */
  readonly #early = new Map<number, string>();
  /** Parts are written straight into it, so that the whole is in memory only once. */
  #whole = Buffer.alloc(0);
  #length = 0;
  #next = 1;

  /** Returns the whole once every part is in and the digest agrees. */
  add({ n, of, digest, data }: Part): Buffer | undefined {
    if (n > of || n < this.#next || this.#early.has(n)) return undefined;
    this.#early.set(n, data);
    this.sizeBytes += Buffer.byteLength(data, "base64");
    for (; this.#early.has(this.#next); this.#early.delete(this.#next++))
      this.#append(this.#early.get(this.#next) as string, of - this.#next + 1);
    if (this.#next <= of) return undefined;
    const whole = this.#whole.subarray(0, this.#length);
    return digestOf(whole) === digest ? whole : undefined;
  }

  #append(data: string, partsLeft: number): void {
    const bytes = Buffer.byteLength(data, "base64");
    if (this.#length + bytes > this.#whole.length) {
      const expected = Math.min(MAX_JOINED_BYTES, Math.max(this.#length, bytes * partsLeft));
      const larger = Buffer.allocUnsafeSlow(this.#length + Math.max(bytes, expected));
      this.#whole.copy(larger, 0, 0, this.#length);
      this.#whole = larger;
    }
    this.#length += this.#whole.write(data, this.#length, "base64");
  }
}
