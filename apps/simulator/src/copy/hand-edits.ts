// Edits by hand in a copy. They touch only rows that the workload never changes, so what `verify` must find is known.

import type { World } from "../world.ts";
import { type Contents, contentsOf, draftOf, stateIn } from "./destination.ts";

const ADDED = -1;
const ALTERED = -2;

export function editByHand({ target, dice }: World): void {
  const draft = draftOf(contentsOf(target));
  // A load may have compared the row already.
  const { tables, request } = stateIn(draft);
  if (!target.up || request || tables.some(({ work }) => work.phase !== "following")) return;
  for (const { rows, deletedByHand } of draft.tables.values()) {
    const quiet = [...rows].filter(([, { n, balance }]) => balance === undefined && n >= 0);
    if (dice.chance(0.3)) rows.set("stray", { _id: "stray", n: ADDED });
    if (quiet.length === 0 || dice.chance(0.4)) continue;
    const [key, row] = dice.pick(quiet);
    if (dice.chance(0.5)) rows.set(key, { ...row, n: ALTERED });
    else {
      rows.delete(key);
      deletedByHand.set(key, String(row._id));
    }
  }
  target.commits.push([draft]);
}

export function emptyByHand({ target, dice, scheduler }: World): void {
  const draft = draftOf(contentsOf(target));
  const table = dice.pick([...draft.tables.values()]);
  table.rows.clear();
  table.emptyings++;
  table.emptiedAtMs = scheduler.nowMs;
  target.commits.push([draft]);
}

/** Each as "KIND NS ID". */
export function editsIn({ tables }: Contents): string[] {
  return [...tables].flatMap(([ns, { rows, deletedByHand }]) => [
    ...[...deletedByHand].filter(([key]) => !rows.has(key)).map(([, id]) => `missing ${ns} ${id}`),
    ...[...rows.values()]
      .filter(({ n }) => n < 0)
      .map(({ _id, n }) => `${n === ADDED ? "extra" : "different"} ${ns} ${_id}`),
  ]);
}
