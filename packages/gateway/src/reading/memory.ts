/**
 * The gateway's budget of 256 MB for what it reads and sends. It does not grow with the partitions or the clients.
 *
 *   64 MB  the end of each log, in `RecentLog`
 *   64 MB  the same records in the `Journal`, where they outlast those
 *   32 MB  a page for each client that is reading Iggy by itself. The others wait for one of their seats.
 *   96 MB  replies that clients have not taken yet
 */

import type { ServerResponse } from "node:http";
import { sleep } from "@kova-feed/runtime";

const MB = 2 ** 20;
export const RECENT_BYTES = 64 * MB;
export const JOURNAL_BYTES = 64 * MB;
export const PAGE_BYTES = MB / 4;
export const PAGE_MESSAGES = 256;
export const SEATS = { cheap: 8, costly: 2 } as const;
/** Clients that are behind get half, so that they cannot hold up those at the live end. */
const UNSENT_BYTES = { live: 96 * MB, behind: 48 * MB } as const;
export type Standing = keyof typeof UNSENT_BYTES;

const SLOW_AFTER_MS = 2_000;
const LOOK_EVERY_MS = 50;

/** What a record of this length takes, as bytes, as text and parsed. */
export const heldBytesOf = (length: number): number => 4 * length + 1_024;

/** Counts what has been written to clients and not yet taken by them. */
export class Unsent {
  /** The one that has held something for longest comes first. */
  readonly #clients = new Map<ServerResponse, { bytes: number; sinceMs: number }>();
  bytes = 0;

  /** Until the returned function is called, or the client is forgotten. */
  hold(client: ServerResponse, bytes: number): () => void {
    if (client.closed) return () => {};
    const held = this.#clients.get(client) ?? { bytes: 0, sinceMs: performance.now() };
    this.#clients.set(client, held);
    held.bytes += bytes;
    this.bytes += bytes;
    return () => {
      if (this.#clients.get(client) !== held) return;
      held.bytes -= bytes;
      this.bytes -= bytes;
      if (held.bytes === 0) this.#clients.delete(client);
    };
  }

  forget(client: ServerResponse): void {
    this.bytes -= this.#clients.get(client)?.bytes ?? 0;
    this.#clients.delete(client);
  }

  hasRoom(standing: Standing): boolean {
    return this.bytes < UNSENT_BYTES[standing];
  }

  /** Cuts off the slowest clients if it must. They come back with their cursors, and miss nothing. */
  async makeRoom(standing: Standing, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      for (const [client, { sinceMs }] of this.#clients) {
        if (this.hasRoom(standing) || performance.now() - sinceMs < SLOW_AFTER_MS) break;
        this.forget(client);
        client.destroy();
      }
      if (this.hasRoom(standing)) return;
      await sleep(LOOK_EVERY_MS, signal);
    }
  }
}
