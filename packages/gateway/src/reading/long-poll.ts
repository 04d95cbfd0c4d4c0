import { setImmediate as nextTurn } from "node:timers/promises";
import type { Given } from "./filter.ts";
import type { Reading, Sink } from "./reading.ts";

/** A reply ends with the item that passes this. */
const REPLY_BYTES = 2 ** 20;
const SCAN_FOR_MS = 1_000;

class Reply implements Sink {
  readonly items: Given[] = [];
  readonly #limit: number;
  #bytes = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  get isFull(): boolean {
    return this.items.length >= this.#limit || this.#bytes >= REPLY_BYTES;
  }

  add(given: readonly Given[]): void {
    this.items.push(...given);
    for (const { json } of given) this.#bytes += json.length;
  }

  flush(): void {}
}

interface Wanted {
  limit: number;
  waitMs: number;
  signal: AbortSignal;
  /** Whether nothing further on is wanted. */
  isOver?(): boolean;
}

/** `more` is false if the last read found the end of the feed. */
export async function gather(
  reading: Reading,
  { limit, waitMs, signal, isOver }: Wanted,
): Promise<{ items: Given[]; more: boolean }> {
  const startMs = performance.now();
  const reply = new Reply(limit);
  let more = true;
  while (!signal.aborted && !reply.isFull) {
    more = await reading.read(reply);
    if (isOver?.()) break;
    const spentMs = performance.now() - startMs;
    const mayWait = reply.items.length === 0 && spentMs < waitMs;
    if (!mayWait && (!more || spentMs >= SCAN_FOR_MS)) break;
    await (more ? nextTurn() : reading.waitForMore(waitMs - spentMs));
  }
  return { items: reply.items, more };
}

/** As text: parsing and writing a record again would reorder its integer-like keys. */
export function replyText(items: readonly Given[], cursor: string, withTimes: boolean): string {
  const times = items.map(({ timeMs }) => (timeMs === undefined ? null : new Date(timeMs)));
  const more = withTimes ? `,"times":${JSON.stringify(times)}` : "";
  return `{"items":[${items.map(({ json }) => json).join()}],"cursor":"${cursor}"${more}}`;
}
