// The rules of the bank workload: money only moves between accounts, and a handler adds each difference to its books.

import type { FeedRecord } from "@kova-feed/protocol";
import { tokenOf } from "./history.ts";
import { type Violation, violationOf } from "./rules.ts";

/** One change, as the handler wrote it to the target. */
export interface Posting {
  kind: "posting";
  token: string;
  account: string;
  op: string;
  snapshot: boolean;
  before: number;
  after: number;
}

export interface BankHistory {
  total: number;
  /** What the target holds at the end, by the transaction that wrote it. `afterLoad`: all of it is of transfers. */
  commits: { postings: Posting[]; afterLoad: boolean }[];
  /** What the source holds at the end. */
  balances: Map<string, number>;
  /** False if a gap was delivered. */
  isComplete: boolean;
  /** False if dead letters or a new origin may have put changes out of order. */
  isOrdered: boolean;
  mayRepeat: boolean;
}

export function postingOf(
  change: Pick<FeedRecord, "op" | "id" | "before" | "after" | "snapshot"> & { key: string },
): Posting {
  const { op, key: account, snapshot = false } = change;
  const [before, after] = [Number(change.before?.balance ?? 0), Number(change.after?.balance ?? 0)];
  return { kind: "posting", token: tokenOf({ ...change, id: account }), account, op, snapshot, before, after };
}

const sumOf = (postings: Posting[]) => postings.reduce((sum, { before, after }) => sum + after - before, 0);

const RULES: Record<string, (history: BankHistory) => Iterable<string>> = {
  *"after the first load, no commit changes the total"({ commits }) {
    for (const { postings, afterLoad } of commits) {
      if (afterLoad && sumOf(postings) !== 0) yield `${postings.map(({ token }) => token)} add ${sumOf(postings)}`;
    }
  },

  *"no change is posted twice"({ commits, mayRepeat }) {
    const seen = new Set<string>();
    for (const { token } of mayRepeat ? [] : commits.flatMap(({ postings }) => postings)) {
      if (seen.size === seen.add(token).size) yield token;
    }
  },

  *"each account begins with one insert, and each before is the previous after"({ commits, isComplete, isOrdered }) {
    const latest = new Map<string, number>();
    for (const { account, op, token, before, after } of isComplete && isOrdered
      ? commits.flatMap(({ postings }) => postings)
      : []) {
      if (latest.get(account) !== (op === "insert" ? undefined : before)) yield `${op} ${token}`;
      latest.set(account, after);
    }
  },

  *"at the end every balance is exact"({ commits, balances, total, isComplete }) {
    if (!isComplete) return;
    const postings = commits.flatMap((commit) => commit.postings);
    if (sumOf(postings) !== total) yield `the total is ${sumOf(postings)}, not ${total}`;
    const books = new Map<string, number>();
    for (const { account, before, after } of postings) books.set(account, (books.get(account) ?? 0) + after - before);
    for (const account of new Set([...books.keys(), ...balances.keys()])) {
      const [kept, real] = [books.get(account) ?? 0, balances.get(account) ?? 0];
      if (kept !== real) yield `${account} has ${kept}, not ${real}`;
    }
  },
};

export function bankViolationsIn(history: BankHistory): Violation[] {
  return Object.entries(RULES).flatMap(([rule, check]) => violationOf(rule, [...check(history)]));
}
