import type { OwnReply } from "@kova-feed/testkit";
import type { Disturbance, Effect } from "../machine/network.ts";
import type { Plan } from "../plan.ts";
import type { Fleet } from "../programs/fleet.ts";
import type { World } from "../world.ts";
export interface Storm {
  /** Counts the fault. One that meets nothing is not counted. */
  struck(): void;
  /** Set while a loss could not be noticed if these programs ended too. docs/reference/guarantees.md lists those cases. */
  spared: Fleet[];
}

export interface Fault {
  /** Whether a run of this plan can have it. Default: every run. */
  needs?(plan: Plan): boolean;
  /** Resolves once it has been healed. */
  strike(world: World, storm: Storm): unknown;
}

export const hasRelay = ({ publisher }: Plan): boolean => publisher === "relay";
export const hasReplicaSet = (plan: Plan): boolean => hasRelay(plan) && !plan.bank?.sharded;
export const hasHook = ({ publisher }: Plan): boolean => publisher === "hook";
export const hasWatcher = ({ watches }: Plan): boolean => watches;
export const hasDeadLetters = ({ attempts }: Plan): boolean => attempts < Infinity;

export const POLLS_OF_RECORDS = /^GET \S+\/changes\/messages(\?|\/deferred)/;

/** Most outages are shorter than a lease, and some are longer. */
export function outageMs({ dice }: World): number {
  return dice.chance(0.75) ? dice.between(50, 1_500) : dice.between(3_000, 7_000);
}

export async function disturb(world: World, disturbance: Disturbance, forMs: number): Promise<void> {
  world.network.disturbances.add(disturbance);
  await world.sleep(forMs);
  world.network.disturbances.delete(disturbance);
}

export function answering({ status, body = "" }: OwnReply): Effect {
  return { kind: "answer", reply: { status, text: body } };
}
