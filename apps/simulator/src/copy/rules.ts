// Judges a run of the copy. Every commit in the target is a reader's look at it. Each verdict is judged as it is given.

import { type Violation, violationOf } from "@kova-feed/testkit";
import type { World } from "../world.ts";
import type { Copies } from "./copies.ts";
import { type Contents, contentsOf, stateIn, textOf } from "./destination.ts";
import { editsIn } from "./hand-edits.ts";
import { AT_REST, isEmptied, isWhole } from "./status-rule.ts";
import { accountsText, COPIED, type CopyWorkload } from "./workload.ts";

const VERDICT_WITHIN_MS = 90_000;

/** Call once the feed has settled. */
export async function judgeCopy(world: World): Promise<Violation[]> {
  const { verifiedFromMs } = world.listeners as Copies;
  const isAtRest = () => {
    const contents = contentsOf(world.target);
    const { tables, isListed } = stateIn(contents);
    return isListed && tables.every((table) => AT_REST.includes(table.work.phase) && !isEmptied(table, contents));
  };
  const hasRested = await world.until(isAtRest, VERDICT_WITHIN_MS);
  // Before any further repair, which would hide them.
  const differences = [...differencesIn(world)];
  const { nowMs } = world.scheduler;
  const hasVerdict = await world.until(() => verifiedFromMs.some((fromMs) => fromMs >= nowMs), VERDICT_WITHIN_MS);
  return [
    ...violationOf("once settled, the tables equal the collections", hasRested ? differences : ["a load does not end"]),
    ...violationOf("readers never see part of a transaction", [...partialLooksIn(world)]),
    ...violationOf("once settled, verify gives a verdict", hasVerdict ? [] : ["it gives none"]),
  ];
}

function* differencesIn({ target, mongo: { oplog } }: World): Generator<string> {
  const contents = contentsOf(target);
  const edited = editsIn(contents);
  for (const ns of new Set([...COPIED, ...contents.tables.keys()])) {
    const isUnedited = ({ _id }: { _id?: unknown }) => !edited.some((edit) => edit.endsWith(` ${ns} ${_id}`));
    const real = new Set(oplog.documentsIn(ns).filter(isUnedited).map(textOf));
    const copied = new Set([...(contents.tables.get(ns)?.rows.values() ?? [])].filter(isUnedited).map(textOf));
    for (const text of real) if (!copied.has(text)) yield `${ns} lacks ${text}`;
    for (const text of copied) if (!real.has(text)) yield `${ns} has ${text}`;
  }
}

/** The tables that follow together show only whole transactions. A frozen table does, taken alone. */
function* partialLooksIn({ target, workload }: World): Generator<string> {
  for (const [index, [contents]] of (target.commits as [Contents][]).entries()) {
    const whole = stateIn(contents).tables.filter(
      (table) => isWhole(table) && !isEmptied(table, contents) && !contents.tables.get(table.ns)?.isHalfMerged,
    );
    const following = whole.filter(({ work }) => AT_REST.includes(work.phase));
    const frozen = whole.filter((table) => !following.includes(table));
    for (const tables of [following, ...frozen.map((table) => [table])]) {
      const seen = tables.map(({ ns }) => ({ ns, text: accountsText(contents.tables.get(ns)?.rows.values() ?? []) }));
      if (!(workload as CopyWorkload).isOfWholeTransactions(seen))
        yield `commit ${index}, ${tables.map(({ ns, work }) => `${ns} ${work.phase}`)}`;
    }
  }
}
