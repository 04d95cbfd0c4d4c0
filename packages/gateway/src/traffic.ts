import type { ServerResponse } from "node:http";
import { AbortScope } from "@kova-feed/runtime";
import type { FastifyReply } from "fastify";
import { refusal } from "./app.ts";
import { LIMITS } from "./schemas.ts";

const STALLED_AFTER_MS = 15_000;

/** Counts the open polls, pulls and streams, and what they have been given. */
export class Traffic {
  clients = 0;
  items = 0;
  readonly #closing: AbortSignal;

  constructor(closing: AbortSignal) {
    this.#closing = closing;
  }

  /** The signal aborts when the client has gone. */
  admit({ raw }: FastifyReply): AbortSignal {
    if (this.clients >= LIMITS.clients)
      throw refusal(
        429,
        "BUSY",
        `There are already ${LIMITS.clients} clients.`,
        "Try again later, or run another gateway.",
      );
    const scope = new AbortScope(this.#closing);
    const leave = () => {
      this.clients--;
      scope[Symbol.dispose]();
    };
    this.clients++;
    if (raw.closed) leave();
    else raw.once("close", leave);
    return scope.signal;
  }
}

export function dropWhenStalled(raw: ServerResponse): void {
  raw.setTimeout(STALLED_AFTER_MS, () => raw.destroy());
}
