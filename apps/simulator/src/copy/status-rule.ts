// Judges each answer of `status` against the copy's tables at that moment.

import type { Table } from "@kova-feed/copy";
import type { World } from "../world.ts";
import { type Contents, contentsOf } from "./destination.ts";
import { accountsText, COPIED, type CopyWorkload } from "./workload.ts";

/** As for work that is stuck: the time that `status` has to notice a fault. */
const NOTICED_WITHIN_MS = 15_000;
export const AT_REST = ["following", "checking", "comparing"];

/** G13. Call with each answer of `status`, and with when it was asked for. */
export function judgeStatus(world: World, askedAtMs: number): void {
  const { healthy, groups = [], relays = [], hooks = [] } = world.operator.status ?? {};
  const publishers = [...relays, ...hooks];
  const [copy] = groups;
  const contents = contentsOf(world.target);
  // Until it is reported, a loss is known to nobody.
  const isInLoss = world.losses.some(({ untilMs }) => untilMs >= askedAtMs);
  if (!healthy || !copy || publishers.length === 0 || isInLoss) return;
  const lagMs = 1_000 * (copy.lagSeconds + Math.max(...publishers.map(({ lagSeconds }) => lagSeconds)));
  for (const ns of COPIED) {
    const { rows, isHalfMerged, emptiedAtMs = -Infinity } = contents.tables.get(ns) ?? {};
    const rightUntilMs = (world.workload as CopyWorkload).lastMsWith(ns, accountsText(rows?.values() ?? []));
    const wrongSinceMs = Math.max(rightUntilMs + lagMs, emptiedAtMs, world.target.restoredAtMs);
    if (isHalfMerged || askedAtMs - wrongSinceMs <= NOTICED_WITHIN_MS) continue;
    const example = `${ns} is as it was ${Math.round(askedAtMs - rightUntilMs)} ms ago, under a lag of ${lagMs} ms`;
    world.complain("G13: a healthy copy is as the collections were its lag ago", example);
  }
}

export function isEmptied({ ns, layout }: Table, { tables }: Contents): boolean {
  return tables.has(ns) && tables.get(ns)?.emptyings !== layout;
}

/** Whether the copy claims that it was right at some time. */
export function isWhole({ work, stale }: Table): boolean {
  return !stale && (AT_REST.includes(work.phase) || ("asOfMs" in work && work.asOfMs !== undefined));
}
