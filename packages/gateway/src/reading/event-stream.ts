import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import { oneLine } from "@kova-feed/log";
import { isFeedError } from "@kova-feed/protocol";
import { sleep } from "@kova-feed/runtime";
import type { Given } from "./filter.ts";
import type { Unsent } from "./memory.ts";
import type { Reading, Sink } from "./reading.ts";

const HEARTBEAT_EVERY_MS = 5_000;
const HEARTBEAT = ": heartbeat\n\n";
export const RETRY_AFTER_MS = 500;

/** Some clients ignore an id that comes without data. The event's own name keeps it from their handlers. */
const cursorEvent = (cursor: string) => `event: cursor\nid: ${cursor}\ndata:{}\n\n`;

function eventOf({ kind, json }: Given, cursor: string | undefined): string {
  const name = kind === "notice" ? "event: notice\n" : "";
  const id = cursor === undefined ? "" : `id: ${cursor}\n`;
  return `${name}${id}data: ${oneLine(json)}\n\n`;
}

/** An EventSource never comes back after an error status, so an outage is waited out inside the stream. */
export function unlessPassing(error: unknown): undefined {
  if (!isFeedError(error) || !error.retriable) throw error;
}

/** One client's server-sent events. */
export class EventStream implements Disposable {
  readonly #raw: ServerResponse;
  readonly #unsent: Unsent;
  readonly #heartbeat: NodeJS.Timeout;

  constructor(raw: ServerResponse, unsent: Unsent) {
    this.#raw = raw;
    this.#unsent = unsent;
    raw.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-store", "x-accel-buffering": "no" });
    this.#write("retry: 1000\n\n");
    // For while the reading waits, as for Iggy. A client that takes nothing gets none, and so times out.
    this.#heartbeat = setInterval(() => raw.writableLength === 0 && this.#write(HEARTBEAT), HEARTBEAT_EVERY_MS + 500);
  }

  /** Moves the client's cursor, before the first event and past what its filter leaves out. */
  mark(cursor: string): void {
    this.#write(cursorEvent(cursor) + HEARTBEAT);
    this.#heartbeat.refresh();
  }

  /** Until the signal aborts. `count` is told of each item. */
  async pour(reading: Reading, signal: AbortSignal, count: (items: number) => void): Promise<void> {
    const sink = this.#sinkFor(reading, count);
    for (let markAtMs = 0; !signal.aborted; ) {
      if (performance.now() >= markAtMs) {
        this.mark(reading.cursor);
        markAtMs = performance.now() + HEARTBEAT_EVERY_MS;
      }
      const more = await reading.read(sink).catch(unlessPassing);
      if (this.#raw.writableNeedDrain) await once(this.#raw, "drain", { signal }).catch(() => {});
      if (more === undefined) await sleep(RETRY_AFTER_MS, signal);
      else await (more ? nextTurn() : reading.waitForMore(markAtMs - performance.now() + 1));
    }
  }

  [Symbol.dispose](): void {
    clearInterval(this.#heartbeat);
    this.#raw.end();
  }

  #sinkFor(reading: Reading, count: (items: number) => void): Sink {
    let text = "";
    return {
      isFull: false,
      add(given) {
        // Only the last has an id, so a client that is cut off among them gets them all again.
        for (const each of given) text += eventOf(each, each === given.at(-1) ? reading.cursor : undefined);
        count(given.length);
      },
      flush: () => {
        if (text) this.#write(text);
        text = "";
      },
    };
  }

  #write(text: string): void {
    this.#raw.write(text, this.#unsent.hold(this.#raw, text.length));
  }
}
