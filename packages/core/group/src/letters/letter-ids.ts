import type { MessageId } from "@kova-feed/runtime";
import type { GroupCheckpoint } from "../checkpoint.ts";

/** Spells the id of a lease's letter, such as "0-1234-k3f9", from its message in the topic. */
export class LetterIds {
  readonly #partition: number;
  /** A group that reads all partitions as one numbers their messages in turn. */
  readonly #turns: number;

  constructor(partition: number, { others }: Pick<GroupCheckpoint, "others">) {
    this.#partition = partition;
    this.#turns = (others?.length ?? 0) + 1;
  }

  placeOf([number, stamp]: MessageId): { id: string; partition: number; offset: number } {
    const partition = this.#partition + (number % this.#turns);
    const offset = Math.floor(number / this.#turns);
    // After a purge, offsets are given out again.
    const mark = (stamp % 36 ** 4).toString(36).padStart(4, "0");
    return { id: `${partition}-${offset}-${mark}`, partition, offset };
  }

  /** The first number of the message that an id would be of, if it is one of this lease's. */
  offsetIn(id: string): number {
    const [partition, offset] = id.split("-").map(Number);
    return Number(offset) * this.#turns + Number(partition) - this.#partition;
  }
}
