import type { FeedRecord, JsonObject, Notice } from "@kova-feed/protocol";

/** One clock for every process on the machine. */
export const nowMs = (): number => Number(process.hrtime.bigint()) / 1e6;

/** One command or transaction. A token names one write to one document; see `tokenOf`. */
export interface Operation {
  tokens: string[];
  outcome: "done" | "failed" | "unknown";
  atomic: boolean;
  beganMs: number;
  endedMs: number;
}

export interface Published {
  record: FeedRecord;
  atMs: number;
}

/** One finished call of a handler. */
export interface Handling {
  token: string;
  key: string;
  lsn: number;
  /** Calls in one lane must never be with two members at once. */
  lane: string;
  member: string;
  /** One member's hold on one lease. */
  tenure: string;
  beganMs: number;
  endedMs: number;
}

export interface GroupHistory {
  name: string;
  leaseMs: number;
  handlings: Handling[];
  /** The tenures that ended by saving and handing over. */
  cleanTenures: Set<string>;
  freezes: { member: string; fromMs: number; untilMs: number }[];
}

export interface History {
  operations: Operation[];
  /** Each partition in order, repeats and all. */
  topic: Published[];
  notices: Notice[];
  collection: JsonObject[];
  groups: GroupHistory[];
}

/** Every write stores its own number as `n`, and an id is never used again after its delete. */
export function tokenOf({ op, id, after }: Pick<FeedRecord, "op" | "id" | "after">): string {
  return `${id}#${op === "delete" ? "gone" : after?.n}`;
}
