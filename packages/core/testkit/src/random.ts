import { createHash } from "node:crypto";

/** Numbers from 0 up to 1 that depend on the seed alone. */
export function seededRandom(seed: string | number): () => number {
  let drawn = 0;
  return () => createHash("sha256").update(`${seed} ${drawn++}`).digest().readUInt32LE() / 2 ** 32;
}

export function pick<T>(random: () => number, choices: readonly T[]): T {
  return choices[Math.floor(random() * choices.length)] as T;
}
