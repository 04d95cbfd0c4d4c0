import { digestOf, digitsOf, randomText } from "@kova-feed/runtime";
/** The part of a header that all of an origin's messages share. */
export function headerPrefix(origin: string, generation: number): string {
  return `1 ${origin} ${generation}`;
}

export function formatHeader(prefix: string, major: number, minor: number, timeMs: number): string {
  return `${prefix} ${digitsOf(major)} ${minor} ${timeMs}`;
}

export function newHookOrigin(): string {
  return `h${randomText(9)}`;
}

/** All relays of one name share it. */
export function relayOrigin(name: string): string {
  return `r${digestOf(name).slice(0, 12)}`;
}

/** A relay's snapshot records have minors from here on, after every event of their lsn. */
export const FIRST_SNAPSHOT_MINOR = 2 ** 32;
