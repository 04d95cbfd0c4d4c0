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
  readonly #slices = new Map<number, Buffer>();

  /** Returns the whole once every part is in and the digest agrees. */
  add(part: Part): Buffer | undefined {
    if (part.n > part.of || this.#slices.has(part.n)) return undefined;
    const slice = Buffer.from(part.data, "base64");
    this.#slices.set(part.n, slice);
    this.sizeBytes += slice.length;
    if (this.#slices.size < part.of) return undefined;
    const whole = Buffer.concat([...this.#slices].sort(([a], [b]) => a - b).map(([, bytes]) => bytes));
    return digestOf(whole) === part.digest ? whole : undefined;
  }
}
