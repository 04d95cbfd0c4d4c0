import type { ServerResponse } from "node:http";
import type { FastifyReply } from "fastify";
import { refusal } from "./app.ts";
import type { Grant } from "./grant.ts";
import type { Unsent } from "./reading/memory.ts";
import { LIMITS } from "./schemas.ts";

const STALLED_AFTER_MS = 15_000;
/** A longer timer would fire at once. The client comes back with the same token. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Counts the open polls, pulls and streams, and what they have been given. */
export class Traffic {
  items = 0;
  readonly #closing: AbortSignal;
  readonly #unsent: Unsent;
  readonly #open = new Map<AbortController, Grant | undefined>();
  readonly #openByToken = new Map<string, number>();

  constructor(closing: AbortSignal, unsent: Unsent) {
    this.#closing = closing;
    this.#unsent = unsent;
    closing.addEventListener("abort", () => {
      for (const client of this.#open.keys()) client.abort(closing.reason);
    });
  }

  get clients(): number {
    return this.#open.size;
  }

  count(items: number): void {
    this.items += items;
  }

  /** The signal aborts when the client has gone, or its grant has expired. */
  admit({ raw }: FastifyReply, grant?: Grant): AbortSignal {
    this.#requireRoom(grant);
    if (raw.closed || this.#closing.aborted) return AbortSignal.abort("finished");
    const client = new AbortController();
    const end = () => client.abort("finished");
    const expiry = grant && setTimeout(end, Math.min(grant.expiresAtMs - Date.now(), LONGEST_TIMER_MS));
    this.#open.set(client, grant);
    this.#countFor(grant, 1);
    raw.once("close", () => {
      clearTimeout(expiry);
      this.#open.delete(client);
      this.#countFor(grant, -1);
      this.#unsent.forget(raw);
      end();
    });
    return client.signal;
  }

  /** Their clients come back, and are then told why. */
  endWhere(isRefused: (grant: Grant) => unknown): void {
    for (const [client, grant] of this.#open) if (grant && isRefused(grant)) client.abort("finished");
  }

  #requireRoom(grant: Grant | undefined): void {
    if (this.clients >= LIMITS.clients) {
      const reason = `There are already ${LIMITS.clients} clients.`;
      throw refusal(429, "BUSY", reason, "Try again later, or run another gateway.");
    }
    if (grant && (this.#openByToken.get(grant.id) ?? 0) >= LIMITS.clientsOfToken) {
      const reason = `This access token already has ${LIMITS.clientsOfToken} open polls and streams.`;
      throw refusal(429, "BUSY", reason, "Close one, or sign a token for each user.");
    }
  }

  #countFor(grant: Grant | undefined, change: number): void {
    if (!grant) return;
    const open = (this.#openByToken.get(grant.id) ?? 0) + change;
    if (open === 0) this.#openByToken.delete(grant.id);
    else this.#openByToken.set(grant.id, open);
  }
}

export function dropWhenStalled(raw: ServerResponse): void {
  raw.setTimeout(STALLED_AFTER_MS, () => raw.destroy());
}
