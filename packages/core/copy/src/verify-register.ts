/**
 * What `verify` and a copy tell each other, in one register. It holds one request at a time, which its `verify` renews.
 * A verdict can be larger than a message, so the copy gives it in parts, and `verify` asks for each.
 */

import { type LastVerify, LastVerifySchema } from "@kova-feed/group";
import { type Store, updateRegister } from "@kova-feed/log";
import { Count, clock, digestOf, readStored, Version } from "@kova-feed/runtime";
import { type Static, Type } from "@sinclair/typebox";
import { type Request, RequestSchema } from "./state.ts";
import type { Verdict } from "./verdicts.ts";

const EntrySchema = Type.Object({
  v: Version,
  request: Type.Optional(RequestSchema),
  /** How many characters of the verdict's JSON text `verify` has. */
  received: Type.Optional(Count),
  /** The next of them. `digest` is of the whole text. */
  part: Type.Optional(Type.Object({ text: Type.String(), digest: Type.String() })),
  /** It outlasts the requests. `status` reads it. */
  last: Type.Optional(LastVerifySchema),
});
type Entry = Static<typeof EntrySchema>;

const EMPTY: Entry = { v: 1 };
const PART_LENGTH = 100_000;
const RENEW_EVERY_MS = 2_000;
const ABANDONED_AFTER_MS = 15_000;

export class VerifyRegister {
  readonly #register: ReturnType<Store["register"]>;
  #seen = { version: "", sinceMs: 0 };
  #received = { text: "", digest: "" };

  constructor(store: Store, group: string) {
    this.#register = store.register(store.verifyRequests(group), 0);
  }

  /** For the copy: passes on its verdict, if that is waited for, and gives the open request. */
  async serve(verdict: Verdict | undefined): Promise<Request | undefined> {
    const { request } = await this.#update((entry) => {
      const { request, received = 0, part } = entry;
      if (!verdict || verdict.id !== request?.id || part) return undefined;
      const text = JSON.stringify(verdict);
      return { ...entry, part: { text: text.slice(received, received + PART_LENGTH), digest: digestOf(text) } };
    });
    return request;
  }

  /** For `verify`, which calls it until it gives the verdict. Another's request is waited for. */
  async ask(request: Request): Promise<Verdict | undefined> {
    await this.#update((entry, ageMs) => {
      if (!entry.request) return { v: 1, request };
      if (entry.request.id !== request.id) return undefined;
      if (!entry.part) return ageMs < RENEW_EVERY_MS ? undefined : entry;
      const { text, digest } = entry.part;
      if (digest !== this.#received.digest) this.#received = { text: "", digest };
      if ((entry.received ?? 0) === this.#received.text.length) this.#received.text += text;
      return this.#verdictOn(request) ? undefined : { v: 1, request, received: this.#received.text.length };
    });
    return this.#verdictOn(request);
  }

  async withdraw({ id }: Request): Promise<void> {
    await this.#update(({ request }) => (request?.id === id ? EMPTY : undefined));
  }

  async remember(last: LastVerify): Promise<void> {
    await updateRegister(this.#register, "the result of verify", ({ value = EMPTY }) => ({
      ...readStored(EntrySchema, value, "request of verify"),
      last,
    }));
  }

  #verdictOn({ id }: Request): Verdict | undefined {
    const { text, digest } = this.#received;
    const verdict: Verdict | undefined = digestOf(text) === digest ? JSON.parse(text) : undefined;
    return verdict?.id === id ? verdict : undefined;
  }

  /** Gives the entry as it was. `ageMs` is for how long this process has seen it unchanged, so no two clocks are compared. */
  async #update(change: (entry: Entry, ageMs: number) => Entry | undefined): Promise<Entry> {
    let entry = EMPTY;
    await updateRegister(this.#register, "the request of verify", ({ version, value = EMPTY }) => {
      if (version !== this.#seen.version) this.#seen = { version, sinceMs: clock.now() };
      const ageMs = clock.now() - this.#seen.sinceMs;
      entry = readStored(EntrySchema, value, "request of verify");
      const changed = entry.request && ageMs >= ABANDONED_AFTER_MS ? EMPTY : change(entry, ageMs);
      return changed && { ...changed, last: entry.last };
    });
    return entry;
  }
}
