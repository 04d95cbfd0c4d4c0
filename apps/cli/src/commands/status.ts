import { feedStatus, type HookReport, type RelayReport, type ShardReport } from "@kova-feed/group";
import type { NodeInfo } from "@kova-feed/log";
import { type Call, withStore } from "../call.ts";
import { duration, print, printJson, problemLines, table } from "../output.ts";
import { groupTable } from "./groups.ts";

export async function status(call: Call): Promise<void> {
  const feed = await withStore(call, (store) => feedStatus(store, call.readConfig()));
  if (!feed.healthy) process.exitCode = 1;
  if (call.json) return printJson(feed);
  await print(
    feed.healthy ? "The feed is healthy." : "The feed is NOT healthy.",
    ...problemLines(feed.problem),
    ...(feed.nodes ? ["", ...nodeTable(feed.nodes)] : []),
    ...(feed.relays.length > 0 ? ["", ...relayTable(feed.relays)] : []),
    ...(feed.shards ? ["", ...shardTable(feed.shards)] : []),
    ...(feed.hooks.length > 0 ? ["", ...hookTable(feed.hooks)] : []),
    ...(feed.groups.length > 0 ? ["", ...groupTable(feed.groups)] : []),
  );
}

function nodeTable(nodes: readonly NodeInfo[]): string[] {
  return table(
    ["IGGY NODE", "ROLE"],
    nodes.map(({ address, role }) => ({ cells: [address, role], warnings: [] })),
  );
}

function shardTable(shards: readonly ShardReport[]): string[] {
  return table(
    ["SHARD", "RELAY"],
    shards.map(({ name, relay }) => ({ cells: [name, relay ?? "none"], warnings: [] })),
  );
}

function relayTable(relays: readonly RelayReport[]): string[] {
  return table(
    ["RELAY", "STATE", "LAG", "BEHIND BY", "OPLOG LEFT", "HOLDER"],
    relays.map(
      ({ name, state, lagRecords, lagSeconds, oplogLeftSeconds: left, holder, backfill, problem, warnings }) => ({
        cells: [
          name,
          backfill?.state === "running" ? `${state}, backfilling ${backfill.ns}` : state,
          lagRecords,
          duration(lagSeconds),
          left === null ? "unknown" : duration(left),
          holder ?? "-",
        ],
        problem,
        warnings,
      }),
    ),
  );
}

function hookTable(hooks: readonly HookReport[]): string[] {
  return table(
    ["HOOK", "STATE", "LAG", "BEHIND BY"],
    hooks.map(({ name, state, isPrimary, lagRecords, lagSeconds, problem, warnings }) => ({
      cells: [name, isPrimary ? state : `${state}, no longer primary`, lagRecords, duration(lagSeconds)],
      problem,
      warnings,
    })),
  );
}
