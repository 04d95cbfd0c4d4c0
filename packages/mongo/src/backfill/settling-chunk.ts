/**
 * A chunk that was read through a router, brought in line with the stream. No I/O. A transaction across shards shows in a
 * snapshot from its commit time, but its events have later times, so a snapshot can hold changes that the stream has yet
 * to give. The read waits for such transactions. So the chunk is exact once the stream has passed the end of the read,
 * and each document that changed meanwhile has been replaced by its latest image.
 */

import { shardKeyText, shardKeyTextIn } from "@kova-feed/change-stream";
import type { KeyedWrite } from "../relay/translator.ts";
import { type Chunk, idOf } from "./chunk.ts";

export class SettlingChunk {
  /** Where the next chunk follows; undefined after the last. */
  readonly lastId: Buffer | undefined;
  /** Whether the stream has passed the end of the read. */
  readonly hasSettled: () => boolean;
  /** A write cannot be applied, such as one without its image, so the chunk must be read again. */
  isStale = false;
  /** Two shards can hold one id. */
  readonly #byId = new Map<string, Buffer[]>();

  constructor({ documents, lastId }: Chunk, hasSettled: () => boolean) {
    this.lastId = lastId;
    this.hasSettled = hasSettled;
    for (const document of documents) {
      const id = idOf(document).toString("latin1");
      this.#byId.set(id, [...(this.#byId.get(id) ?? []), document]);
    }
  }

  get documents(): Buffer[] {
    return [...this.#byId.values()].flat();
  }

  /** For a write whose id lies in the chunk's range. The read may have found its document under the old shard key or the new. */
  apply({ op, id, documentKey = id, after }: KeyedWrite): void {
    const key = { bytes: documentKey, at: 0 };
    const shardKeyOf = (bytes: Buffer) => shardKeyTextIn({ bytes, at: 0 }, key);
    const own = [shardKeyText(key), after && shardKeyOf(after)];
    const known = this.#byId.get(id.toString("latin1")) ?? [];
    const others = known.filter((document) => !own.includes(shardKeyOf(document)));
    // A document that lacks the shard key cannot be told from its twin.
    const isAmbiguous = own[0] === "" && known.length > 1;
    if (isAmbiguous || (!after && op !== "delete")) this.isStale = true;
    else this.#byId.set(id.toString("latin1"), after ? [...others, after] : others);
  }
}
