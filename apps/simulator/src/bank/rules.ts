// Judges a run of the bank workload. Every commit in the target is a look at it.

import {
  bankViolationsIn,
  consequencesOf,
  type Gap,
  isDuring,
  type Loss,
  tokenOf,
  type Violation,
  violationOf,
} from "@kova-feed/testkit";
import { loadsAccounts } from "../plan.ts";
import type { World } from "../world.ts";
import type { SimulatedTarget } from "./target.ts";
import { OPENING_BALANCE } from "./workload.ts";

export function judgeBank(world: World): Violation[] {
  const { plan, target, mongo, losses, listeners } = world;
  const accounts = plan.bank?.accounts ?? 0;
  const hadGap = target.commits.some((tx) => tx.some(({ kind }) => kind === "gap")) && !wereGapsIdle(world);
  const isReordered = plan.bank?.scans === true && hadGap;
  // Neither can be noticed: see docs/reference/guarantees.md.
  const mayBeWrong = losses.some(({ kind }) => kind === "restore of Iggy under a hook");
  const mayLack = mayBeWrong || losses.some(({ leftNoTrace }) => leftNoTrace);
  const mayCause = (loss: Loss, { reason, atMs }: Gap) =>
    // A transaction that a loss has cut is given up on only after a wait.
    (reason === "broken_transaction" ? atMs >= loss.fromMs : isDuring(loss, atMs)) &&
    (consequencesOf(loss).reasons.length > 0 || /Iggy|letters/.test(loss.kind));
  const causeless = listeners.history.gaps.filter((gap) => !losses.some((loss) => mayCause(loss, gap)));
  return [
    ...violationOf(
      "no gap is reported unless something may be missing",
      causeless.map((gap) => JSON.stringify(gap)),
    ),
    ...bankViolationsIn({
      total: accounts * OPENING_BALANCE,
      commits: commitsIn(target, loadsAccounts(plan)),
      balances: new Map([...mongo.oplog.documents.values()].map(({ _id, balance = 0 }) => [_id, balance])),
      isComplete: !hadGap && !mayLack,
      isOrdered: plan.attempts === Infinity && (plan.publisher === "relay" || plan.bank?.scans === true),
      // A write that comes after a snapshot of it follows a gap.
      mayRepeat: mayBeWrong || isReordered,
    }),
  ];
}

/** Whether each gap was for a crash of a hook that took no write with it. The books must then be exact all the same. */
function wereGapsIdle({ plan, iggy, listeners, workload }: World): boolean {
  if (!plan.bank?.scans || listeners.history.gaps.some(({ reason }) => reason !== "unclean_stop")) return false;
  if (iggy.notices.some(({ message }) => message?.includes("late"))) return false;
  const published = new Set(
    iggy.records.flatMap((record) => (record.snapshot ? [] : tokenOf({ ...record, id: String(record.id) }))),
  );
  return workload.operations.every(
    ({ outcome, tokens }) => outcome !== "done" || tokens.every((token) => published.has(token)),
  );
}

/** A group that does not load begins with the transaction that opens the accounts. */
function commitsIn({ commits }: SimulatedTarget, loads: boolean) {
  let isLoaded = false;
  /** A dead letter from during the load can be redriven after it, and then has only one side of its transfer. */
  const writesInLoad = new Set(["0"]);
  const writeOf = ({ token }: { token: string }) => token.slice(token.lastIndexOf("#") + 1);
  return commits.map((tx) => {
    const postings = tx.filter((entry) => entry.kind === "posting");
    const commit = {
      postings,
      afterLoad: isLoaded && !postings.some((posting) => posting.snapshot || writesInLoad.has(writeOf(posting))),
    };
    for (const posting of postings) if (posting.snapshot && !isLoaded) writesInLoad.add(writeOf(posting));
    isLoaded ||= !loads || tx.some(({ kind }) => kind === "loaded");
    return commit;
  });
}
