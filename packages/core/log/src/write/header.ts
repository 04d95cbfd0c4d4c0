import { digestOf, digitsOf, randomText } from "@kova-feed/runtime";
/** The part of a header that all of an origin's messages share. */
export function headerPrefix(origin: string, generation: number): string {
  return `1 ${origin} ${generation}`;
}

export function formatHeader(prefix: string, major: number, minor: number, timeMs: number): string {
  return `${prefix} ${digitsOf(major)} ${minor} ${timeMs}`;
}

/** A hook's load goes on from one primary to the next, so its notices name this in the place of one origin. */
export const EVERY_HOOK = "h";

export function newHookOrigin(): string {
  return EVERY_HOOK + randomText(9);
}

/** Whether a message of `origin` comes from the publisher that a load's notices name. */
export function isOfOrigin(origin: string, named: string): boolean {
  return named === EVERY_HOOK ? origin.startsWith(EVERY_HOOK) : origin === named;
}

/** All relays of one name share it. */
export function relayOrigin(name: string): string {
  return `r${digestOf(name).slice(0, 12)}`;
}

/** Snapshot records have minors from here on, after every write of their major. */
export const FIRST_SNAPSHOT_MINOR = 2 ** 32;
