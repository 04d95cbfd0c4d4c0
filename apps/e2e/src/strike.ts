import type { Rig } from "./rig.ts";

/** What one fault did. It has been healed by the time that this is known. */
export interface Strike {
  atMs: number;
  /** Where to look for work that it interrupted; or, if the fault itself saw, whether there was any. */
  hit: "writes" | "publishing" | "listen" | "watch" | "http" | boolean;
  takeover?: { ms: number; limitMs: number };
}

export type Fault = (rig: Rig, random: () => number) => Promise<Strike>;
