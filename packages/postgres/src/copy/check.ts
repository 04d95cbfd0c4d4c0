import { refuseUnknownKeys } from "@kova-feed/runtime";
import { inspect } from "./catalog.ts";
import type { CopyOptions } from "./copy.ts";
import { Database } from "./database.ts";
import { planOf } from "./plan.ts";

export type CheckOptions = Pick<CopyOptions, "config" | "name" | "pool">;

export async function checkCopy(options: CheckOptions): Promise<{ version: number }> {
  refuseUnknownKeys(options, ["config", "name", "pool"], "the options", "BAD_OPTION");
  const plan = planOf(options.config, options.name);
  await using database = new Database(plan, options.pool);
  return { version: (await inspect(database, plan)).version };
}
