// Decides what is wrong with a copy's tables, and what only needs attention. No I/O.

import { namesOf } from "@kova-feed/condition";
import { type ErrorCode, FeedError, type Problem } from "@kova-feed/protocol";
import type { Plan } from "./plan.ts";
import { problemsOfSlips, type SlipProblem } from "./slips.ts";
import { activeTables, type State, type Table } from "./state.ts";

/** The codes of the problems that concern some tables, and hold up no other. */
export const OF_SOME_TABLES = ["IMAGES_OFF", "NO_MATCH", "NOT_PUBLISHED", "UNWATCHABLE", "NO_TABLE", "LOADING"];

const namesIn = (tables: readonly Table[]) => namesOf(tables.map(({ ns }) => ns));

export function errorOf({ code, reason, fix }: Problem): FeedError {
  return new FeedError(code as ErrorCode, reason, fix);
}

export function imagesOff(collections: readonly string[]): Problem {
  return {
    code: "IMAGES_OFF",
    reason: `A change to ${namesOf(collections)} came without its image, so its row is out of date until it is loaded again.`,
    fix: "The copy does that by itself. If this lasts, run `kova-feed doctor`, and turn images on.",
  };
}

/** A path counts as unseen only once a load has been through all of its table. */
export function slipsIn(state: State, plan: Plan, tables: readonly Table[]): SlipProblem[] {
  const isSearched = ({ slips, hasDocuments, work }: Table) => slips && hasDocuments && work.phase === "following";
  const isBeingSearched = ({ work, obstacle }: Table) => work.phase !== "following" && !obstacle;
  if (!tables.some(({ slips }) => slips?.length)) return problemsOfSlips(plan, state.slips, []);
  const counted = tables.filter((table) => isSearched(table) || isBeingSearched(table));
  return problemsOfSlips(
    plan,
    state.slips,
    counted.map((table) => (isSearched(table) ? table : { ns: table.ns })),
  );
}

/** G13: without a problem, every table is as its collection was, the copy's lag ago. */
export function problemIn(state: State, slips: readonly SlipProblem[]): Problem | undefined {
  const tables = activeTables(state);
  const failure = state.loads.find((load) => load.failure !== undefined)?.failure;
  const stale = tables.filter(({ stale, work }) => stale || work.phase === "mending");
  const incomplete = tables.filter(isIncomplete);
  const fault = tables.find(({ obstacle }) => obstacle)?.obstacle?.problem ?? slips.find(({ nearest }) => nearest);
  if (failure !== undefined) {
    const fix = "It is asked for again. If this lasts, see the publisher's log.";
    return { code: "BACKFILL_FAILED", reason: `A load did not finish. ${failure}`, fix };
  }
  if (fault) return { code: fault.code, reason: fault.reason, fix: fault.fix };
  if (stale.length > 0) return imagesOff(stale.map(({ ns }) => ns));
  if (incomplete.length === 0 && state.isListed) return undefined;
  const subject = incomplete.length > 0 ? namesIn(incomplete) : "its collections";
  return { code: "LOADING", reason: `The copy of ${subject} is not complete yet.`, fix: "Wait for the load to end." };
}

function isIncomplete({ work, owesHistory }: Table): boolean {
  if (work.phase === "reloading" || work.phase === "reloaded" || work.phase === "merging")
    return work.asOfMs === undefined;
  return work.phase === "filling" || work.phase === "refreshing" || owesHistory !== undefined;
}

export function warningsIn(state: State, slips: readonly SlipProblem[]): Problem[] {
  const tables = activeTables(state);
  const frozen = tables.filter(
    ({ work, obstacle, hasDocuments }) =>
      hasDocuments && !obstacle && (work.phase === "reloading" || work.phase === "reloaded"),
  );
  const full = tables.filter(({ isAuto, isFull }) => isAuto && isFull);
  const unmatched = slips.filter(({ nearest }) => !nearest);
  const warnings: (Problem | undefined | false)[] = [
    frozen.length > 0 && {
      code: "RELOADING",
      reason: `The copy of ${namesIn(frozen)} is being reloaded. Until that ends, readers see it as it was.`,
      fix: "Nothing needs doing.",
    },
    misfitsIn(tables),
    replacementsIn(tables),
    full.length > 0 && {
      code: "TOO_MANY_FIELDS",
      reason: `${namesIn(full)} has more fields than a table gets columns. The rest is only in doc.`,
      fix: "Declare those that you need in columns.",
    },
    state.leftOut.length > 0 && {
      code: "UNWATCHABLE",
      reason: `${namesOf(state.leftOut)} is not copied, since MongoDB does not tell the changes of a time series.`,
      fix: "Add it to except.",
    },
    unmatched[0] && {
      code: unmatched[0].code,
      reason:
        unmatched[0].reason +
        (unmatched.length > 1
          ? ` \`kova-feed verify\` lists ${unmatched.length - 1} more name(s) that match nothing.`
          : ""),
      fix: unmatched[0].fix,
    },
  ];
  return warnings.filter((warning) => typeof warning === "object");
}

function misfitsIn(tables: readonly Table[]): Problem | undefined {
  const columns = tables.flatMap(({ ns, storedAs = ns, losses }) =>
    Object.entries(losses.misfits).map(([column, count]) => ({ name: `${storedAs}.${column}`, count })),
  );
  const total = columns.reduce((sum, { count }) => sum + count, 0);
  const places = columns.sort((one, other) => other.count - one.count).map(({ name, count }) => `${name} (${count})`);
  const reason = `${total} value(s) did not fit their column and are NULL there, in ${namesOf(places)}.`;
  return total > 0
    ? { code: "MISFITS", reason, fix: "They are whole in doc. `kova-feed verify` lists each column." }
    : undefined;
}

function replacementsIn(tables: readonly Table[]): Problem | undefined {
  const hit = tables.filter(({ losses }) => losses.replaced > 0);
  const total = hit.reduce((sum, { losses }) => sum + losses.replaced, 0);
  const reason = `${total} character(s) that the destination cannot store became U+FFFD, in ${namesIn(hit)}.`;
  return total > 0 ? { code: "REPLACED", reason, fix: "MongoDB still has them." } : undefined;
}

/** The loop's own advice is for a handler's author, and a copy has none. */
export function reworded(problem: Problem): Problem {
  const { code, reason } = problem;
  const seeLogs = "See the logs of the copy and of its database.";
  if (code === "SLOW_HANDLER") {
    const seconds = /\d+(?= s\.$)/.exec(reason)?.[0];
    return {
      code: "SLOW_COMMIT",
      reason: `One transaction of the copy has been running for ${seconds} s.`,
      fix: `A large table's merge can take that long. Otherwise, see what it waits for in the database.`,
    };
  }
  if (code === "RETRYING")
    return { code, reason: reason.replace(/timeoutMs \(\d+\)/, "6 hours"), fix: `It is tried again. ${seeLogs}` };
  if (code === "CRASHING") return { code, reason, fix: `${seeLogs} A very large transaction needs more memory.` };
  if (code !== "TOO_LARGE" || !reason.includes("maxTransactionBytes")) {
    return { ...problem, reason: reason.replace("The target of exactlyOnce", "The copy's database") };
  }
  const fix = "Pass it with `kova-feed groups seek`. The copy then reloads.";
  return { code, reason: reason.replace(/needs more than .*/, "has over 400 MB."), fix };
}
