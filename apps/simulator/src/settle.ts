import type { World } from "./world.ts";

const RECOVERS_WITHIN_MS = 180_000;
const MARKERS_WITHIN_MS = 15_000;
/** A publisher looks for a loss every 2 s, and believes it after 2 more, of each of two topics. */
const NOTICED_WITHIN_MS = 8_000;
/** On a cluster, nothing counts as lost until every node has been up, or down, for 20 s. */
const CLUSTER_SETTLES_WITHIN_MS = 22_000;

/** With no fault under way, waits until every group has handled all that it ever will. Then no gap is excused any longer. */
export async function settle(world: World): Promise<void> {
  const { workload, scheduler, network, operator, fleets } = world;
  const deadlineMs = scheduler.nowMs + RECOVERS_WITHIN_MS;
  const need = async (what: string, holds: () => unknown) => {
    if (!(await world.until(holds, deadlineMs - scheduler.nowMs))) throw new StuckError(what);
  };
  const flow = async () => {
    for (;;) {
      const markers = workload.mark(world.plan.partitions);
      const handled = () => world.groups.every((group) => markers.every((token) => group.hasHandled(token)));
      if (await world.until(handled, MARKERS_WITHIN_MS)) return;
      if (scheduler.nowMs > deadlineMs) throw new StuckError(`${markers} are not handled`);
    }
  };
  const open = () => world.losses.filter(({ untilMs }) => untilMs === Infinity);
  workload.paused = true;
  await need(
    "a program does not start",
    () => fleets.every(({ ready }) => ready) && scheduler.nowMs >= network.quietAtMs,
  );
  await flow();
  await need("a command does not end", () => operator.busy.size === 0);
  if (open().length > 0) await world.sleep(NOTICED_WITHIN_MS + (world.plan.isCluster ? CLUSTER_SETTLES_WITHIN_MS : 0));
  const { deadLetters } = world.listeners.history;
  if (deadLetters.size > 0) await operator.redrive();
  await flow();
  // Tellers keep no list of what may be a dead letter, and a restored target has had some redriven in vain.
  while (world.plan.bank && (await operator.countDeadLetters()) !== 0) {
    if (scheduler.nowMs > deadlineMs) throw new StuckError("dead letters remain");
    await operator.redrive();
    await flow();
    await world.sleep(1_000);
  }
  // Another document's change may still be waiting for its retry.
  const askedAtMs = scheduler.nowMs;
  const isIdle = () => operator.status?.healthy && operator.status.groups.every(({ lagRecords }) => lagRecords === 0);
  await need(
    "status stays unhealthy",
    () => (operator.health.at(-1)?.atMs ?? 0) > askedAtMs + 500 && operator.status?.healthy,
  );
  await world.until(isIdle, 5_000);
  for (const loss of open()) loss.untilMs = scheduler.nowMs;
  world.settledTimesMs.push(scheduler.nowMs);
  world.log("settled");
}

export class StuckError extends Error {}
