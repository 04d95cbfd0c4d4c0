// What a copy would make of its stored state under a config, for `doctor` and `verify`. It changes nothing.

import { Redaction } from "@kova-feed/codec";
import type { Store } from "@kova-feed/log";
import type { Destination, Tables } from "./destination.ts";
import { Draft } from "./draft.ts";
import { readFacts, requireSameFeed } from "./facts.ts";
import { groupOf, type Plan } from "./plan.ts";
import { slipsIn } from "./problems.ts";
import type { SlipProblem } from "./slips.ts";
import { activeTables } from "./state.ts";
import { readState, type StoredState } from "./stored-state.ts";
import { adopt } from "./tables.ts";

export interface Preview {
  tables: Tables;
  /** Those of the tables that it would keep up to date. */
  collections: string[];
  /** The names that match nothing, or nothing that can be copied. Undefined until the relay has listed the collections. */
  slips: SlipProblem[] | undefined;
}

export function preview(plan: Plan, stored: StoredState): Preview {
  const facts = { feedId: "", isMoved: false, relays: [], redaction: new Redaction() };
  const known = readState(stored);
  const draft = new Draft(known, { plan, facts, newId: () => "", lastLsn: () => 0 });
  adopt(draft);
  const tables = activeTables(known);
  const unfit = tables.flatMap(({ obstacle }) => (obstacle?.of === "collection" ? obstacle.problem : []));
  return {
    tables: draft.state.tables,
    collections: activeTables(draft.state).map(({ ns }) => ns),
    slips: draft.state.isListed ? [...unfit, ...slipsIn(known, plan, tables)] : undefined,
  };
}

/** Rejects if the destination's tables are another feed's. */
export async function requireOwnFeed(plan: Plan, store: Store, destination: Destination): Promise<void> {
  const state = readState(await destination.readState());
  if (state.feed === "") return;
  requireSameFeed(state, plan, await readFacts({ store, group: groupOf(plan) }), destination.howToForgetFeed);
}
