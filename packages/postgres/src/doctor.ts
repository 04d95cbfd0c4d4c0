// What `doctor` and `checkCopy` ask of a copy's target. It changes nothing there.

import { preview, requireOwnFeed, type SlipProblem } from "@kova-feed/copy";
import type { Store } from "@kova-feed/log";
import { FeedError, type FeedSection, isFeedError } from "@kova-feed/protocol";
import { readServer } from "./copy/catalog.ts";
import { Database } from "./copy/database.ts";
import { destinationIn } from "./copy/destination.ts";
import { Maker } from "./copy/maker.ts";
import { type Plan, planOf } from "./copy/plan.ts";

/** Each of its checks rejects for a config that is wrong. */
export function examineCopy(config: FeedSection, name: string) {
  const plan = () => planOf(config, name);
  return {
    plan,
    async target(store: Store | undefined): Promise<number> {
      await using database = new Database(plan(), undefined);
      const version = await examine(database, plan());
      if (store) await requireOwnFeed(plan(), store, destinationIn(database, plan()));
      return version;
    },
    /** As the copy found them when it last ran. Undefined if it has not run with this config. */
    async slips(): Promise<SlipProblem[] | undefined> {
      await using database = new Database(plan(), undefined);
      return preview(plan(), await destinationIn(database, plan()).readState()).slips;
    },
  };
}

/** Rejects with whatever would stop the copy, or one of the tables that it knows of. Gives the server's version. */
export async function examine(database: Database, plan: Plan): Promise<number> {
  const server = await readServer(database, plan);
  if (server.isReadOnly) {
    const fix = "Use the primary's address, or turn default_transaction_read_only off for the user and the database.";
    throw new FeedError("BAD_CONFIG", "The target is read-only.", fix);
  }
  const maker = new Maker(database, plan, server);
  await maker.checkOwnTables();
  const { tables, collections } = preview(plan, await destinationIn(database, plan).readState());
  const { found } = await maker.inspect(tables, collections);
  for (const { blueprint } of found) if (isFeedError(blueprint)) throw blueprint;
  return server.version;
}
