// Finds the clients that a record may be for, at a cost that does not grow with those that it is not for.

import type { Choice, RecordKeys } from "@kova-feed/condition";
import { splitNamespace } from "@kova-feed/runtime";

/** A client wants no record that lies outside all of its interests. */
export interface Interest {
  /** A collection, or `db.*`. Undefined for every collection. */
  ns: string | undefined;
  /** Any one of them finds all that it wants. */
  choices: readonly Choice[];
}

const EVERY_COLLECTION = "";
/** As both a path and a key, where the members without a choice stand. */
const ANY = "";
const ANY_DOCUMENT: Choice = [{ path: ANY, key: ANY }];

export class Audience<Member> {
  /** By namespace, then path, then key. */
  readonly #index = new Map<string, Map<string, Map<string, Set<Member>>>>();
  readonly #seats = new Map<Member, { ns: string; choice: Choice }[]>();

  get all(): Iterable<Member> {
    return this.#seats.keys();
  }

  add(member: Member, interests: readonly Interest[]): void {
    const seats = interests.map(({ ns = EVERY_COLLECTION, choices }) => ({ ns, choice: this.#rarest(ns, choices) }));
    this.#seats.set(member, seats);
    for (const { ns, choice } of seats) {
      for (const { path, key } of choice) {
        const byPath = ensured(this.#index, ns, () => new Map());
        const byKey = ensured(byPath, path, () => new Map());
        ensured(byKey, key, () => new Set()).add(member);
      }
    }
  }

  remove(member: Member): void {
    for (const { ns, choice } of this.#seats.get(member) ?? []) {
      for (const { path, key } of choice) {
        const byPath = this.#index.get(ns);
        const byKey = byPath?.get(path);
        byKey?.get(key)?.delete(member);
        if (byKey?.get(key)?.size === 0) byKey.delete(key);
        if (byKey?.size === 0) byPath?.delete(path);
        if (byPath?.size === 0) this.#index.delete(ns);
      }
    }
    this.#seats.delete(member);
  }

  /** A member may come more than once. */
  *of(ns: string, keys: RecordKeys): Generator<Member> {
    for (const pattern of [ns, `${splitNamespace(ns).db}.*`, EVERY_COLLECTION]) {
      for (const [path, byKey] of this.#index.get(pattern) ?? []) {
        for (const key of path === ANY || keys.areUnknown ? byKey.keys() : keys.at(path)) yield* byKey.get(key) ?? [];
      }
    }
  }

  /** Of `{ status: "open", user: "ada" }` that is soon the user, since every member has the same status. */
  #rarest(ns: string, choices: readonly Choice[]): Choice {
    const crowdAt = (choice: Choice) =>
      choice.reduce((sum, { path, key }) => sum + (this.#index.get(ns)?.get(path)?.get(key)?.size ?? 0), 0);
    return choices.toSorted((one, other) => crowdAt(one) - crowdAt(other))[0] ?? ANY_DOCUMENT;
  }
}

function ensured<Value>(map: Map<string, Value>, key: string, make: () => Value): Value {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}
